import pytest

from tables import groups_of, nulls_first, run_warnings, seeded_source, values


def test_each_group_keeps_its_first_rows(project, engine):
    rows = seeded_source(project, "t", seed=6)
    project.node("sample.top", "input: transform.t\nrows: 3\ngroup_by: [Team]\nsort: [Amount]")
    groups = groups_of(rows, "Team").values()
    kept = [row for group in groups for row in sorted(group, key=lambda row: nulls_first(row["Amount"]))[:3]]
    assert project.rows("sample.top", "--engine", engine) == [row for row in rows if row in kept]


@pytest.mark.parametrize(("count", "kept", "warns"), [(1, "c", False), (2, "ac", True), (3, "acd", False)])
def test_ties_add_no_rows_and_warn_only_at_the_cut(project, engine, count, kept, warns):
    project.source("t", {"Name": "string", "Net": "number"}, [("a", 5), ("b", None), ("c", 9), ("d", 5)])
    project.node("sample.top", f"input: source.t\nrows: {count}\nsort: [Net: desc]")
    assert "".join(name for name, _ in values(project, "sample.top", "--engine", engine)) == kept
    assert bool(run_warnings(project, "sample.top", "--engine", engine)) == warns
