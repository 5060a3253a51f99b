"""No output is written past an error rule on the same data, however a run comes to miss that rule."""

import os

import pytest

from python_files import python_node
from runs import FEBRUARY, OUTPUTS, manifest_of, statuses, two_months, visible_files

COLUMNS = "columns: {Id: integer, Amount: number}"
FAILS = "checks: [{formula: Amount > 1000}]"


@pytest.fixture
def close(project):
    two_months(project).node("destination.a", "input: source.s")
    project.node("source.bank", COLUMNS)
    project.node("stack.both", "inputs: [source.s, source.bank]")
    project.node("api.rates", "input: source.s\nurl: https://example.invalid/\ncolumns: {}")
    project.node("source.again", f"path: data/s.csv\n{COLUMNS}")
    project.node("stack.twins", "inputs: [source.again, source.bank]")
    return project


@pytest.mark.parametrize("options", [(), ("--nodes", "a")])
@pytest.mark.parametrize(
    "rule",
    [
        f"input: stack.both\n{FAILS}",
        f"input: api.rates\n{FAILS}",
        f"input: stack.twins\n{FAILS}",
        "input: source.bank\nchecks: [{relationship: source.s, on: [Id]}]",
    ],
)
def test_a_skipped_rule_holds_back_the_outputs_of_its_other_sources(close, rule, options):
    close.node("rule.r", rule)
    said = close("run", *options, code=1).text
    assert "could not be checked without" in said and "`destination.a`" in said
    assert visible_files(close.root / OUTPUTS) == {}
    manifest = manifest_of(close.root / OUTPUTS)
    assert (manifest["ok"], manifest["checks"][0]["passed"]) == (False, None)


@pytest.mark.parametrize("rule", ["input: source.bank", "input: stack.both\nseverity: warn"])
def test_a_skipped_rule_on_other_data_or_one_that_warns_holds_nothing(close, rule):
    close.node("rule.r", f"{rule}\n{FAILS}")
    assert statuses(close)["destination.a"] == "ran"
    assert manifest_of(close.root / OUTPUTS)["checks"][0]["passed"] is None


def test_a_rule_that_is_skipped_along_with_its_outputs_is_no_failure(close):
    close.node("rule.r", f"input: api.rates\n{FAILS}")
    close.node("destination.a", "input: api.rates")
    assert statuses(close)["destination.a"] == "skipped"


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("data/s.csv", ()),
        ("./data/../data/s.csv", ()),
        ("data/*.csv", ()),
        ("data/linked.txt", ()),
        ("data/feb.csv", FEBRUARY),
        ("data/feb.csv", ("--source", "again=data/s.csv")),
    ],
)
def test_nodes_brings_a_rule_on_another_source_of_the_same_file(close, path, options):
    os.link(close.root / "data/s.csv", close.root / "data/linked.txt")
    close.node("source.again", f"path: {path}\n{COLUMNS}")
    close.node("rule.r", f"input: source.again\n{FAILS}")
    assert statuses(close, "--nodes", "a", *options, code=1)["destination.a"] == "held"


def test_nodes_brings_a_rule_on_a_python_source_of_the_same_file(close):
    python_node(close, "source.coded", "return pd.read_csv('data/s.csv')", top="import pandas as pd")
    close.node("rule.r", f"input: source.coded\n{FAILS}")
    for _ in ("before it has run", "once it was seen to read the file"):
        assert statuses(close, "--nodes", "a", code=1)["destination.a"] == "held"


def test_a_rule_on_a_second_source_is_not_left_checking_last_month(close):
    close.node("rule.r", "input: source.again\nchecks: [{formula: Amount > 10}]")
    for command in ("plan", "run"):
        assert "--source source.again=FILE" in close(command, *FEBRUARY, code=1).text
    assert statuses(close, *FEBRUARY, "--source", "again=data/feb.csv", code=1)["destination.a"] == "held"
    close("run", *FEBRUARY, "--source", "again=data/s.csv")
