import itertools

import pytest

from savflow.steps.filter.rule_dates import DATE_OPERATORS
from savflow.steps.filter.rules import DATE_TESTS
from step_files import assert_imports_and_builds_back, checked, imported, rule, savant_file
from tables import config_of


@pytest.mark.parametrize(
    ("settings", "written"),
    [
        ({"filter": [rule("Code", "=", "007"), rule("Net", "<", "7.50")]}, '"007" AND Net < 7.50'),
        ({"filter": [rule("Due", "IS_BEFORE", dateOperator="THIS_MONTH")]}, "this month"),
        ({"filter": [rule("Due", ">=", "2025-01-01")]}, "as_text"),
        ({"filter": [rule("Code", "LIKE_START", "a_", date="")]}, "starts_with"),
        ({"filter": [rule("Paid", "IS TRUE", "", word) for word in ("AND", "AND", "OR")]}, "joiner: or"),
        ({"mode": "expression", "filter": [], "rules": [{"expression": "`Net`>1"}]}, "mode: expression"),
    ],
)
def test_an_imported_step_is_readable_and_builds_the_same(project, settings, written):
    assert_imports_and_builds_back(project, "filter", settings, written)


def test_every_date_rule_comes_back_as_it_was(project):
    rows = []
    for name, test, operator in itertools.product(("Due", "At"), DATE_TESTS.values(), DATE_OPERATORS):
        day = {"date": "2025-01-31"} if operator == "EXACT_DATE" else {}
        rows.append(rule(name, test, "1" * operator.startswith("_"), dateOperator=operator, **day))
    assert rows
    config = savant_file(project, "filter", filter=rows)
    assert config_of(imported(project), "Tested") == config


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"filter": []}, "invalid-rule"),
        ({"filter": [rule("Net", "IS NULL", "5")]}, "invalid-rule"),
        ({"filter": [rule("Net", "<=", "5", dataType="string")]}, "invalid-rule"),
        ({"filter": [rule("Net", "IS_BEFORE", dateOperator="TODAY")]}, "invalid-rule"),
        ({"filter": [rule("Due", "IS", dateOperator="_DAYS_AGO")]}, "invalid-rule"),
        ({"filter": [rule("Due", "IS", dateOperator="LAST_MONTH")]}, "invalid-config"),
        ({"mode": "expression"}, "invalid-rule"),
    ],
)
def test_a_fault_in_a_savant_file_is_one_error_on_its_step(project, settings, code):
    savant_file(project, "filter", **settings)
    assert checked(project, "error") == [code]
