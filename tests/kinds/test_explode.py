import pytest


@pytest.fixture
def pairs(project):
    project.source("sides", {"Name": "string", "N": "integer"}, [["é", 1], [None, 2]])
    return project


def test_a_table_can_be_paired_with_itself(pairs, engine):
    pairs.node("explode.all", "input: source.sides\nwith: source.sides\nmax_rows: 2")
    rows = pairs.rows("all", "--engine", engine)
    assert list(rows[0]) == ["Name", "N", "Name (rhs)", "N (rhs)"]
    assert [(row["N"], row["Name (rhs)"]) for row in rows] == [(1, "é"), (1, None), (2, "é"), (2, None)]


def test_a_small_input_over_its_limit_stops_the_run(pairs):
    pairs.node("explode.all", "input: source.sides\nwith: source.sides\nmax_rows: 1")
    assert "has 2 rows" in pairs("inspect", "all", code=1).text


def test_an_empty_small_input_is_reported(pairs):
    pairs.source("none", {"Rate": "number"})
    pairs.node("explode.all", "input: source.sides\nwith: source.none")
    assert "all 2 row(s) were dropped" in pairs("inspect", "all").text
