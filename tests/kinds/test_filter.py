import pytest

from tables import config_of, deliver, findings, seeded_source, values

COLUMNS = {"Code": "string", "Net": "number", "Due": "date", "At": "datetime", "Paid": "boolean"}
AS_OF = ("--as-of", "2025-03-15")


def keep(project, body, rows=(), kind="filter"):
    project.source("t", COLUMNS, rows)
    project.node(f"{kind}.kept", f"input: source.t\n{body}")
    deliver(project, f"{kind}.kept")


def where(condition):
    return f"where: |-\n  {condition}"


def rows_built(project):
    keys = ("name", "conditionalOperator", "dateOperator", "value", "date")
    rows = config_of(project, "Kept")["filter"]
    return [" ".join(row[key] for key in keys if row.get(key)) for row in rows]


def test_conditions_that_fit_are_built_as_wizard_rules(project):
    expected = {
        "net > 1.10": "Net > 1.10",
        "-5 <= Net": "Net >= -5",
        "Net < @most": "Net < 100",
        "Code <> 'o\\'k'": "Code != o'k",
        'CONTAINS(Code, "100%")': "Code LIKE_CONTAINS 100%",
        'Code NOT LIKE "5\\%%"': "Code NOT LIKE_START 5%",
        'Code LIKE "%x"': "Code LIKE_END x",
        "NOT IS_EMPTY(Code)": "Code NOT IS_EMPTY",
        "NOT_NULL(At)": "At IS NOT NULL",
        "Paid": "Paid IS TRUE",
        "Paid != true": "Paid IS FALSE",
        "Paid IS NOT TRUE": "Paid IS NOT TRUE",
        "Due >= @start": "Due IS_ON_OR_AFTER EXACT_DATE 2025-01-01",
        "Due = DATE(2025, 2, 3)": "Due IS EXACT_DATE 2025-02-03",
        "Due < TODAY() - INTERVAL 30 DAY": "Due IS_BEFORE _DAYS_AGO 30",
        "TO_DATE(At) <= TODAY() + INTERVAL 1 WEEK": "At IS_ON_OR_BEFORE THE_NEXT_WEEK",
        "At < TODAY()": "At IS_BEFORE TODAY",
        'TIME_PERIOD_OFFSET(Due, "MONTH") != -1': "Due IS_NOT_IN THE_LAST_MONTH",
    }
    project.write("savflow.yml", "name: Test\nparameters: {most: 100, start: 2025-01-01}\n")
    keep(project, where(" AND ".join(expected)))
    assert rows_built(project) == list(expected.values())
    assert not findings(project, "filter.kept", "warning")


@pytest.mark.parametrize(
    "condition",
    [
        'CONTAINS(Code, "x_y")',
        'Code LIKE "a%b%"',
        'Code = ""',
        'Code = "say \\"no\\""',
        'At <= MIDNIGHT(TO_DATE("2025-01-01"))',
        "Due < TODAY() - INTERVAL 2 WEEK",
        "Net > 1 AND (Paid OR Net < 0)",
        "Net > Net * 2",
    ],
)
def test_a_condition_that_rules_could_change_stays_a_formula(project, condition):
    keep(project, where(condition))
    assert config_of(project, "Kept")["mode"] == "expression"


@pytest.mark.parametrize(
    ("condition", "passes"),
    [
        (
            'Team != "a" AND Amount >= 0.2',
            lambda r: r["Team"] not in ("a", None) and (r["Amount"] or 0) >= 0.2,
        ),
        ('Name LIKE "%0\\%" OR IS_EMPTY(Name)', lambda r: r["Name"] in ("100%", "", None)),
        ('NOT CONTAINS(Name, "x_")', lambda r: r["Name"] not in ("x_y", None)),
        (
            'TIME_PERIOD_OFFSET(Day, "YEAR") = -1 OR Day = TODAY()',
            lambda r: r["Day"] in ("2024-12-31", AS_OF[1]),
        ),
    ],
)
def test_the_two_branches_add_up_to_the_input(project, engine, condition, passes):
    rows = seeded_source(project, "t", seed=8)
    project.node("filter.kept", f"input: transform.t\n{where(condition)}")
    options = ("--engine", engine, *AS_OF)
    assert project.rows("filter.kept", *options) == [row for row in rows if passes(row)]
    assert project.rows("filter.kept.false", *options) == [row for row in rows if not passes(row)]


def test_listed_codes_stay_text(project):
    codes = ["NO", "SE", "ON", "0123", "123", "83", "1.10", "1.1"]
    keep(
        project,
        "rules:\n  - {column: Code, in: [NO, ON, 0123, 1.10]}",
        [(code, 1, "", "", "") for code in codes],
    )
    assert [row[0] for row in values(project, "filter.kept")] == ["NO", "ON", "0123", "1.10"]
    assert rows_built(project) == ["Code = NO", "Code = ON", "Code = 0123", "Code = 1.10"]


def test_a_list_combines_with_other_rules(project):
    rules = "[{column: Net, in: [1, 2.5]}, {column: Code, not_in: [x]}, {column: At, op: '<=', value: today}]"
    rows = [
        ("a", 1, "", "2025-03-15 23:00:00", ""),
        ("b", 2.5, "", "2025-03-16 00:00:00", ""),
        ("x", 1, "", "2025-01-01 00:00:00", ""),
        ("c", 3, "", "2025-01-01 00:00:00", ""),
    ]
    keep(project, f"rules: {rules}", rows)
    assert [row[0] for row in values(project, "filter.kept", *AS_OF)] == ["a"]


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("{column: Cod, in: [a, b]}", "unknown-column"),
        ("{column: Net, in: [1, lots]}", "invalid-rule"),
        ("{column: Net, op: '>'}", "invalid-rule"),
        ("{column: Net, op: is_null, value: 1}", "invalid-rule"),
        ("{column: Net, op: contains, value: 1}", "invalid-rule"),
        ("{column: Net, op: in_period, value: 1}", "invalid-rule"),
        ("{column: Code, op: is_true}", "invalid-rule"),
        ("{column: Code, op: '=', value: 1, savant_type: number}", "invalid-rule"),
        ("{column: Due, op: '<', value: 2025-02-30}", "invalid-rule"),
        ("{column: Due, value: today}", "invalid-rule"),
    ],
)
def test_a_mistaken_rule_is_one_error_on_its_line(project, rule, code):
    keep(project, f"rules:\n  - {{column: Paid, op: is_true}}\n  - {rule}")
    assert findings(project, "filter.kept") == [(code, 6)]


@pytest.mark.parametrize("body", ["", "where: Paid\nrules: [{column: Paid, op: is_true}]", "where: Code > 5"])
def test_a_filter_needs_exactly_one_sound_condition(project, body):
    keep(project, body)
    assert len(findings(project, "filter.kept")) == 1


@pytest.mark.parametrize("rule", ["Due, op: '<', value: this month", "Code, op: contains, value: a_b"])
@pytest.mark.parametrize("other", ["op: not_null", "in: [1]"])
def test_a_rule_that_may_not_mean_what_it_says_is_a_warning(project, rule, other):
    keep(project, f"rules:\n  - {{column: Net, {other}}}\n  - {{column: {rule}}}")
    assert findings(project, "filter.kept", "warning") == [("doubtful-rule", 6)]
