import pytest

from analytics import close, mistakes, rows_through_savant
from features import COLUMNS, FEATURES, HEAD, features, seeded_sales
from tables import nulls_first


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


def test_a_column_named_like_a_working_column_is_not_taken_for_it(project):
    columns = {"ID": "string", "Day": "date", "On": "date", "Days Back": "integer"}
    project.source("t", columns, [("a", "2025-01-01", "2025-01-04", 50)])
    dates = "feature_date_col: Day\napplication_date_col: On"
    feature = "{name: f, column: Days Back, since: [{condition: ID = 'a', aggs: [days, min]}]}"
    project.node("aggregation.x", f"input: source.t\nid_col: ID\n{dates}\nfeatures: [{feature}]")
    [row] = project.rows("aggregation.x")
    assert (row["f_days_since"], row["f_min_if"]) == (3, 50)
