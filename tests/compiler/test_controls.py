import json

import pytest

from analytics import delivered_by_import, mistakes
from runs import OUTPUTS, lines, sales


@pytest.fixture
def controlled(project):
    sales(project).write("savflow.yml", "name: Sales\nparameters: {least: 10}\ncontrols: true\n")
    project.node("rule.ids", "input: source.orders\nerror_message: Ids\nchecks: [{unique: Id}]")
    project.node("rule.small", "input: filter.large\nerror_message: Small\nchecks: [{range: Amount, max: 9}]")
    return project


def test_a_run_writes_every_count_even_while_it_holds_the_other_outputs_back(controlled, engine):
    controlled("run", "--engine", engine, code=1)
    assert lines(controlled, "controls.csv") == ["rule.ids,error,0,Ids", "rule.small,error,2,Small"]
    assert not (controlled.root / OUTPUTS / "report.csv").exists()


def test_savant_gets_the_counts_and_the_build_says_so(controlled):
    controlled.node("feature_group.orders", "input: source.orders\nentity: {name: order, join_keys: [Id]}")
    counts = {row["Rule"]: row["Violations"] for row in delivered_by_import(controlled, "controls")}
    assert counts == {"feature_group.orders": 0, "rule.ids": 0, "rule.small": 2}
    assert "will count these rules' violations" in controlled("build").text
    assert "Savant counts the violations" in controlled.read("target/dev/IMPORT.md")


def test_the_added_output_has_no_file_and_no_command_trips_over_that(controlled):
    assert "destination.controls" in controlled("ls").out
    assert "rule.small" in controlled("ls", "--search", "max").out
    assert "destination.controls" in controlled("lineage", "rule.ids").out
    controlled("view")
    controlled.commit()
    for command in (("rm", "controls", "--yes"), ("mv", "controls", "other")):
        assert "`controls: false` removes it" in controlled(*command, code=1).err
    controlled("mv", "ids", "keys")
    controlled("rm", "small", "--yes")
    changes = controlled("diff", "HEAD", "--format", "json").json["changes"]
    assert {change["node"] for change in changes} == {"rule.keys", "rule.small"}
    controlled("run")
    assert lines(controlled, "controls.csv") == ["rule.keys,error,0,Ids"]


def test_a_canvas_edit_elsewhere_merges_without_touching_the_controls(controlled):
    document = controlled.built()
    next(node for node in document["nodes"] if node["name"] == "Report")["name"] = "Final report"
    controlled("import", controlled.write("export.json", json.dumps(document)))
    assert [file.name for file in (controlled.root / ".seeknal/drafts").glob("*.yml")] == [
        "draft_destination_report.yml"
    ]


def test_a_destination_of_the_same_name_is_refused(controlled):
    controlled.node("destination.controls", "input: source.orders")
    assert mistakes(controlled) == [("duplicate-node", "destination.controls", 2)]


def test_with_no_rule_nothing_is_added(project):
    sales(project).write("savflow.yml", "name: Sales\nparameters: {least: 10}\ncontrols: true\n")
    assert "controls" not in project("ls").out
