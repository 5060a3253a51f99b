"""Runs a Flowfile custom node."""

from __future__ import annotations

import logging
import os
import pickle
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import polars as pl
from pydantic import SecretStr

from savflow.flowfile.sdk import MODULES, PACKAGES, designer, variables_for
from savflow.flowfile.sdk.artifacts import Artifacts
from savflow.flowfile.sdk.context import FlowfileContext
from savflow.flowfile.sdk.controls import SecretResolutionError, SecretSelector
from savflow.flowfile.sdk.nodes import CustomNodeBase, NodeSettings, Section
from savflow.runtime import tables
from savflow.runtime.protocol import NodeError, Reply, Request, quoted, warn
from savflow.runtime.serving import load


def run(request: Request, reply: Reply) -> dict[str, Any]:
    details = request["details"]
    _install_sdk()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    artifacts = Artifacts(details["inherited"])
    context = FlowfileContext(artifacts, Path(details["shared"]), request["dry_run"])
    module = load(
        request, flowfile_ctx=context, logging=logging, display=context.display, explore=context.explore
    )
    cloudpickle.register_pickle_by_value(module)  # the node that reads an artifact does not have this file

    node: CustomNodeBase = getattr(module, details["class"])()
    _configure(node, details["settings"], details["secrets"])
    context.inputs = [tables.as_polars(tables.read(each)).lazy() for each in request["inputs"]]
    if not context.inputs and node.number_of_inputs:
        context.inputs = [pl.LazyFrame(example) for example in node.example_inputs or ()]
    if request["dry_run"]:
        _seed(node, artifacts, details["settings"])

    frames = _by_output(node.process(*context.inputs), node, list(details["branches"].values()))
    collected = {branch: frames[name].lazy().collect() for branch, name in details["branches"].items()}
    _save_artifacts(node, artifacts, details, reply)
    return collected


def _install_sdk() -> None:
    for name in sorted((*PACKAGES, *MODULES)):
        module = sys.modules[name] = ModuleType(name)
        module.__path__ = []
        if name in MODULES:
            vars(module).update({key: value for key, value in vars(designer).items() if key[0] != "_"})
        if "." in name:
            parent, _, own = name.rpartition(".")
            setattr(sys.modules[parent], own, module)


def _configure(node: CustomNodeBase, values: dict[str, Any], secrets: list[str]) -> None:
    settings = node.settings_schema or NodeSettings()
    applied = settings.populate_values_report(values)
    if applied.has_drift:  # where the form is built by code, the checker could not tell
        unknown = quoted([*applied.unknown_sections, *applied.unknown_components])
        help = f"its controls are {quoted(settings.get_all_components())}"
        raise NodeError("unknown-setting", f"the node has no setting {unknown}", help)
    for section in settings.members(Section).values():
        for control in section.members(SecretSelector).values():
            control.resolve_with(partial(_secret, secrets))


def _secret(hidden: list[str], name: str) -> SecretStr:
    """Only from a variable that savflow knows to keep out of what it prints."""
    variables = variables_for(name)
    for variable in variables:
        if variable in hidden and variable in os.environ:
            return SecretStr(os.environ[variable])
    raise SecretResolutionError(
        f"the secret `{name}` is not set: name it under `settings`, "
        f"and put its value in the environment variable {variables[-1]}"
    )


def _seed(node: CustomNodeBase, artifacts: Artifacts, settings: Mapping[str, Any]) -> None:
    """An artifact that really arrives is not replaced by an example."""
    examples = node.example_artifacts()
    if not isinstance(examples, dict | None):
        raise TypeError("`example_artifacts` must return a dict")
    chosen = [value for section in settings.values() for value in section.values() if isinstance(value, str)]
    for name, example in (examples or {}).items():
        for alias in (name, *(value for value in chosen if value.endswith(f"::{name}"))):
            for scope in ("flow", "global"):
                if not artifacts.versions(scope, alias):
                    artifacts.publish(scope, alias, example)
    artifacts.changes.clear()


def _by_output(result: Any, node: CustomNodeBase, names: list[str]) -> dict[str, Any]:
    frames = result if isinstance(result, dict) else {names[0]: result}
    extra = frames.keys() - set(names)
    if set(names) - frames.keys() or (extra and not node.uses_kernel):
        returned = quoted(frames) if isinstance(result, dict) else "a single value"
        message = f"`process` returned {returned}, but the node's outputs are {quoted(names)}"
        raise NodeError("invalid-result", message, "return a dict with a frame for each of `output_names`")
    for name in names:
        if not isinstance(frames[name], pl.LazyFrame | pl.DataFrame):
            message = f"`process` returned `{type(frames[name]).__name__}` for the output `{name}`"
            raise NodeError("invalid-result", message, "return a Polars LazyFrame or DataFrame")
    return frames


def _save_artifacts(
    node: CustomNodeBase, artifacts: Artifacts, details: Mapping[str, Any], reply: Reply
) -> None:
    secrets = [os.fsencode(value) for name in details["secrets"] if (value := os.environ.get(name))]
    for change in artifacts.changes:
        if any(secret in (change.content or b"") for secret in secrets):
            message = f"the artifact `{change.name}` contains a secret, and artifacts are cached on disk"
            raise NodeError(
                "secret-in-artifact", message, "let the node that needs the secret read it itself"
            )
    published = {change.name for change in artifacts.changes}
    for promised in node.publishes:
        if (name := getattr(promised, "name", promised)) not in published:
            help = "publish it, or take it out of `publishes`"
            warn(reply, "missing-artifact", f"the node did not publish the artifact `{name}`", help)
    Path(details["artifacts"]).write_bytes(pickle.dumps(artifacts.changes))
