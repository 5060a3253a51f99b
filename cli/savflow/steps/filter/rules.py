"""A filter's wizard rules: each tests one column, and means a short formula."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from savflow.core.columns import (
    BOOLEAN,
    DATE,
    DATETIME,
    NUMBER,
    NUMERIC,
    STRING,
    TEMPORAL,
    UNKNOWN,
    DataType,
    Schema,
    common_type,
    field_id,
)
from savflow.core.diagnostics import KeyPath, Report
from savflow.core.parameters import read_parameter
from savflow.formula import Expr, fn, lit
from savflow.formula.parser import parse_shared
from savflow.formula.printer import literal, plain_name
from savflow.formula.tree import Comparison, Is, Logic
from savflow.steps.base import StepConfig
from savflow.steps.filter.rule_dates import DATE_OPERATORS, EXACT, When, read_when
from savflow.steps.support.aggregates import label_from_config
from savflow.steps.support.config import Config

# Our word for each test, with Savant's.
DATE_TESTS = {
    "=": "IS",
    "!=": "IS_NOT",
    "<": "IS_BEFORE",
    ">": "IS_AFTER",
    "<=": "IS_ON_OR_BEFORE",
    ">=": "IS_ON_OR_AFTER",
    "in_period": "IS_IN",
    "not_in_period": "IS_NOT_IN",
}
TEXT_TESTS = {
    "contains": "LIKE_CONTAINS",
    "starts_with": "LIKE_START",
    "ends_with": "LIKE_END",
    "not_contains": "NOT LIKE_CONTAINS",
    "not_starts_with": "NOT LIKE_START",
    "not_ends_with": "NOT LIKE_END",
}
BARE_TESTS = {
    "is_empty": "IS_EMPTY",
    "not_empty": "NOT IS_EMPTY",
    "is_null": "IS NULL",
    "not_null": "IS NOT NULL",
    "is_true": "IS TRUE",
    "not_true": "IS NOT TRUE",
    "is_false": "IS FALSE",
    "not_false": "IS NOT FALSE",
}
PERIOD_TESTS = {"in_period": "=", "not_in_period": "!="}
_PLAIN_TESTS = {op: op for op in DATE_TESTS if op not in PERIOD_TESTS} | TEXT_TESTS | BARE_TESTS
_BY_SAVANT_NAME = {name: op for tests in (_PLAIN_TESTS, DATE_TESTS) for op, name in tests.items()}
NUMBER_PATTERN = r"-?([0-9]+\.?[0-9]*|\.[0-9]+)"


class FilterRule(NamedTuple):
    """`FilterRule("Net", ">", "100")`. The value is always text; a date is in words, such as `last month`."""

    column: str
    op: str
    value: str = ""
    type: DataType = UNKNOWN  # what Savant compares as; by default, the column's
    joiner: str = "and"  # to the rules before it
    as_text: bool = False  # compares a date without a date operator, as Savant's builder does

    @property
    def when(self) -> When | None:
        is_dated = self.type in TEMPORAL and self.op in DATE_TESTS and not self.as_text
        return read_when(self.value) if is_dated else None


def usual_type(rule: FilterRule, column_type: DataType) -> DataType:
    if column_type != UNKNOWN:
        return column_type
    if rule.op in PERIOD_TESTS:
        return DATE
    if rule.op.endswith(("_true", "_false")):
        return BOOLEAN
    return NUMBER if rule.op in DATE_TESTS and read_parameter(rule.value).type in NUMERIC else STRING


def check_rule(rule: FilterRule, schema: Schema, report: Report, place: KeyPath) -> FilterRule:
    with report.within(*place):
        name, actual = report.column(schema, rule.column)
    # A label decides how a value is written, and integers are written like numbers.
    without_effect = rule.op in BARE_TESTS or (rule.type in NUMERIC and actual in NUMERIC)
    if rule.type == UNKNOWN or (without_effect and actual != UNKNOWN):
        rule = rule._replace(type=usual_type(rule, actual))
    rule = rule._replace(column=name, value=rule.when.words if rule.when else rule.value)
    if mistake := _mistake(rule, actual):
        report.error("invalid-rule", f"the rule on `{name}` {mistake[0]}", place, mistake[1], subject=name)
    elif doubt := _doubt(rule):
        report.warning("doubtful-rule", f"the rule on `{name}` {doubt[0]}", place, doubt[1], subject=name)
    return rule


def _mistake(rule: FilterRule, actual: DataType) -> tuple[str, str] | None:
    wanted: Sequence[DataType] = ()
    if rule.op in TEXT_TESTS:
        wanted = (STRING,)
    elif rule.op in PERIOD_TESTS:
        wanted = TEMPORAL
    elif rule.op.endswith(("_true", "_false")):
        wanted = (BOOLEAN,)
    if rule.op in BARE_TESTS and rule.value:
        return f"has a value, which `{rule.op}` does not take, so Savant would skip it", "remove the value"
    if rule.op not in BARE_TESTS and not rule.value:
        return "has no value, so Savant would skip it", "give it one, or test with `is_empty`"
    if common_type(rule.type, actual) is None:
        return (
            f"compares as {rule.type}, but the column is of type {actual}",
            "correct the rule, or retype the column",
        )
    if wanted and rule.type not in wanted:
        return (
            f"uses `{rule.op}`, which needs the type {wanted[0]}, not {rule.type}",
            "retype the column first",
        )
    if rule.op in BARE_TESTS:
        return None
    if rule.type in NUMERIC and not re.fullmatch(NUMBER_PATTERN, rule.value.strip()):
        return (
            f"needs a number, not `{rule.value}`",
            "write it like 1250.5; for a parameter or a column, use `where`",
        )
    if rule.type == BOOLEAN and rule.value.lower() not in ("true", "false"):
        return f"needs true or false, not `{rule.value}`", "test with `is_true` or `is_false`"
    if rule.type in TEMPORAL and not (read_when(rule.value[:10]) if rule.as_text else rule.when):
        return (
            f"needs a date, not `{rule.value}`",
            "write it like 2025-07-31, today, last month or 14 days ago",
        )
    return None


def _doubt(rule: FilterRule) -> tuple[str, str] | None:
    use_formula = "write the test as a formula, in `where`"
    if rule.as_text:
        return "has no date operator, and may compare as text", "make it a date rule, without `as_text`"
    if rule.op in PERIOD_TESTS and rule.when and rule.when.operator == EXACT:
        return "tests a period, but names a single day", "test with `=` or `!=`"
    if rule.op not in PERIOD_TESTS and rule.when and rule.when.operator.startswith("THIS_"):
        return f"compares with `{rule.value}`, which here means today", "test a whole period with `in_period`"
    if rule.type == BOOLEAN and rule.value:
        return "compares true or false as text", "test with `is_true` or `is_false`"
    if rule.op in TEXT_TESTS and "_" in rule.value:
        return "holds `_`, which Savant may take for any one character", use_formula
    if '"' in rule.value or "\\" in rule.value:
        return "holds a quote or a backslash, which Savant may misread", use_formula
    return None


def rule_formula(rule: FilterRule) -> Expr:
    """What a checked rule means."""
    column, op = plain_name(rule.column), rule.op
    if op in ("is_empty", "not_empty"):
        return fn.is_empty(column) if op == "is_empty" else ~fn.is_empty(column)
    if op in BARE_TESTS:
        return Is(column, BARE_TESTS[op])
    if op in TEXT_TESTS:
        return _text_formula(column, op, rule.value)
    sign = PERIOD_TESTS.get(op, op)
    if when := rule.when:
        if op in PERIOD_TESTS and when.operator != EXACT:
            return Comparison(sign, fn.time_period_offset(column, when.period.upper()), lit(when.offset))
        return Comparison(sign, fn.to_date(column) if rule.type == DATETIME else column, when.formula)
    value = lit(rule.value)
    if rule.type in (*NUMERIC, BOOLEAN):
        text = rule.value.strip().lower()
        value = parse_shared(text) if re.fullmatch(f"{NUMBER_PATTERN}|true|false", text) else value
    return Comparison(sign, column, fn.to_datetime(value) if rule.type in TEMPORAL else value)


def _text_formula(column: Expr, op: str, value: str) -> Expr:
    negated = op.startswith("not_")
    if op.endswith("contains") and "_" not in value:
        return ~fn.contains(column, value) if negated else fn.contains(column, value)
    escaped = value.replace("\\", "\\\\").replace("%", "\\%")
    pattern = "%" * (not op.endswith("starts_with")) + escaped + "%" * (not op.endswith("ends_with"))
    return Comparison("NOT LIKE" if negated else "LIKE", column, lit(pattern))


def rules_formula(rules: Sequence[FilterRule], tests: Sequence[Expr] = (), gap: str = " ") -> Expr:
    """The rules' formulas, or else `tests`, joined by the rules' connectors, each after a `gap`."""
    if len(rules) == 1:
        return tests[0] if tests else rule_formula(rules[0])

    def joined(operator: str, terms: Sequence[Expr]) -> Expr:
        connectors = [f"{gap}{operator} "] * (len(terms) - 1)
        return Logic(operator, tuple(terms)).spelled("", *connectors, "") if connectors else terms[0]

    alternatives: list[list[Expr]] = []
    for rule, test in zip(rules, tests or map(rule_formula, rules), strict=True):
        if rule.joiner == "or" or not alternatives:
            alternatives.append([])
        alternatives[-1].append(test)
    return joined("OR", [joined("AND", terms) for terms in alternatives])


def rule_config(rule: FilterRule, first: bool) -> StepConfig:
    when = rule.when
    config = {
        "id": field_id(rule.column),
        "name": rule.column,
        "value": rule.value,
        "dataType": rule.type.in_savant,
        "logicalOperator": "AND" if first else rule.joiner.upper(),
        "conditionalOperator": (DATE_TESTS if when or rule.op in PERIOD_TESTS else _PLAIN_TESTS)[rule.op],
    }
    if when is None:
        return config | {"date": ""} if rule.op in TEXT_TESTS else config
    if when.operator == EXACT:
        return config | {"value": "", "dateOperator": EXACT, "date": when.value}
    return config | {"value": when.value, "dateOperator": when.operator}


def rule_from_config(config: Config) -> FilterRule:
    name = config.choice("conditionalOperator", _BY_SAVANT_NAME)
    op, value = _BY_SAVANT_NAME[name], config.values.get("value")
    value = literal(value) if isinstance(value, int | float) else config.text("value", "")
    label = label_from_config(config) or UNKNOWN
    if name in DATE_TESTS.values():
        label = label if label in TEMPORAL else DATE
        value = _date_from_config(config, value)
    joiner = (
        config.choice("logicalOperator", ("AND", "OR"), "AND")
        if config.values.get("logicalOperator")
        else "AND"
    )
    as_text = label in TEMPORAL and name in DATE_TESTS
    return FilterRule(config.text("name"), op, value, label, joiner.lower(), as_text)


def _date_from_config(config: Config, value: str) -> str:
    operator = config.choice("dateOperator", DATE_OPERATORS)
    takes_count = operator.startswith("_")
    if config.values.get("dateOperator") != operator:
        return "today"
    if value and not takes_count:
        config.refuse("value", f"must be empty with `{operator}`, or Savant skips the rule")
    if operator == EXACT:
        value = config.text("date", "").partition("T")[0]
    return When(operator, value=value).words if value or not takes_count else ""
