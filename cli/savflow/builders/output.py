"""Where a compiled flow is written."""

from __future__ import annotations

import os
import re
from pathlib import Path

import orjson

from savflow.core.files import write_atomically
from savflow.core.registry import Json
from savflow.savant.drawing import serialized
from savflow.state.paths import replaceable
from savflow.steps.destination import NOT_IN_A_FILE_NAME

_LONGEST_NAME = 60


def default_workflow_output_path(name: str) -> Path:
    """`tmp/<slug>/<Name>.json`, under the current folder."""
    name = name[:_LONGEST_NAME].strip()
    stem = re.sub(NOT_IN_A_FILE_NAME, "-", name) or "workflow"
    slug = re.sub(NOT_IN_A_FILE_NAME, "-", "-".join(re.findall(r"\w+", name.lower()))) or "workflow"
    return replaceable(Path.cwd(), Path("tmp", slug, f"{stem}.json"))


def default_schema_hints_output_path(workflow_path: str | os.PathLike[str]) -> Path:
    """`<Name>.schema-hints.json`, beside the workflow."""
    return Path(workflow_path).with_suffix(".schema-hints.json")


def write_json(path: Path, document: Json) -> None:
    write_atomically(path, serialized(document, orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
