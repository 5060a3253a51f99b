"""`cond`, and the filters made of conditions."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from typing import NotRequired, TypedDict

from savflow.builders.nodes import NodeDict, listing, meaning_of, node_of, one_of, refusal
from savflow.core.columns import BOOLEAN, DATE, DATETIME, NUMERIC, OPEN, SAVANT_TYPES, STRING, TEMPORAL
from savflow.core.diagnostics import Report
from savflow.formula import Expr, Formula, FormulaError, check, col, literal, parse
from savflow.steps.filter import Filter, PushdownFilter
from savflow.steps.filter.rule_dates import read_when
from savflow.steps.filter.rules import BARE_TESTS, NUMBER_PATTERN, TEXT_TESTS, FilterRule, rules_formula

_COMPARISONS = {"eq": "=", "neq": "!=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_TESTS = _COMPARISONS | {test: test for test in (*TEXT_TESTS, *BARE_TESTS)}


class Condition(TypedDict):
    field: str
    op: str
    value: NotRequired[object]
    dtype: NotRequired[str]


def cond(field: str, op: str, value: object = None, dtype: str = "number") -> Condition:
    """One test of a column, for a filter, `op_case` or `op_count_if`. `dtype` is the column's type."""
    condition = Condition(field=field, op=op, value=value, dtype=dtype)
    _rule(condition)
    return condition


def filter_node(
    name: str,
    conditions: Sequence[Condition],
    joiner: str = "and",
    false_path: bool = False,
    mode: str = "wizard",
    description: str = "",
) -> NodeDict:
    """Keeps the rows that meet the conditions. With `false_path`, `filter_outlet` gives the others."""
    rules = _rules(conditions, joiner)
    # Savant's date rules know only whole days.
    if one_of("mode", mode, Filter.modes) == "expression" or any(rule.as_text for rule in rules):
        step = Filter(_formula(rules), expression=True, joiner=joiner)
    else:
        step = Filter(rules=rules, joiner=joiner)
    return node_of(name, step, description, {"useFalsePath": bool(false_path)})


def pdfilter_node(
    name: str,
    conditions: Sequence[Condition],
    joiner: str = "and",
    false_path: bool = False,
    mode: str = "wizard",
    description: str = "",
) -> NodeDict:
    """A filter that the source's database computes. It has only rules, so either `mode` builds those."""
    one_of("mode", mode, Filter.modes)
    step = PushdownFilter(rules=_rules(conditions, joiner), joiner=joiner)
    return node_of(name, step, description, {"useFalsePath": bool(false_path)})


def filter_expression(
    name: str, expression: str, false_path: bool = False, description: str = ""
) -> NodeDict:
    """Keeps the rows for which a formula is true."""
    if not isinstance(expression, str) or not expression.strip():
        raise refusal(f"the filter `{name}` needs a formula", "for a list of `cond`s, use `filter_node`")
    step = Filter(expression, expression=True)
    return node_of(name, step, description, {"useFalsePath": bool(false_path)})


def condition_formula(condition: Condition | str) -> Expr:
    if not isinstance(condition, str):
        return _formula([_rule(condition)]).tree
    try:
        return parse(condition)
    except FormulaError as error:
        raise refusal(f"in {condition!r}, {error.message}", error.help or "correct the formula") from None


def column_in_formula(name: str) -> Expr:
    if "`" in name:
        message = f"a formula cannot name the column {name!r}, which contains a backtick"
        raise refusal(message, "give the plain name; if the backtick is part of it, rename it in the adapter")
    return col(name)


def _formula(rules: Sequence[FilterRule]) -> Formula:
    for rule in rules:
        column_in_formula(rule.column)
    # Checking converts the formula to Savant's syntax, as needed if the config is put into an export.
    return check(rules_formula(rules), OPEN, Report(), condition=True)


def _rules(conditions: Sequence[Condition], joiner: str) -> tuple[FilterRule, ...]:
    joiner = one_of("joiner", joiner, ("and", "or"))
    rules = tuple(_rule(each)._replace(joiner=joiner) for each in listing("conditions", conditions))
    if not rules:
        raise refusal("a filter needs a condition", "make one with `cond`")
    return rules


def _rule(condition: Condition) -> FilterRule:
    if not isinstance(condition, dict) or not {"field", "op"} <= condition.keys():
        help = "make it with `cond`; a formula goes to `filter_expression`"
        raise refusal(f"{condition!r} is not a condition", help)
    column, value = condition["field"], condition.get("value")
    op = meaning_of("op", condition["op"], _TESTS)
    data_type = one_of("dtype", condition.get("dtype", "number"), SAVANT_TYPES)
    if op in BARE_TESTS:
        if op.endswith("_null"):
            return FilterRule(column, op, type=data_type)
        return FilterRule(column, op, type=STRING if op.endswith("_empty") else BOOLEAN)
    if value is None:
        help = "to test for a missing value, use `is_null` or `not_null`"
        raise refusal(f"the test `{condition['op']}` of `{column}` needs a value", help)

    text = literal(value) if isinstance(value, int | float) else str(value)
    if op in TEXT_TESTS:
        return FilterRule(column, op, text, STRING)
    if isinstance(value, bool):
        data_type = BOOLEAN
    elif isinstance(value, date) and data_type not in TEMPORAL:
        data_type = DATETIME if isinstance(value, datetime) else DATE
    if data_type in NUMERIC and not re.fullmatch(NUMBER_PATTERN, text := text.strip()):
        help = 'to compare text, add dtype="string"; for a date, dtype="date"'
        raise refusal(f"`{column}` is compared as a number, and {value!r} is not one", help)
    return FilterRule(column, op, text, data_type, as_text=data_type in TEMPORAL and not read_when(text))
