import csv
from datetime import date, timedelta

import pytest

from analytics import close, mistakes, rows_through_savant, step_titles
from metrics import COSTS, METRICS, SALES, query, with_books
from runs import statuses
from tables import nulls_first


@pytest.fixture
def books(project):
    return with_books(project)


def total(rows, index=2):
    return sum(row[index] or 0 for row in rows)


def by_region():
    for region in (None, "North", "South", "West"):
        sales = [row for row in SALES if row[0] == region]
        revenue, cost = total(sales), total(row for row in COSTS if row[0] == region)
        yield {
            "Region": region,
            "revenue": revenue,
            "price": revenue / total(sales, 3) if sales else None,
            "large_sales": sum((row[2] or 0) > 50 for row in sales),
            "cost": cost,
            "margin": (revenue - cost) / revenue if revenue else None,
        }


def month_of(day):
    return day and day.replace(day=1)


def by_region_and_month():
    keys = {(row[0], month_of(row[1])) for row in SALES + COSTS}
    for region, month in sorted(keys, key=lambda key: [nulls_first(part) for part in key]):
        own = [row for row in SALES if row[0] == region and bool(row[1]) == bool(month)]
        so_far = [row for row in own if not month or month_of(row[1]) <= month]
        yield {
            "Region": region,
            "Day__month": month and str(month),
            "running": total(so_far),
            "ytd": total(row for row in so_far if not month or row[1].year == month.year),
            "cost": total(row for row in COSTS if (row[0], month_of(row[1])) == (region, month)),
        }


def test_metrics_of_two_models_stand_side_by_side_and_a_null_keeps_its_row(books, engine):
    found = query(books, "revenue,price,large_sales,cost,margin", "Region", "--engine", engine)
    assert found == close(by_region())


def test_running_totals_stay_within_their_group_and_start_again_each_period(books, engine):
    found = query(books, "running,ytd,cost", "Region,Day__month", "--engine", engine)
    assert found == close(by_region_and_month())


def test_with_no_dimension_a_ratio_is_of_the_grand_totals(books):
    expected = {"price": total(SALES) / total(SALES, 3), "reach": 2, "running": total(SALES)}
    assert query(books, "price,metric.reach,running") == close([expected])


@pytest.mark.parametrize(
    ("grain", "start"),
    [
        ("day", lambda day: day),
        ("week", lambda day: day - timedelta(day.weekday())),
        ("quarter", lambda day: date(day.year, (day.month - 1) // 3 * 3 + 1, 1)),
        ("year", lambda day: date(day.year, 1, 1)),
    ],
)
def test_a_date_is_split_by_the_first_day_of_its_period(books, grain, start):
    dated = [row for row in SALES if row[1]]
    expected = [
        {f"Day__{grain}": str(first), "revenue": total(row for row in dated if start(row[1]) == first)}
        for first in sorted({start(row[1]) for row in dated})
    ]
    assert query(books, "revenue", f"day__{grain}", "--filter", "Day IS NOT NULL") == close(expected)


def test_a_query_is_filtered_ordered_and_cut(books):
    options = (
        "--filter",
        "Units > 1",
        "--filter",
        "Units < 5 OR Units > 99",
        "--order-by",
        "revenue desc",
        "-n",
        1,
    )
    text = books("query", "--metrics", "revenue", "--dimensions", "Size", *options, "--format", "csv").out
    expected = total(row for row in SALES if row[3] == 2 and (row[2] or 0) > 50)
    assert list(csv.reader(text.splitlines())) == [["Size", "revenue"], ["large", f"{expected:g}"]]


def test_a_filter_on_a_derived_metric_reaches_all_of_its_inputs(books):
    books.node(
        "metric.north", 'type: derived\ninputs: [metric.profit]\nexpr: profit\nfilter: Region = "North"'
    )
    north = list(by_region())[1]
    expected = {"north": north["revenue"] - north["cost"], "revenue": total(SALES)}
    assert query(books, "north,revenue") == close([expected])


def test_a_metric_feeds_other_nodes_and_savant_gets_the_same_rows(books):
    expected = close({"Region": row["Region"], "margin": row["margin"]} for row in by_region())
    assert books.rows("margin") == expected
    assert rows_through_savant(books, "metric.margin") == expected


def test_savant_gets_the_same_running_totals(books):
    books.node("metric.ytd", METRICS["ytd"].replace("[Day]", "[Region, Day__month]"))
    expected = query(books, "ytd", "Region,Day__month")
    assert rows_through_savant(books, "metric.ytd") == close(expected)


def test_metrics_that_feed_no_destination_are_not_built(books):
    books.node("destination.report", "input: source.sales")
    assert not [title for title in step_titles(books) if "ost" in title or "evenue" in title]
    assert "dead-end" not in books("build").text


def test_a_failed_rule_on_a_metric_holds_back_those_derived_from_it(books):
    books.node("rule.sane", "input: metric.revenue\nchecks: [{range: revenue, max: 1}]")
    books.node("destination.report", "input: metric.margin")
    assert statuses(books, code=1)["destination.report"] == "held"


@pytest.mark.parametrize("source", ["semantic_model.sales", "metric.revenue"])
def test_a_draft_made_from_a_model_or_a_metric_passes_untouched(books, source):
    books("draft", "metric", "fresh", "--input", source)
    assert books("dry-run", "--format", "json").json["diagnostics"] == []


def test_a_draft_from_plain_rows_says_how_to_make_a_model(books):
    assert "draft semantic_model" in books("draft", "metric", "fresh", "--input", "source.sales", code=1).err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((), "the metrics are"),
        (("--metrics", "revenu"), "did you mean `revenue`?"),
        (("--metrics", "profit", "--dimensions", "Size"), "`semantic_model.costs` has no dimension `Size`"),
        (("--metrics", "profit", "--dimensions", "Day"), "by different periods"),
        (("--metrics", "revenue", "--dimensions", "Units"), "list that under the model's `dimensions`"),
        (("--metrics", "revenue", "--dimensions", "Region__month"), "is not a date"),
        (("--metrics", "revenue", "--dimensions", "Day__mnth"), "did you mean `month`?"),
        (("--metrics", "ytd", "--dimensions", "Day__week"), "starts again each year"),
        (("--metrics", "profit", "--filter", "Units > 1"), "`semantic_model.costs` has no column `Units`"),
        (("--metrics", "revenue", "--order-by", "cost"), "the result has no column `cost`"),
    ],
)
def test_a_question_that_has_no_answer_says_why(books, arguments, said):
    assert said in books("query", *arguments, code=1).err


