"""Each row of docs/reference/builders.md builds the same JSON from the call and from the YAML."""

import inspect
import re

import pytest

from flows import LIMITS, add_source, built_from_yaml, flow_of
from savflow import builders as nb
from support import REPOSITORY, Folder

PAGE = (REPOSITORY / "docs/reference/builders.md").read_text(encoding="utf-8")
CONSTRUCTORS = re.findall(r"^\| `(\w+\(.*)` \| `(\w+)` \| `(\{.*\})` \|$", PAGE, re.MULTILINE)
EDITS = re.findall(r"^\| `(op_.*)` \| `(\{.*\})` \|$", PAGE, re.MULTILINE)
TWO_INPUTS = {
    "blend": "left: source.orders, right: source.limits",
    "fuzzy_match": "left: source.orders, right: source.limits",
    "explode": "input: source.orders, with: source.limits",
    "stack": "inputs: [source.orders, source.orders_again]",
}


def called(call):
    return call.partition("(")[0]


@pytest.mark.parametrize(("call", "kind", "keys"), CONSTRUCTORS, ids=[called(row[0]) for row in CONSTRUCTORS])
def test_a_constructor_builds_what_its_yaml_does(project, call, kind, keys):
    flow, nodes, wiring = nb.Flow("Test workflow"), {}, "input: source.orders"
    orders = add_source(flow)
    inputs = [] if kind == "source" else [orders]
    if kind == "vision":
        inputs, wiring = [flow.add(nb.source("Scans", "qomnwsabcd", "pdf", "binary"))], "input: source.scans"
        nodes["source.scans"] = "{connector: pdf}"
    elif kind in TWO_INPUTS:
        title, columns = (
            ("Orders again", flow.schema_at(orders)["types"]) if kind == "stack" else ("Limits", LIMITS)
        )
        inputs.append(add_source(flow, title, columns))
        nodes[f"source.{title.lower().replace(' ', '_')}"], wiring = (
            f"{{columns: {columns}}}",
            TWO_INPUTS[kind],
        )

    made = eval(call, vars(nb) | {"flow": flow, "orders": orders})
    first = flow.add(made) if isinstance(made, dict) else flow.unit_of(made)[0]
    for place, node_id in enumerate(inputs):
        flow.wire(node_id, first, in_idx=place)

    nodes[f"{kind}.step"] = f"{{{wiring}, {keys[1:]}" if inputs else keys
    system = {"destination.step": {"system": "hzkeplrtuv", "folder": "https://example.com/close"}}
    assert flow.compile(out=False) == built_from_yaml(
        project, nodes, bindings=system if "system_id" in call else {}
    )


@pytest.mark.parametrize(("call", "entry"), EDITS, ids=[called(row[0]) for row in EDITS])
def test_an_edit_helper_builds_what_its_yaml_does(project, call, entry):
    flow = flow_of(nb.edit_node("Step", [eval(call, dict(vars(nb)))]))
    nodes = {"transform.step": f"{{input: source.orders, edits: [{entry}]}}"}
    assert flow.compile(out=False) == built_from_yaml(project, nodes)


def test_every_call_is_on_the_page_and_every_constructor_and_helper_has_a_tested_row():
    assert [name for name in nb.__all__ if not re.search(rf"\b{name}\b", PAGE)] == []
    functions = {name: getattr(nb, name) for name in nb.__all__ if inspect.isfunction(getattr(nb, name))}
    expected = {
        name
        for name, function in functions.items()
        if name.startswith("op_") or function.__annotations__["return"] == "NodeDict"
    }
    expected -= {"text", "update_config", *(name for name in functions if name.endswith("_update"))}
    assert expected - {called(row[0]) for row in (*CONSTRUCTORS, *EDITS)} == set()


def test_the_example_compiles_and_its_drafts_build_the_same_bytes(tmp_path):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], {})
    project = Folder(tmp_path / "large-orders")
    assert project("dry-run", "--format", "json").json["diagnostics"] == []
    project("apply", "--yes")
    project("build", "--strict")
    assert project.read("target/dev/workflow.json") == (tmp_path / "workflow.json").read_text()
