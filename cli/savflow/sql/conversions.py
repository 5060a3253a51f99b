"""DuckDB's casts, written and implied, and its exact decimals."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal

from savflow.core.columns import NUMERIC, TEMPORAL
from savflow.core.dialect import duckdb_text
from savflow.relational.values import CannotLower, SqlType, Value, call, constant, form, null, only_if, test
from savflow.sql.sandbox import SQL_TYPES, evaluate

_AS_NUMBER, _AS_DATETIME = "TO_NUMBER({0})", "TO_DATETIME({0})"
_FROM_UNITS = "({0}) / {1}"
_MOST_SCALE = 12


def as_sql(value: Value) -> str:
    """A constant, for DuckDB to compute with."""
    if isinstance(value.data, str):
        return duckdb_text(value.data)
    if isinstance(value.data, Decimal):
        return f"({value.data:f}{'' if value.scale else '.'})"
    if isinstance(value.data, int):
        return f"({value.data})"
    return f"CAST('{value.data}' AS {_sql_type(value.type)})"


def _sql_type(type_: SqlType) -> str:
    if type_ == "null" or type_ == "interval" or type_ not in SQL_TYPES:
        raise CannotLower()
    return SQL_TYPES[type_]


def cast(value: Value, to: SqlType) -> Value:
    """`CAST(value AS to)`, where `number` is a DOUBLE."""
    if value.type == "null" or value.is_null:
        return null(to)
    if value.type == to and value.scale is None:
        return value
    if value.is_constant and "interval" not in (value.type, to):
        if to == "number" and value.type in NUMERIC:
            return constant(float(value.data))
        return constant(evaluate(f"CAST({as_sql(value)} AS {_sql_type(to)})"))
    match value.type, to:
        case "number", "number":
            return value._replace(scale=None)
        case "integer" | "string", "number":
            return form(_AS_NUMBER, to, value)
        case "number", "integer":
            return nearest(value) if value.scale is not None else _nearest_even(value)
        case "string", "integer":
            fraction = test('REGEX_MATCH({0}, "^.*[.eE].*$")', value)
            rounded = nearest(cast(value, "number"))
            # With the cast outermost, a run warns of any text that it cannot read.
            return form("TO_INTEGER(IF({0}, COALESCE(TO_TEXT({1}), {2}), {2}))", to, fraction, rounded, value)
        case "boolean", "integer" | "number" | "string":
            yes, no = cast(constant(True), to), cast(constant(False), to)
            return only_if(test("{0} IS NOT NULL", value), call("IF", to, value, yes, no))
        case "integer" | "number", "boolean":
            return test("{0} != 0", value)
        case "string", "boolean":
            return call("TO_BOOLEAN", to, value)
        case "integer" | "date" | "datetime", "string":
            return call("TO_TEXT", to, value)
        case "string", "date" | "datetime":
            dashed = form('REGEX_REPLACE({0}, "/", "-")', "string", value)
            return call("TO_DATE" if to == "date" else "TO_DATETIME", to, dashed)
        case "date", "datetime":
            return form(_AS_DATETIME, to, value)
        case "datetime", "date":
            return day_of(value) or call("TO_DATE", to, value)
    raise CannotLower(f"a cast from {value.type} to {to}")


def day_of(value: Value) -> Value | None:
    """The date that a value stands for, if it is known to be at midnight."""
    if value.type == "date":
        return value
    if value.form == _AS_DATETIME and value.parts[0].type == "date":
        return value.parts[0]
    if isinstance(value.data, datetime) and value.data.time() == time():
        return constant(date.fromordinal(value.data.toordinal()))
    return None


def nearest(value: Value) -> Value:
    """Halves go away from zero."""
    return form("IF({0} < 0, -1, 1) * FLOOR(ABS({0}) + 0.5)", "integer", value)


def toward_zero(value: Value) -> Value:
    return form("IF({0} < 0, -1, 1) * FLOOR(ABS({0}))", "integer", value)


def _nearest_even(value: Value) -> Value:
    text = "IF(FLOOR({0} + 0.5) = CEILING({0} - 0.5), FLOOR({0} + 0.5), 2 * FLOOR({0} / 2 + 0.5))"
    return form(text, "integer", value)


def scale_of(value: Value) -> int | None:
    """The digits after the point of an exact number; None for a float."""
    return 0 if value.type == "integer" else value.scale


def units(value: Value, scale: int) -> Value:
    """An exact number counted in its last digit at `scale`. Floats hold such whole numbers exactly."""
    own = scale_of(value) or 0
    if value.is_constant:
        return null("number") if value.is_null else constant(float(Decimal(value.data).scaleb(scale)))
    if value.form == _FROM_UNITS:
        value = value.parts[0]
    elif own:
        value = form("FLOOR({0} * {1} + 0.5)", "integer", value, 10**own)
    return value if scale == own else form("{0} * {1}", "number", value, 10.0 ** (scale - own))


def from_units(count: Value, scale: int) -> Value:
    if scale > _MOST_SCALE:
        raise CannotLower(f"a decimal with more than {_MOST_SCALE} digits after the point")
    return form(_FROM_UNITS, "number", count, 10**scale)._replace(scale=scale)


def to_decimal(value: Value, scale: int) -> Value:
    own = scale_of(value)
    if value.type == "null" or value.is_null:
        return null("number")._replace(scale=scale)
    if value.is_constant:
        return constant(evaluate(f"CAST({as_sql(value)} AS DECIMAL(38, {scale}))"))
    if value.type not in NUMERIC:
        raise CannotLower(f"a cast from {value.type} to a decimal")
    if own is None:
        return from_units(nearest(form("{0} * {1}", "number", value, 10**scale)), scale)
    if own > scale:
        return from_units(nearest(form("{0} / {1}", "number", units(value, own), 10 ** (own - scale))), scale)
    return value if value.scale == scale else from_units(units(value, scale), scale)


def unified(values: Sequence[Value]) -> list[Value]:
    """The values with the one type that DuckDB gives them. A literal text takes that of the others."""
    typed = [each for each in values if each.type != "null"]
    typed = [each for each in typed if not isinstance(each.data, str)] or typed
    types = {each.type for each in typed}
    if types == {"integer", "number"} or types == {"number"}:
        scales = [scale_of(each) for each in typed]
        if None not in scales:
            return [to_decimal(each, max(scale or 0 for scale in scales)) for each in values]
        types = {"number"}
    elif types == set(TEMPORAL):
        types = {"datetime"}
    elif len(types) > 1 or "interval" in types:
        raise CannotLower(f"a mix of {' and '.join(sorted(types))}")
    return [cast(each, next(iter(types), "null")) for each in values]


def compared(op: str, left: Value, right: Value) -> Value:
    if "null" in (left.type, right.type) or left.is_null or right.is_null:
        return null("boolean")
    if left.type not in NUMERIC or right.type not in NUMERIC:
        days = day_of(left), day_of(right)
        left, right = (days[0], days[1]) if days[0] and days[1] else unified([left, right])
    return test(f"{{0}} {op} {{1}}", left, right)


def condition(value: Value) -> Value:
    return cast(value, "boolean")
