import random
import statistics
from datetime import date, timedelta

import pytest

from analytics import close, mistakes, rows_through_savant
from tables import nulls_first

COLUMNS = {"Customer": "string", "Shop": "string", "Day": "date", "Applied": "date", "Amount": "number"}
START = date(2025, 3, 1)
FEATURES = """
features:
  - name: spend
    column: Amount
    basic: [sum, mean, min, max, count, std, count_distinct, median]
    rolling: [{window: 7, aggs: [sum]}, {window: [1, 3], aggs: [avg]}]
    ratio: [{numerator: 3, denominator: [3, 9], aggs: [sum]}]
    since: [{condition: Amount > 5, aggs: [count, days]}]
  - {name: visits, basic: [count]}
"""
HEAD = "input: source.sales\nid_col: Customer\nfeature_date_col: Day\n"


def seeded_sales(seed, count=60):
    pick = random.Random(seed).choice
    days = [START + timedelta(number) for number in range(16)]
    rows = [
        (
            pick(["a", "b", None]),
            pick("xy"),
            pick([*days, None]),
            pick(days[8:14:5]),
            pick([None, 0.1, 2.5, 7.0, -4.0]),
        )
        for _ in range(count)
    ]
    return [*rows, ("late", "x", days[15], days[8], 1.0)]


def features(aged):
    """Of rows as (days before the application date, amount)."""
    aged = [(age, amount) for age, amount in aged if age >= 0]

    def amounts(nearest=0, furthest=10**6):
        return [amount for age, amount in aged if nearest <= age <= furthest and amount is not None]

    def unless_few(function, values, least=1):
        return function(values) if len(values) >= least else None

    large = [age for age, amount in aged if (amount or 0) > 5]
    below = sum(amounts(3, 9))
    return {
        "spend_sum": sum(amounts()),
        "spend_mean": unless_few(statistics.mean, amounts()),
        "spend_min": unless_few(min, amounts()),
        "spend_max": unless_few(max, amounts()),
        "spend_count": len(amounts()),
        "spend_std": unless_few(statistics.stdev, amounts(), 2),
        "spend_count_distinct": len(set(amounts())),
        "spend_median": unless_few(statistics.median, amounts()),
        "spend_sum_7d": sum(amounts(0, 6)),
        "spend_avg_1_3": unless_few(statistics.mean, amounts(1, 3)),
        "spend_sum_3d_over_3_9": sum(amounts(0, 2)) / below if below else None,
        "spend_count_if": len(large),
        "spend_days_since": unless_few(min, large),
        "visits_count": len(aged),
    }


def distinct(keys):
    return sorted(set(keys), key=lambda key: [nulls_first(part) for part in key])


def by_application(sales):
    return close(
        {"Customer": customer, "Applied": str(applied)}
        | features(
            [((applied - r[2]).days, r[4]) for r in sales if (r[0], r[3]) == (customer, applied) and r[2]]
        )
        for customer, applied in distinct((row[0], row[3]) for row in sales)
    )


def by_own_date(sales):
    return close(
        {"Customer": customer, "Day": day and str(day)}
        | features([((day - r[2]).days, r[4]) for r in sales if r[0] == customer and r[2] and day])
        for customer, day in distinct((row[0], row[2]) for row in sales)
    )


@pytest.fixture
def sales(project):
    rows = seeded_sales(1)
    project.source("sales", COLUMNS, rows)
    return rows


def test_features_are_of_the_rows_up_to_each_application_date(project, sales, engine):
    project.node("aggregation.spend", f"{HEAD}application_date_col: Applied{FEATURES}")
    assert project.rows("aggregation.spend", "--engine", engine) == by_application(sales)


def test_rows_that_are_their_own_application_see_the_whole_history_of_their_id(project, sales, engine):
    project.node("aggregation.spend", f"{HEAD}application_date_col: Day{FEATURES}")
    assert project.rows("aggregation.spend", "--engine", engine) == by_own_date(sales)


@pytest.mark.parametrize(("column", "expected"), [("Applied", by_application), ("Day", by_own_date)])
def test_savant_gets_steps_that_give_the_same_features(project, sales, column, expected):
    project.node("aggregation.spend", f"{HEAD}application_date_col: {column}{FEATURES}")
    assert rows_through_savant(project, "aggregation.spend") == expected(sales)


@pytest.mark.parametrize("keys", ["", "application_date_col: Applied\n"])
def test_rows_after_the_application_date_change_nothing(project, sales, keys):
    project.node("aggregation.spend", f"{HEAD}{keys}group_by: [Shop]{FEATURES}")
    before = project.rows("aggregation.spend", "--as-of", "2025-03-10")
    later = [(customer, shop, "2025-03-15", "2025-03-14", 999) for customer in "az" for shop in "xz"]
    project.source("sales", COLUMNS, sales + later)
    assert len(before) > 3
    assert project.rows("aggregation.spend", "--as-of", "2025-03-10") == before


