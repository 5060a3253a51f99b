"""Rules, metrics, features and profiles on decimal columns."""

import pytest

ROWS = [
    ("a", "2025-01-01", "0.10", "0.125"),
    ("a", "2025-01-02", "0.20", "0.100"),
    ("b", "2025-02-01", "-0.30", "0.200"),
]


@pytest.fixture
def books(project):
    project.source("lines", {"Who": "string", "Day": "date", "Amt": "decimal(2)", "Rate": "decimal(3)"}, ROWS)
    return project


def shown(project, node):
    return project("inspect", node, "--format", "csv").out.splitlines()[1:]


@pytest.mark.parametrize(
    ("check", "failing"),
    [
        ("{range: Amt, min: -0.30, max: 0.2}", 0),
        ("{range: Amt, max: 0.19999999999999999}", 1),
        ("{range: Amt, min: 0.101}", 2),
        ("{accepted_values: Amt, values: [0.1, 0.20, 5]}", 1),
        ("{formula: Amt + 0.2 <> 0.3}", 1),
        ("{relationship: source.lines, on: [{left: Amt, right: Rate}]}", 1),
        ("""{sql: "SELECT sum(Amt) AS Total FROM ref('source.lines') HAVING sum(Amt) <> 0"}""", 0),
    ],
)
def test_a_rule_reads_its_limits_as_typed(books, check, failing):
    books.node("rule.sound", f"input: source.lines\nchecks: [{check}]")
    assert books.diagnostics() == []
    assert len(shown(books, "rule.sound")) == failing


def test_a_metric_has_the_places_of_its_formula(books):
    measures = (
        "[{name: total, agg: sum, expr: Amt}, {name: tax, agg: sum, expr: Amt * Rate}, {name: n, agg: count}]"
    )
    books.node("semantic_model.m", f"input: source.lines\ndimensions: [Who, Day]\nmeasures: {measures}")
    for name in ("total", "tax", "n"):
        books.node(
            f"metric.{name}", f"model: semantic_model.m\ntype: simple\nmeasure: {name}\ndimensions: [Who]"
        )
    books.node(
        "metric.so_far", "model: semantic_model.m\ntype: cumulative\nmeasure: total\ndimensions: [Day]"
    )
    for name, expr in {"mean": "ROUND(total / n / 2, 2)", "fee": "total * 0.15 + n"}.items():
        books.node(f"metric.{name}", f"type: derived\ninputs: [metric.total, metric.n]\nexpr: {expr}")
    assert shown(books, "metric.total") == ["a,0.30", "b,-0.30"]
    assert shown(books, "metric.tax") == ["a,0.03250", "b,-0.06000"]
    assert [row[11:] for row in shown(books, "metric.so_far")] == ["0.10", "0.30", "0.00"]
    assert (shown(books, "metric.mean"), shown(books, "metric.fee")) == (["0.00"], ["3.0000"])


def test_features_of_a_decimal_keep_its_places(books):
    features = (
        "[{name: amt, column: Amt, basic: [sum, max, avg], since: [{condition: Amt > 0.15, aggs: [sum]}]}]"
    )
    books.node("aggregation.f", f"input: source.lines\nid_col: Who\nfeatures: {features}")
    assert shown(books, "aggregation.f") == ["a,0.30,0.20,0.15,0.20", "b,-0.30,-0.30,-0.3,0.00"]


def test_a_profile_adds_decimals_exactly(books):
    books.node("profile.p", "input: source.lines\ncolumns: [Amt]")
    books.node("rule.settled", "input: profile.p\nchecks: [{metric: sum, column: Amt, min: 0, max: 0}]")
    found = {row["metric"]: row["value"] for row in books.rows("profile.p")}
    assert [found[each] for each in ("sum", "min", "avg", "p50")] == [0, -0.3, 0, 0.1]
    assert books.rows("rule.settled") == []
