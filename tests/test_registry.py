"""`registry/` is whole: what the code uses is described there, and nothing else is."""

import ast
import json
from collections import Counter
from importlib.util import find_spec

import pytest
from jsonschema import Draft202012Validator

from savflow.core import registry
from support import REPOSITORY, files_in

SOURCES = [ast.parse(file.read_text(encoding="utf-8")) for file in files_in(REPOSITORY, "cli/**/*.py")]
REPORTERS = {"error", "warning", "unknown", "failure", "warn_if", "stop_if", "Diagnostic", "Finding"}


@pytest.mark.parametrize("kind", registry.kind_names())
def test_a_kind_has_a_valid_schema_a_module_and_a_template(kind):
    schema = registry.kind_schema(kind)
    Draft202012Validator.check_schema(schema)
    assert schema["additionalProperties"] is False
    assert [
        key for key, own in schema["properties"].items() if key != "kind" and "description" not in own
    ] == []
    assert find_spec(f"savflow.kinds.{kind}")
    assert (REPOSITORY / f"templates/{kind}.yml").exists()


def test_every_code_that_is_reported_is_explained():
    used = set()
    for call in (node for source in SOURCES for node in ast.walk(source) if isinstance(node, ast.Call)):
        name = getattr(call.func, "attr", getattr(call.func, "id", None))
        code = call.args[1:2] if name in ("Diagnostic", "Finding") else call.args[:1]
        if (
            name in REPORTERS
            and len(call.args) > 1
            and isinstance(code[0], ast.Constant)
            and " " not in code[0].value
        ):
            used.add(code[0].value)
    assert used
    assert used - registry.diagnostic_codes().keys() == set()


def test_every_code_is_explained_once_and_is_in_use():
    files = files_in(REPOSITORY, "registry/codes/*")
    explained = Counter(code for file in files for code in json.loads(file.read_text(encoding="utf-8")))
    texts = {node.value for source in SOURCES for node in ast.walk(source) if isinstance(node, ast.Constant)}
    assert [code for code, count in explained.items() if count > 1 or code not in texts] == []


def test_every_code_that_can_be_allowed_exists():
    assert set(registry.allowable_codes()) <= registry.diagnostic_codes().keys()
