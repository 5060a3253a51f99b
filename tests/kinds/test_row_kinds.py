"""What holds for all of the kinds that work on rows: their drafts, and their way through a Savant file."""

import copy
import itertools
import json
import random

import pytest

from savflow.steps.filter.rule_dates import DATE_OPERATORS
from savflow.steps.filter.rules import DATE_TESTS
from support import Folder, shared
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
STEP_TYPES = ("edit", "filter", "pdfilter", "blend", "summarize", "multi_stack", "deduplicate", "sample")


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


@pytest.mark.parametrize("kind", [*NODES, "pdfilter"])
@pytest.mark.parametrize(
    "columns", [{"Paid: yes #1": "boolean"}, {"end": "number", "Rows": "string", "金 额": "date"}]
)
def test_a_draft_passes_untouched(project, kind, columns):
    project.source("t", columns)
    project.source("u", columns)
    inputs = ["--input", "source.t"] + ["--input", "source.u"] * (kind in ("blend", "stack"))
    project("draft", kind, "new", *inputs)
    assert project("dry-run", "--format", "json").json["ok"]


def test_every_date_rule_comes_back_as_it_was(project):
    rows = []
    for name, test, operator in itertools.product(("Due", "At"), DATE_TESTS.values(), DATE_OPERATORS):
        day = {"date": "2025-01-31"} if operator == "EXACT_DATE" else {}
        rows.append(rule(name, test, "1" * operator.startswith("_"), dateOperator=operator, **day))
    config = savant_file(project, "filter", filter=rows)
    assert config_of(imported(project), "Tested") == config


@pytest.mark.parametrize(
    ("kind", "settings", "written"),
    [
        ("filter", {"filter": [rule("Code", "=", "007"), rule("Net", "<", "7.50")]}, '"007" AND Net < 7.50'),
        ("filter", {"filter": [rule("Due", "IS_BEFORE", dateOperator="THIS_MONTH")]}, "this month"),
        ("filter", {"filter": [rule("Due", ">=", "2025-01-01")]}, "as_text"),
        ("filter", {"filter": [rule("Code", "LIKE_START", "a_", date="")]}, "starts_with"),
        (
            "filter",
            {"filter": [rule("Paid", "IS TRUE", "", word) for word in ("AND", "AND", "OR")]},
            "joiner: or",
        ),
        (
            "filter",
            {"mode": "expression", "filter": [], "rules": [{"expression": "`Net`>1"}]},
            "mode: expression",
        ),
        ("transform", {"edits": [formula_edit("Twice", "`Net`*2")]}, "savant_type: string"),
        ("transform", {"edits": [formula_edit("Three", '"3"'), formula_edit("No", '"true"')]}, "value: '3'"),
        (
            "transform",
            {"hiddenFields": ["Code", "Due", "At", "Paid"], "orderedFields": ["Next", "Net"]},
            "keep",
        ),
        ("blend", {"regions": ["T1"], "joiner": "or"}, "join: left_only"),
        ("stack", {"matchRule": "by_pos", "masterIndex": 2, "fieldsToInclude": "match"}, "names_from: 2"),
        ("deduplicate", {"mode": "distinct", "includeDuplicates": True}, "mode: distinct"),
        ("summarize", {"sorts": [["Total", "dsc"]], "useWindow": True}, "Total: desc"),
    ],
)
def test_an_imported_step_is_readable_and_builds_the_same(project, kind, settings, written):
    config = savant_file(project, kind, **settings)
    folder = imported(project)
    assert written in folder.read(f"seeknal/{kind}s/tested.yml")
    assert config_of(folder, "Tested") == config


def test_an_export_gives_up_its_compiled_forms_and_ids(project):
    edit = formula_edit("Code", "UPPER(`Code`)", action="replace", replaceTgt="code")
    savant_file(project, "transform", edits=[edit | {"mode": "copilot", "pipeline": [{"op": "upper"}]}])
    assert config_of(imported(project), "Tested")["edits"] == [edit | {"replaceTgt": "Code"}]


@pytest.mark.parametrize(
    ("kind", "settings", "code"),
    [
        ("filter", {"filter": []}, "invalid-rule"),
        ("filter", {"filter": [rule("Net", "IS NULL", "5")]}, "invalid-rule"),
        ("filter", {"filter": [rule("Net", "<=", "5", dataType="string")]}, "invalid-rule"),
        ("filter", {"filter": [rule("Net", "IS_BEFORE", dateOperator="TODAY")]}, "invalid-rule"),
        ("filter", {"filter": [rule("Due", "IS", dateOperator="_DAYS_AGO")]}, "invalid-rule"),
        ("filter", {"filter": [rule("Due", "IS", dateOperator="LAST_MONTH")]}, "invalid-config"),
        ("filter", {"mode": "expression"}, "invalid-rule"),
        ("transform", {"edits": [formula_edit("A", "")]}, "invalid-config"),
        ("transform", {"edits": [formula_edit("A", "1", action="insert")]}, "invalid-config"),
        ("transform", {"edits": [formula_edit("A", "1", action="replace")]}, "unknown-column"),
        ("transform", {"orderedFields": ["Nett"]}, "unknown-column"),
        ("blend", {"on": []}, "invalid-config"),
        ("blend", {"on": [{"lhs": "Code", "rhs": "Code", "op": "gte"}]}, "invalid-config"),
        (
            "summarize",
            {"aggs": [{"calc": "SUM", "arg": {"selectedField": "Net"}, "alias": "A"}]},
            "invalid-config",
        ),
        ("summarize", {"groupBy": [{"name": "Code"}]}, "invalid-config"),
        ("summarize", {"sorts": [["Net", "asc"]]}, "unknown-column"),
        ("stack", {"masterIndex": 3}, "invalid-value"),
    ],
)
def test_a_fault_in_a_savant_file_is_one_error_on_its_step(project, kind, settings, code):
    savant_file(project, kind, **settings)
    assert checked(project, "error") == [code]


def spoiled(value):
    """Copies of a JSON value, each with one part missing or of the wrong shape."""
    yield from ("", 0, [], {}, [None])
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for part in (None, *spoiled(value[key])):
            changed = copy.copy(value)
            changed[key] = part
            yield changed


@pytest.mark.parametrize("kind", NODES)
def test_no_malformed_config_crashes_the_check(project, kind):
    config = savant_file(project, kind)
    workflow = json.loads(project.read("saved.json"))
    node = next(node for node in workflow["nodes"] if node["name"] == "Tested")
    refused = 0
    for node["config"] in random.Random(9).sample(list(spoiled(config)), 20):
        project.write("saved.json", json.dumps(workflow).encode())
        refused += bool(checked(project, "error"))
    assert refused


def test_the_steps_of_the_reference_workflows_build_back_the_same(tmp_path):
    for file in sorted(shared("savant/reference").glob("*.json")):
        project = Folder(tmp_path / file.stem / "here")
        project.root.mkdir(parents=True)
        built = {node["name"]: node["config"] for node in imported(project, file).built()["nodes"]}
        for node in json.loads(file.read_bytes())["nodes"]:
            assert node["type"] not in STEP_TYPES or built[node["name"]] == node["config"], node["name"]
