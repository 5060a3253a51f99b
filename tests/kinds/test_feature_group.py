import pytest

from analytics import mistakes, rows_through_savant
from runs import OUTPUTS, lines

COLUMNS = {"Spend": "number", "Note": "string", "Seen": "date", "Customer": "string"}
CLEAN = [(1.5, "x", "2025-01-01", "a"), (2, "y", "2025-02-01", "a"), (None, "z", "2025-01-01", "b")]
GROUP = "input: source.rows\nentity: {name: customer, join_keys: [Customer]}\n"
TIMED = f"{GROUP}event_time_col: Seen\nfeatures: {{Spend: number}}"


def test_it_holds_the_keys_the_event_time_and_the_features(project):
    project.source("rows", COLUMNS, CLEAN)
    project.node("feature_group.customers", TIMED)
    expected = [{"Customer": customer, "Seen": seen, "Spend": spend} for spend, _, seen, customer in CLEAN]
    assert [list(row.items()) for row in project.rows("customers")] == [list(row.items()) for row in expected]
    assert rows_through_savant(project, "feature_group.customers") == expected
    assert "1 of 1 check passed" in project("run").text
    assert "`feature_group.customers`" in project("build").text


def test_a_repeated_or_blank_key_fails_the_run_and_only_the_violations_are_written(project, engine):
    faulty = [(3, "again", "2025-01-01", "b"), (4, "whose", "2025-01-01", None), (5, "when", None, "c")]
    project.source("rows", COLUMNS, CLEAN + faulty)
    project.node("feature_group.customers", TIMED)
    project.node("destination.report", "input: feature_group.customers")
    project.node("destination.faults", "input: feature_group.customers.violations")
    assert "4 violations" in project("run", "--engine", engine, code=1).text
    assert not (project.root / OUTPUTS / "report.csv").exists()
    assert [line.rpartition(",")[2] for line in lines(project, "faults.csv")] == ["", "3", "4", "5"]


def test_without_an_event_time_each_entity_has_one_row(project):
    project.source("rows", COLUMNS, CLEAN)
    project.node("feature_group.customers", GROUP)
    assert [row["Note"] for row in project.rows("customers.violations")] == ["x", "y"]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("event_time_col: Note", "type-mismatch"),
        ("features: [Spent]", "unknown-column"),
        ("features: {Spend: {dtype: string}}", "type-mismatch"),
        ("tests: [unique]", "unknown-key"),
    ],
)
def test_a_mistake_is_reported_once_at_its_own_line(project, line, code):
    project.source("rows", COLUMNS)
    project.node("feature_group.customers", GROUP + line)
    project.node("destination.faults", "input: feature_group.customers.violations")
    assert mistakes(project) == [(code, "feature_group.customers", 5)]


def test_a_feature_declared_as_a_number_may_be_a_decimal(project):
    project.source("rows", COLUMNS | {"Spend": "decimal(2)"}, CLEAN)
    project.node("feature_group.customers", TIMED)
    assert project.diagnostics() == []
