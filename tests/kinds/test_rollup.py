import pytest


@pytest.fixture
def sales(project):
    rows = [
        ["Süd", "2024-12-29 23:59:59", 1],
        ["Süd", "2024-12-30 00:00:00", 2],
        ["Süd", "2025-01-01 08:00:00", 4],
        ["Süd", "2019-04-01 00:00:00", 8],
        ["Süd", None, 16],
    ]
    project.source("sales", {"Region": "string", "Sold": "datetime", "Net": "integer"}, rows)
    return project


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        (
            "day",
            [("2019-04-01", -2103, 8), ("2024-12-29", -4, 1), ("2024-12-30", -3, 2), ("2025-01-01", -1, 4)],
        ),
        ("week", [("2019-04-01", -300, 8), ("2024-12-23", -1, 1), ("2024-12-30", 0, 6)]),
        ("month", [("2019-04", -69, 8), ("2024-12", -1, 3), ("2025-01", 0, 4)]),
        ("quarter", [("Q2 2019", -23, 8), ("Q4 2024", -1, 3), ("Q1 2025", 0, 4)]),
        ("year", [("2019", -6, 8), ("2024", -1, 3), ("2025", 0, 4)]),
        ("decade", [("2010s", -1, 8), ("2020s", 0, 7)]),
    ],
)
def test_periods_are_named_and_counted_from_today(sales, engine, period, expected):
    totals = "group_by: [Region]\naggregates: {Net: SUM(Net)}"
    sales.node("rollup.series", f"input: source.sales\ndate: Sold\nperiod: {period}\n{totals}")
    rows = sales.rows("series", "--engine", engine, "--as-of", "2025-01-02")
    assert list(rows[0]) == ["Region", "Period Name", "Period Offset", "Net"]
    assert [tuple(row.values())[1:] for row in rows] == [(None, None, 16), *expected]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("date: Region", "type-mismatch"),
        ("date: Sold\ngroup_by: [Regio]", "unknown-column"),
        ("date: Sold\naggregates: {period name: SUM(Net)}", "column-exists"),
    ],
)
def test_a_mistake_is_one_error(sales, body, code):
    sales.node("rollup.series", f"input: source.sales\nperiod: day\n{body}")
    assert sales.codes() == [code]


def test_a_separator_is_ignored_as_in_savant(sales):
    body = 'input: source.sales\ndate: Sold\nperiod: decade\naggregates:\n  All: JOIN_STR(Net, "|")'
    sales.node("rollup.series", body)
    assert "ignored-setting" in sales.codes("warning")
    assert sales.rows("series")[-1]["All"] == "1, 2, 4"
