"""What every step whose columns depend on the data has in common, shown on the json kind."""

import pytest


@pytest.fixture
def events(project):
    project.source("events", {"Body": "string"}, [['{"id": 1, "qty": 2}'], ['{"id": 2, "qty": 2.5}']])
    project.node("sample.top", "input: json.fields\nrows: 1\nsort: [qty: desc]")
    return project


def declare(project, columns=None):
    declared = "" if columns is None else f"columns: {columns}"
    project.node("json.fields", f"input: source.events\ncolumn: Body\n{declared}")


def test_an_open_schema_is_one_warning_on_its_own_node(events, engine):
    declare(events)
    [warning] = [found for found in events.diagnostics() if found["code"] == "open-schema"]
    assert (warning["node"], warning["severity"]) == ("json.fields", "warning")
    assert "`columns`" in warning["help"]
    assert events.rows("top", "--engine", engine) == [{"id": 2, "qty": 2.5}]


def test_declared_columns_are_checked_downstream(events):
    declare(events, "{id: integer}")
    assert events.codes() == ["unknown-column"]
    assert "open-schema" not in events.codes("warning")


def test_a_run_fails_when_a_declared_column_is_not_delivered(events):
    declare(events, "{qty: number, price: number}")
    assert "declares `price`, which the data does not deliver" in events("inspect", "top", code=1).text


def test_a_column_that_was_not_declared_flows_on_with_a_warning(events):
    declare(events, "{qty: number}")
    result = events("inspect", "top", "--format", "json")
    assert result.json["rows"] == [{"id": 2, "qty": 2.5}]
    assert "also delivers `id`" in result.text


def test_a_fraction_is_not_cut_to_fit_its_declared_type(events, engine):
    declare(events, "{id: integer, qty: integer}")
    assert "holds `2.5`" in events("inspect", "top", "--engine", engine, code=1).text


def test_a_type_that_savant_would_not_deliver_is_reported(events):
    declare(events, "{id: string, qty: number}")
    assert "Savant would deliver it as integer" in events("inspect", "top").text
