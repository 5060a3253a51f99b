"""The builder, used as a new kind uses it: `sample` is given another `expand` for each test."""

import pytest

from savflow.formula import col
from savflow.kinds.sample import KIND
from savflow.relational import Calc, StepBuilder, Table, equal, helper, result, window
from savflow.steps.filter import FALSE

TEAM, NET = col("Team"), col("Net")


@pytest.fixture
def run(project, monkeypatch):
    """Gives the rows of a node that `build` makes from a small table, and the keys of the node's steps."""

    def run(build, third="Note"):
        keys = []

        def expand(self, spec, expansion):
            build(Table.read(StepBuilder(expansion), expansion.input(spec["input"]))).finish()
            keys[:] = [step.key.removeprefix("sample.x") for step in expansion.steps]

        monkeypatch.setattr(type(KIND), "expand", expand)
        rows = [("a", 1, "p"), ("a", 3, "q"), ("b", 4, "r")]
        project.source("t", {"Team": "string", "Net": "integer", third: "string"}, rows)
        project.node("sample.x", "input: source.t\nrows: 1")
        return project.rows("sample.x"), keys

    return run


@pytest.mark.parametrize(
    ("third", "name"), [("Note", "Share"), ("Calc Total", "Share"), ("Note", "Calc Total")]
)
def test_a_helper_is_dropped_and_never_takes_the_name_of_another_column(run, third, name):
    rows, keys = run(lambda table: table.mutate(result(name, NET / window("Total", "SUM", NET))), third)
    assert list(rows[0]) == ["Team", "Net", third, name]
    assert [row[name] for row in rows] == [0.125, 0.375, 0.5]
    assert keys == [""]


def test_a_filter_computes_the_helpers_that_it_reads(run):
    best = window("Best", "MAX", NET, over=[TEAM])
    rows, keys = run(lambda table: table.filter(NET.eq(best), step="keep the best"))
    assert rows == [{"Team": "a", "Net": 3, "Note": "q"}, {"Team": "b", "Net": 4, "Note": "r"}]
    assert keys == ["/edit", "/keep the best", ""]


def test_a_node_can_end_on_the_rows_that_a_filter_refused(run):
    rows, _ = run(lambda table: table.filter(NET > 1).branches[FALSE])
    assert [row["Net"] for row in rows] == [1]


def test_two_helpers_of_one_name_stay_apart_in_a_join(run):
    def build(table):
        least, most = helper("Limit"), helper("Limit")
        for column, calc in ((least, "MIN"), (most, "MAX")):
            limits = table.aggregate([TEAM], {column: Calc(calc, NET)}, step="find a limit")
            table = table.join(limits, equal([TEAM], [TEAM]), step="look it up")
        return table.select(TEAM, result("Range", most - least)).distinct()

    rows, keys = run(build)
    assert rows == [{"Team": "a", "Range": 2}, {"Team": "b", "Range": 0}]
    assert keys == ["/find a limit", "/look it up", "/find a limit 2", "/look it up 2", "/edit", ""]


def test_a_table_can_be_stacked_on_itself(run):
    rows, _ = run(lambda table: table.union([table]).aggregate((), {result("Total"): Calc("SUM", NET)}))
    assert rows == [{"Total": 16}]
