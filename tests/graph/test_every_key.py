"""For every key of every schema: changing it shows in the diff, and respelling it never does."""

import json
import re

import pytest

from savflow.compiler.loop import Compiler
from savflow.core import registry
from savflow.core.validation import alternative_for
from savflow.core.yaml_write import block
from savflow.graph.diff import compare

# The first two that fit a key's pattern are its values.
TEXTS = ["alpha", "beta", "A1", "B2", ";", "|", "3d", "4d", "$", "£"]
# For each format: two values, then the second as someone else would space it.
LANGUAGES = {
    "savant-formula": ["ABS(Net) + 1", "ABS(Net) + 2", "abs( `Net` )+2"],
    "sql": ["SELECT 1 AS a", "SELECT 2 AS a", "select\n  2 AS a -- why\n"],
}


def values(schema):
    """Two or more that fit, each with as few keys as will do."""
    if "anyOf" in schema:
        return values(schema["anyOf"][0])
    match schema.get("type", "string"):
        case _ if "enum" in schema:
            return schema["enum"]
        case "object":
            return [smallest(schema) | dict([pair]) for pair in list(entries(schema))[-2:]]
        case "array":
            items = values(schema.get("items", {}))
            return [[item] * schema.get("minItems", 1) or [item] for item in items[:2]]
        case "boolean":
            return [False, True]
        case "integer" | "number":
            least = schema.get("minimum", schema.get("exclusiveMinimum", 0))
            most = schema.get("maximum", schema.get("exclusiveMaximum", least + 9))
            step = 1 if most - least > 2 or schema["type"] == "integer" else (most - least) / 4
            return [least + step, least + 2 * step] if least + 2 * step <= most else [least, most]
    fitting = [text for text in schema.get("examples", TEXTS) if re.search(schema.get("pattern", ""), text)]
    return LANGUAGES.get(schema.get("format"), fitting)[:2]


def keys(schema):
    """A mapping's keys with their schemas; where users choose the keys, one stands for all."""
    return schema.get("properties") or {"own": schema.get("additionalProperties") or {}}


def entries(schema):
    return ((key, value) for key, own in keys(schema).items() for value in values(own)[:2])


def smallest(schema):
    return {key: values(schema["properties"][key])[0] for key in schema.get("required", ())}


def edits(schema):
    """Pairs of values that differ in one place, for every place that the schema has."""
    if "anyOf" in schema:
        for option in schema["anyOf"]:
            yield from edits(option)
    elif schema.get("type") == "object":
        base = smallest(schema)
        for key, own in keys(schema).items():
            for old, new in edits(own):
                yield base | {key: old}, base | {key: new}
            if key not in base and "minProperties" not in schema:
                yield base, base | {key: next(one for one in values(own)[::-1] if one != own.get("default"))}
        if schema.get("x-ordered"):
            value = values(keys(schema)["own"])[0]
            yield {"a": value, "b": value}, {"b": value, "a": value}
    elif schema.get("type") == "array":
        items, count = schema.get("items", {}), schema.get("minItems") or 1
        for old, new in edits(items):
            yield [old] * count, [new] * count
        if schema.get("maxItems", 2) > 1 and count <= 2:
            yield values(items)[:2], values(items)[:2][::-1]
    else:
        first, *others = values(schema)
        yield from ((first, other) for other in others)


def respelled(value, schema):
    """With short forms written long, defaults written out, keys reversed and formulas spaced anew."""
    if isinstance(value, str) and (short_for := schema.get("x-short-for")):
        value = json.loads(json.dumps(short_for).replace('"$"', json.dumps(value)))
    if "anyOf" in schema:
        schema = alternative_for(value, schema)
    if isinstance(value, list):
        return [respelled(entry, schema.get("items", {})) for entry in value]
    if isinstance(value, dict):
        known = keys(schema)
        value = {key: own["default"] for key, own in known.items() if "default" in own} | value
        order = value if schema.get("x-ordered") else reversed(value)
        return {key: respelled(value[key], known.get(key) or known["own"]) for key in order}
    spellings = LANGUAGES.get(schema.get("format"), [])
    return spellings[2] if value in spellings[1:] else value