@pytest.mark.parametrize(
    ("body", "code", "line"),
    [
        ("model: semantic_model.sales\nmeasure: amont", "unknown-measure", 4),
        ("model: source.sales\nmeasure: amount", "invalid-value", 3),
        ("model: semantic_model.sale\nmeasure: amount", "unknown-node", 3),
        ("model: semantic_model.sales\nnumerator: amount\ndenominator: units", "invalid-value", 4),
        ("type: ratio\nmodel: semantic_model.sales\nnumerator: amount", "missing-key", 3),
        ("type: cumulative\nmodel: semantic_model.sales\nmeasure: regions", "invalid-value", 5),
        (f"{METRICS['revenue']}\nfilter: Unit > 1", "unknown-column", 5),
        (f"{METRICS['revenue']}\ndimensions: [Regoin]", "unknown-dimension", 5),
        ("type: derived\ninputs: [metric.revenue]\nexpr: revenue - cost", "unknown-metric", 5),
        ("type: derived\ninputs: [metric.ytd]\nexpr: ytd * 2\ndimensions: [Region]", "missing-dimension", 6),
    ],
)
def test_a_mistake_in_a_metric_is_reported_once_at_its_own_line(books, body, code, line):
    books.node("metric.odd", body)
    books.node("metric.after", "type: derived\ninputs: [metric.odd]\nexpr: odd + 1")
    assert mistakes(books) == [(code, "metric.odd", line)]
    assert query(books, "cost") == [{"cost": 50.5}]


def test_mv_renames_a_metric_in_the_formulas_that_read_it(project):
    project.source("sales", {"Amount": "number"}, [[5], [7]])
    project.node("semantic_model.sales", "input: source.sales\nmeasures: [{name: amount, agg: sum}]")
    for name in ("net", "net_too"):
        project.node(f"metric.{name}", "model: semantic_model.sales\nmeasure: amount")
    project.node(
        "metric.both", "type: derived\ninputs: [metric.net, metric.net_too]\nexpr: Net + net_too # sum"
    )
    project("mv", "metric.net", "revenue")
    assert "expr: revenue + net_too # sum" in project.read("seeknal/metrics/both.yml")
    assert project.rows("metric.both") == [{"both": 24}]
    assert "it is a measure" in project("query", "--metrics", "amount", code=1).err
