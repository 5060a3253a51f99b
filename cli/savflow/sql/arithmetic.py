"""SQL's arithmetic on numbers, dates and intervals."""

from __future__ import annotations

import re

from savflow.core.columns import NUMERIC, TEMPORAL
from savflow.formula.parser import INTERVAL_UNITS
from savflow.relational.values import CannotLower, Value, call, constant, form, null
from savflow.sql.conversions import as_sql, cast, day_of, from_units, scale_of, toward_zero, units
from savflow.sql.sandbox import evaluate

OPERATORS = ("+", "-", "*", "/", "//", "%")


def interval(count: Value, unit: str) -> Value:
    """It is never printed: adding it to a date takes it apart again."""
    if unit not in INTERVAL_UNITS or count.type != "integer":
        raise CannotLower("this interval")
    return Value(unit, "interval", (count,))


def interval_in(text: str) -> Value:
    match = re.fullmatch(r"\s*(-?\d{1,6})\s*([a-z]+?)s?\s*", text.lower())
    if match is None:
        raise CannotLower("this interval")
    return interval(constant(int(match[1])), match[2])


def negative(value: Value) -> Value:
    if value.type == "interval":
        return interval(negative(value.parts[0]), value.form)
    if value.type not in NUMERIC:
        raise CannotLower()
    if value.is_constant:
        return value if value.is_null else constant(-value.data)
    return form("-{0}", value.type, value)._replace(scale=value.scale)


def arithmetic(op: str, left: Value, right: Value) -> Value:
    if left.type not in TEMPORAL and right.type in TEMPORAL and op == "+":
        left, right = right, left
    if left.type in TEMPORAL and op in ("+", "-"):
        return _on_dates(op, left, right)
    if op == "*" and {left.type, right.type} == {"interval", "integer"}:
        span, times = (left, right) if left.type == "interval" else (right, left)
        return interval(arithmetic("*", span.parts[0], times), span.form)
    if left.type == "null" or isinstance(left.data, str):
        left = cast(left, right.type)
    elif right.type == "null" or isinstance(right.data, str):
        right = cast(right, left.type)
    if left.type not in NUMERIC or right.type not in NUMERIC:
        raise CannotLower()
    whole = left.type == right.type == "integer" and op != "/"
    if left.is_null or right.is_null or (op in ("/", "//", "%") and right.data == 0):
        return null("integer" if whole else "number")
    if left.is_constant and right.is_constant:
        return constant(evaluate(f"{as_sql(left)} {op} {as_sql(right)}"))
    if op in ("/", "//"):
        quotient = form("{0} / {1}", "number", left, right)
        return toward_zero(quotient) if whole else quotient
    text = "MOD({0}, {1})" if op == "%" else f"{{0}} {op} {{1}}"
    first, second = scale_of(left), scale_of(right)
    if whole or first is None or second is None:
        return form(text, "integer" if whole else "number", left, right)
    # DuckDB's decimals are exact, so 3 * 0.1 must equal 0.3.
    if op == "*":
        factor = units(left, first) if right.is_constant else cast(units(left, first), "number")
        return from_units(form(text, "number", factor, units(right, second)), first + second)
    scale = max(first, second)
    return from_units(form(text, "number", units(left, scale), units(right, scale)), scale)


def _on_dates(op: str, moment: Value, other: Value) -> Value:
    if other.type == "interval":
        count = other.parts[0] if op == "+" else negative(other.parts[0])
        day = day_of(moment) if other.form != "hour" else None
        return cast(moved(day or cast(moment, "datetime"), count, other.form), "datetime")
    if moment.type == "date" and other.type == "integer":
        return moved(moment, other if op == "+" else negative(other), "day")
    if moment.type == other.type == "date" and op == "-":
        return days_between(other, moment)
    raise CannotLower("an interval as a value" if other.type in TEMPORAL else "")


def moved(moment: Value, count: Value, unit: str) -> Value:
    if moment.is_null or count.is_null:
        return null(moment.type)
    if moment.is_constant and count.is_constant:
        return cast(constant(evaluate(f"{as_sql(moment)} + INTERVAL ({count.data}) {unit}")), moment.type)
    if count.is_constant:
        sign = "-" if count.data < 0 else "+"
        return form(f"{{0}} {sign} INTERVAL {abs(count.data)} {unit.upper()}", moment.type, moment)
    if unit == "hour":
        raise CannotLower("a computed number of hours")
    return call("DATE_ADD", moment.type, moment, count, unit)


def days_between(start: Value, end: Value) -> Value:
    return call("DATE_DIFF", "integer", cast(end, "date"), cast(start, "date"), "day")
