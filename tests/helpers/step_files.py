"""A Savant file with one step, `Tested`, whose settings a test chooses."""

import json

from support import Folder
from tables import config_of, deliver

COLUMNS = {"Code": "string", "Net": "number", "Due": "date", "At": "datetime", "Paid": "boolean"}
NODES = {
    "transform": "input: source.t\nedits: [{add: Next, window: LAG(Net), sort: [Due]}]",
    "filter": "input: source.t\nwhere: Net > 1",
    "blend": "left: source.t\nright: source.t\non: [Code]",
    "summarize": "input: source.t\ngroup_by: [Code]\naggregates: {Total: SUM(Net)}",
    "stack": "inputs: [source.t, source.u]",
    "deduplicate": "input: source.t\nkeys: [Code]\nsort: [Due]",
    "sample": "input: source.t\nrows: 1\nsort: [Due]",
}


def savant_file(project, kind, **settings):
    """Writes a workflow whose step of this kind has these settings, and gives that step's config."""
    project.source("t", COLUMNS)
    project.source("u", COLUMNS)
    project.node(f"{kind}.tested", NODES[kind])
    deliver(project, f"{kind}.tested")
    workflow = project.built()
    config = next(node["config"] for node in workflow["nodes"] if node["name"] == "Tested")
    config.update(settings)
    project.write("saved.json", json.dumps(workflow).encode())
    return config


def imported(project, file="saved.json"):
    folder = Folder(project.root.parent / "imported")
    project("import", file, folder.root)
    assert not (folder.root / "seeknal/raws").exists()
    return folder


def checked(project, severity):
    found = project("check", "saved.json", "--format", "json", code=None).json["diagnostics"]
    return [each["code"] for each in found if (each["title"], each["severity"]) == ("Tested", severity)]


def rule(name, operator, value="", connector="AND", **more):
    row = {"id": name.lower(), "name": name, "value": value, "dataType": COLUMNS[name]}
    return row | {"logicalOperator": connector, "conditionalOperator": operator} | more


def formula_edit(name, expression, **more):
    target = {"id": name.lower(), "name": name, "dataType": "string"}
    return {"mode": "expression", "action": "add_col", "tgtCol": target, "expression": expression} | more


def assert_imports_and_builds_back(project, kind, settings, written):
    config = savant_file(project, kind, **settings)
    folder = imported(project)
    assert written in folder.read(f"seeknal/{kind}s/tested.yml")
    assert config_of(folder, "Tested") == config


def only_error(project, kind, body, old, new):
    """The one error in a node's built file once `old` is replaced with `new`. It must offer a fix."""
    project.source("rows", {"Id": "integer", "Team": "string", "Net": "number"})
    project.node(f"{kind}.step", f"input: source.rows\n{body}")
    project.node("destination.out", f"input: {kind}.step")
    project.write("changed.json", json.dumps(project.built()).replace(old, new))
    found = project("check", "changed.json", "--format", "json", code=1).json["diagnostics"]
    [error] = [diagnostic for diagnostic in found if diagnostic["severity"] == "error"]
    assert error["help"]
    return error["message"]
