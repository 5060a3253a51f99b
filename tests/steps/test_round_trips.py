"""A step's config is read, and written back the same."""

import copy

import pytest

from cases import read_workflow, workflow_files
from savflow.core.columns import Column, Schema, type_named
from savflow.core.diagnostics import Report
from savflow.steps import step_class
from savflow.steps.support.config import Config
from support import Folder, savflow

COLUMNS = {"Code": "string", "Parent": "string", "Net Sales": "number", "Day": "date", "Name": "string"}
SCHEMA = Schema(Column(name, type_named(type_)) for name, type_ in COLUMNS.items())
NODES = {
    "format": """header_row: 2
sort_columns: desc
mirror_edits: true
edits:
  - {rename: empty, find: a, at: start, to: ""}
  - {rename: {ends_with: "1"}, to: "2"}
  - {fill: {contains: x}, with: 1.5}
  - {retype: {starts_with: y}, to: date}
  - hide: empty""",
    "rollup": "date: Day\nperiod: week\ngroup_by: [Name]\naggregates: {Rows: COUNT(*)}",
    "hierarchy": 'id: Code\nparent: Parent\naggregates:\n  Line: JOIN_STR(Name, " > ")',
    "pivot": "names_from: Name\nvalues: ANY(`Net Sales`)",
    "unpivot": "keep: []\nnames_to: Field",
    "split": "column: Name\nseparator: ' / '\ninto: columns\ntrim: false\nkeep_input: false",
    "json": "column: Name\nkeep_input: true",
    "xml": "column: Name\nmode: select\npath: //a\nunwrap: false\nnamespaces: true",
    "gen_ai": "prompt: Why?\nsend: [Name]\nprovider: openai\nrow_limit: 5",
    "api": "url: https://example.com/{{Code}}\nmethod: POST\nresponse: text",
    "explode": "with: source.rows\nmax_rows: 9",
}
TYPES = [*(kind.replace("api", "apiService") for kind in NODES), "vision", "fuzzy_match"]
ROW_TYPES = ("edit", "filter", "pdfilter", "blend", "summarize", "multi_stack", "deduplicate", "sample")


def read(savant_type, config):
    report = Report(savant_file=True)
    step = step_class(savant_type).from_config(Config(config, report))
    return step.check([SCHEMA] * step.inlets, report).step, report


def configs(workflow):
    return {node["name"]: node["config"] for node in workflow["nodes"] if node["type"] in TYPES}


def imported(file, folder):
    savflow("import", file, folder, cwd=file.parent)
    return Folder(folder)


@pytest.fixture
def every_kind(project):
    project.source("rows", COLUMNS)
    project.node("source.files", "path: data/a.pdf")
    project.node("vision.vision", "input: source.files\nprompt: Read it.\nprovider: gemini")
    project.node("fuzzy_match.fuzzy", "left: source.rows\nright: source.rows\non: {left: Name, right: Code}")
    for kind, body in NODES.items():
        project.node(f"{kind}.{kind}", f"input: source.rows\n{body}")
    return project


def test_every_kind_builds_imports_and_builds_the_same(every_kind, tmp_path):
    built = configs(every_kind.built())
    again = imported(every_kind.root / "target/dev/workflow.json", tmp_path / "again")
    assert len(built) == len(TYPES)
    assert configs(again.built()) == built
    assert not (again.root / "seeknal/raws").exists()


def test_any_damaged_value_is_reported_or_harmless_but_never_a_crash(every_kind):
    def damaged(value):
        for key in value if isinstance(value, dict) else range(len(value)):
            inner = damaged(value[key]) if isinstance(value[key], dict | list) else ()
            for other in (None, "", "?", 0, True, [], [[]], {}, *inner):
                changed = copy.copy(value)
                changed[key] = other
                yield changed

    refused = set()
    for node in every_kind.built()["nodes"]:
        if node["type"] in TYPES:
            for config in damaged(node["config"]):
                step, report = read(node["type"], config)
                if report.failed:
                    refused.add(node["type"])
                assert step.readout()
    assert refused == set(TYPES)


def test_the_configs_of_whole_workflows_read_and_write_back(workflows):
    seen = set()
    for file in workflows:
        for node in read_workflow(file)["nodes"]:
            if node["type"] in TYPES:
                report = Report(savant_file=True)
                step = step_class(node["type"]).from_config(Config(node["config"], report))
                step = step.check([Schema(open=True)] * step.inlets, report).step
                assert (report.failed, step.config()) == (False, node["config"])
                seen.add(node["type"])
    assert seen == set(TYPES)


def test_the_row_steps_of_savants_workflows_build_back_the_same(tmp_path):
    seen = set()
    for file in workflow_files("savants"):
        project = imported(file, tmp_path / file.stem)
        assert not (project.root / "seeknal/raws").exists()
        built = {node["name"]: node["config"] for node in project.built()["nodes"]}
        for node in read_workflow(file)["nodes"]:
            assert node["type"] not in ROW_TYPES or built[node["name"]] == node["config"], node["name"]
            seen.add(node["type"])
    assert seen >= set(ROW_TYPES)
