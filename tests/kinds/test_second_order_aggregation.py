import statistics
from datetime import date

import pytest

from analytics import close, rows_through_savant
from features import COLUMNS, FEATURES, HEAD, features, seeded_sales


@pytest.fixture
def sales(project):
    rows = seeded_sales(1)
    project.source("sales", COLUMNS, rows)
    return rows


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
