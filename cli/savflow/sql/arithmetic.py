"""SQL's arithmetic on numbers, dates and intervals."""

import re

from savflow.core.columns import DATE, DATETIME, INTEGER, NUMBER, NUMERIC, TEMPORAL
from savflow.formula import fn, lit
from savflow.formula.parser import INTERVAL_UNITS
from savflow.formula.tree import Arithmetic, Expr, Interval
from savflow.relational.values import CannotLower, Value, call, constant, null
from savflow.sql.conversions import as_sql, cast, day_of, from_units, scale_of, toward_zero, units
from savflow.sql.sandbox import evaluate

OPERATORS = ("+", "-", "*", "/", "//", "%")


def interval(count: Value, unit: str) -> Value:
    """It is never printed: adding it to a date takes it apart again."""
    if unit not in INTERVAL_UNITS or count.type != INTEGER:
        raise CannotLower("this interval")
    return Value(Interval(count, unit), "interval")


def _count_and_unit(span: Value) -> tuple[Value, str]:
    if not isinstance(span.expr, Interval):
        raise CannotLower("this interval")
    return span.parts[0], span.expr.unit


def interval_in(text: str) -> Value:
    match = re.fullmatch(r"\s*(-?\d{1,6})\s*([a-z]+?)s?\s*", text.lower())
    if match is None:
        raise CannotLower("this interval")
    return interval(constant(int(match[1])), match[2])


def negative(value: Value) -> Value:
    if value.type == "interval":
        count, unit = _count_and_unit(value)
        return interval(negative(count), unit)
    if value.type not in NUMERIC:
        raise CannotLower()
    if value.is_constant:
        return value if value.always_null else constant(-value.data)
    return Value(-value, value.type, value.scale)


def arithmetic(op: str, left: Value, right: Value) -> Value:
    if left.type not in TEMPORAL and right.type in TEMPORAL and op == "+":
        left, right = right, left
    if left.type in TEMPORAL and op in ("+", "-"):
        return _on_dates(op, left, right)
    if op == "*" and {left.type, right.type} == {"interval", "integer"}:
        span, times = (left, right) if left.type == "interval" else (right, left)
        count, unit = _count_and_unit(span)
        return interval(arithmetic("*", count, times), unit)
    if left.type == "null" or isinstance(left.data, str):
        left = cast(left, right.type)
    elif right.type == "null" or isinstance(right.data, str):
        right = cast(right, left.type)
    if left.type not in NUMERIC or right.type not in NUMERIC:
        raise CannotLower()
    whole = left.type == right.type == INTEGER and op != "/"
    if left.always_null or right.always_null or (op in ("/", "//", "%") and right.data == 0):
        return null(INTEGER if whole else NUMBER)
    if left.is_constant and right.is_constant:
        return constant(evaluate(f"{as_sql(left)} {op} {as_sql(right)}"))
    if op in ("/", "//"):
        quotient = Value(left / right, NUMBER)
        return toward_zero(quotient) if whole else quotient
    first, second = scale_of(left), scale_of(right)
    if whole or first is None or second is None:
        return Value(_applied(op, left, right), INTEGER if whole else NUMBER)
    # DuckDB's decimals are exact, so 3 * 0.1 must equal 0.3.
    if op == "*":
        factor = units(left, first) if right.is_constant else cast(units(left, first), NUMBER)
        return from_units(Value(factor * units(right, second), NUMBER), first + second)
    scale = max(first, second)
    return from_units(Value(_applied(op, units(left, scale), units(right, scale)), NUMBER), scale)


def _applied(op: str, left: Value, right: Value) -> Expr:
    return fn.mod(left, right) if op == "%" else Arithmetic((left, right), (op,))


def _on_dates(op: str, moment: Value, other: Value) -> Value:
    if other.type == "interval":
        count, unit = _count_and_unit(other if op == "+" else negative(other))
        day = day_of(moment) if unit != "hour" else None
        return cast(moved(day or cast(moment, DATETIME), count, unit), DATETIME)
    if moment.type == DATE and other.type == INTEGER:
        return moved(moment, other if op == "+" else negative(other), "day")
    if moment.type == other.type == DATE and op == "-":
        return days_between(other, moment)
    raise CannotLower("an interval as a value" if other.type in TEMPORAL else "")


def moved(moment: Value, count: Value, unit: str) -> Value:
    if moment.always_null or count.always_null:
        return null(moment.type)
    if moment.is_constant and count.is_constant:
        return cast(constant(evaluate(f"{as_sql(moment)} + INTERVAL ({count.data}) {unit}")), moment.type)
    if count.is_constant:
        span = Interval(lit(abs(count.data)), unit)
        return Value(moment - span if count.data < 0 else moment + span, moment.type)
    if unit == "hour":
        raise CannotLower("a computed number of hours")
    return call("DATE_ADD", moment.type, moment, count, unit)


def days_between(start: Value, end: Value) -> Value:
    return call("DATE_DIFF", INTEGER, cast(end, DATE), cast(start, DATE), "day")