def test_a_later_hour_of_the_application_day_is_too_late(project):
    times = [(1, f"2025-03-01 {hour}:00:00", "2025-03-01 12:00:00") for hour in (11, 12, 13)]
    project.source("sales", {"Customer": "integer", "Day": "datetime", "Applied": "datetime"}, times)
    project.node(
        "aggregation.n", f"{HEAD}application_date_col: Applied\nfeatures: [{{name: n, basic: [count]}}]"
    )
    assert [row["n_count"] for row in project.rows("aggregation.n")] == [2]


def test_a_second_order_aggregation_reads_an_aggregation_and_gives_a_row_for_each_id(project, sales, engine):
    first = "features: [{name: spend, column: Amount, basic: [sum]}]"
    project.node("aggregation.spend", f"{HEAD}application_date_col: Applied\ngroup_by: [Shop]\n{first}")
    project.node(
        "second_order_aggregation.shops",
        """
        input: aggregation.spend
        id_col: Shop
        feature_date_col: Applied
        application_date_col: Applied
        features:
          - {name: customer, column: spend_sum, basic: [max], rolling: [{window: [1, 7], aggs: [avg]}]}
        """,
    )
    totals = {}
    for customer, shop, day, applied, amount in sales:
        if day and day <= applied:
            totals[shop, applied, customer] = totals.get((shop, applied, customer), 0) + (amount or 0)
    expected = close(
        {
            "Shop": shop,
            "customer_max": max(total for key, total in totals.items() if key[0] == shop),
            "customer_avg_1_7": statistics.mean(
                t for key, t in totals.items() if key[:2] == (shop, date(2025, 3, 9))
            ),
        }
        for shop in "xy"
    )
    assert project.rows("shops", "--engine", engine) == expected
    assert project("ls", "shops", "--format", "json").json["nodes"][0]["inputs"] == ["aggregation.spend"]
    if engine == "duckdb":
        assert rows_through_savant(project, "second_order_aggregation.shops") == expected


def test_a_second_order_aggregation_reads_nothing_past_the_day_of_the_run(project, sales):
    project.node("second_order_aggregation.spend", HEAD + FEATURES)
    today = date(2025, 3, 10)
    expected = close(
        {"Customer": customer}
        | features([((today - r[2]).days, r[4]) for r in sales if r[0] == customer and r[2]])
        for customer in (None, "a", "b")
    )
    assert project.rows("spend", "--as-of", today) == expected


@pytest.mark.parametrize("kind", ["aggregation", "second_order_aggregation"])
def test_a_draft_is_applied_and_is_then_no_change_in_diff(project, sales, kind):
    project("draft", kind, "fresh", "--input", "sales")
    project("apply", "--yes")
    assert project("diff", "--format", "json").json["changes"] == []
    assert project.rows(f"{kind}.fresh")


@pytest.mark.parametrize(
    ("feature", "code"),
    [
        ("{name: x, column: Amont, basic: [sum, max]}", "unknown-column"),
        ("{name: x, column: Shop, basic: [sum], rolling: [{window: 3, aggs: [sum]}]}", "aggregate-type"),
        ("{name: x, basic: [sum]}", "missing-key"),
        ("{name: x, column: Amount}", "missing-key"),
        ("{name: x, basic: [total]}", "invalid-value"),
        ("{name: x, basic: [count, count]}", "column-exists"),
        ("{name: x, rolling: [{window: [7, 1], aggs: [count]}]}", "invalid-value"),
        ("{name: x, rolling: [{window: [-1, 1], aggs: [count]}]}", "invalid-value"),
        ("{name: x, column: Day, ratio: [{numerator: 1, denominator: 2, aggs: [max]}]}", "aggregate-type"),
        ("{name: x, since: [{condition: Amont > 1, aggs: [count, days]}]}", "unknown-column"),
    ],
)
def test_a_mistake_is_reported_once_at_its_own_line(project, sales, feature, code):
    project.node("aggregation.spend", f"{HEAD}features:\n  - {feature}")
    assert mistakes(project) == [(code, "aggregation.spend", 7)]


def test_undated_rows_are_all_read_and_have_no_windows(project, sales):
    head = "input: source.sales\nid_col: Shop\nfeatures:\n  - name: n\n    basic: [count]\n"
    project.node("aggregation.n", head)
    assert project.rows("n") == [
        {"Shop": shop, "n_count": sum(row[1] == shop for row in sales)} for shop in "xy"
    ]
    project.node("aggregation.n", head + "    rolling: [{window: 3, aggs: [count]}]")
    assert mistakes(project) == [("missing-key", "aggregation.n", 6)]