def without(schema, *names):
    return schema | {
        "properties": {key: own for key, own in schema["properties"].items() if key not in names},
        "required": [key for key in schema["required"] if key not in names],
    }


def other_styles(document, schema):
    yield "\ufeff# Why.\r\n\r\n" + block(document).replace("\n", "\r\n\r\n")
    yield json.dumps(respelled(document, schema), ensure_ascii=False) + "  # quoted, on one line"


def assert_only_edits_show(path, node_id, pairs, write, other_styles):
    compiler = Compiler()

    def compiled(text):
        workflow = compiler.compile({"savflow.yml": b"name: Test", path: text.encode()})
        # A file that cannot be read is compared as text, which would prove nothing.
        readable = workflow.settings.spec and all(each.node.readable for each in workflow.nodes.values())
        assert readable, (text, workflow.errors)
        return workflow

    assert pairs
    for old, new in pairs:
        after = compiled(write(new))
        changes = compare(compiled(write(old)), after).changes
        assert [(change.node, change.change) for change in changes] == [(node_id, "modified")], (old, new)
        for text in other_styles(new):
            assert compare(after, compiled(text))[:2] == ((), ()), text


@pytest.mark.parametrize("kind", registry.kind_names())
def test_each_key_of_a_kind_shows_when_changed_and_never_when_respelled(kind):
    schema, head = registry.kind_schema(kind), {"kind": kind, "name": "one"}
    pairs = [(head | old, head | new) for old, new in edits(without(schema, *head))]
    assert {key for _, new in pairs for key in new} == schema["properties"].keys()
    path = f"seeknal/{kind}s/one.yml"
    assert_only_edits_show(path, f"{kind}.one", pairs, block, lambda new: other_styles(new, schema))


def test_each_key_of_the_settings_shows_when_changed_and_never_when_respelled():
    schema = registry.settings_schema()
    pairs = list(edits(schema))
    assert_only_edits_show("savflow.yml", "workflow", pairs, block, lambda new: other_styles(new, schema))


@pytest.mark.parametrize("kind", registry.PYTHON_KINDS)
def test_each_part_of_a_python_node_shows_when_changed_and_never_when_respelled(kind):
    schema = registry.python_schema()
    from_the_file = {
        "function": ("one", "other"),
        "code": ("return 1", "return 2"),
        "dependencies": (["pandas"], ["polars"]),
        "requires-python": (">=3.11", ">=3.12"),
    }
    assert from_the_file.keys() == {key for key, own in schema["properties"].items() if own.get("x-read")}
    arguments = without(schema, "kind", "name", "savant", *from_the_file)
    pairs = [*edits(arguments), *(({key: old}, {key: new}) for key, (old, new) in from_the_file.items())]

    def write(document, quote=repr, gap=" "):
        own = {key: document.get(key, old) for key, (old, _) in from_the_file.items()}
        given = {"name": "one"} | {key: value for key, value in document.items() if key not in own}
        return (
            f"# /// script\n# dependencies ={gap}{quote(own['dependencies'])}\n"
            f"# requires-python ={gap}{quote(own['requires-python'])}\n# ///\n"
            f"from savflow.node import {kind}\n"
            f"@{kind}({f',{gap}'.join(f'{key}={quote(value)}' for key, value in given.items())})\n"
            f"def {own['function']}(ctx):\n{gap}{own['code'].replace(' ', gap)}\n"
        )

    def restyled(document):
        given = {key: value for key, value in document.items() if key not in from_the_file}
        text = write(
            document | respelled(given, arguments), lambda value: repr(value).replace("'", '"'), "   "
        )
        yield (text + "\n# Why.\n").replace("\n", "\r\n")

    assert_only_edits_show(f"seeknal/{kind}s/one.py", f"{kind}.one", pairs, write, restyled)
