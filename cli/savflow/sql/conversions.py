"""DuckDB's casts, written and implied, and its exact decimals."""

from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal

from savflow.core.columns import BOOLEAN, DATE, DATETIME, INTEGER, NUMBER, NUMERIC, STRING, TEMPORAL
from savflow.core.dialect import duckdb_text
from savflow.formula import fn, if_, lit
from savflow.formula.tree import Arithmetic, Call, Comparison, Expr
from savflow.relational.values import CannotLower, SqlType, Value, call, constant, null, only_if, test
from savflow.sql.sandbox import SQL_TYPES, evaluate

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
    if value.type == "null" or value.always_null:
        return null(to)
    if value.type == to and value.scale is None:
        return value
    if value.is_constant and "interval" not in (value.type, to):
        if to == NUMBER and value.type in NUMERIC:
            return constant(float(value.data))
        return constant(evaluate(f"CAST({as_sql(value)} AS {_sql_type(to)})"))
    match value.type, to:
        case "number", "number":
            return Value(value.expr, to)
        case "integer" | "string", "number":
            return call("TO_NUMBER", to, value)
        case "number", "integer":
            return nearest(value) if value.scale is not None else _nearest_even(value)
        case "string", "integer":
            fraction = test(fn.regex_match(value, "^.*[.eE].*$"))
            rounded = nearest(cast(value, NUMBER))
            # With the cast outermost, a run warns of any text that it cannot read.
            return Value(fn.to_integer(if_(fraction, fn.coalesce(fn.to_text(rounded), value), value)), to)
        case "boolean", "integer" | "number" | "string":
            yes, no = cast(constant(True), to), cast(constant(False), to)
            return only_if(test(value.not_null()), call("IF", to, value, yes, no))
        case "integer" | "number", "boolean":
            return test(value.ne(0))
        case "string", "boolean":
            return call("TO_BOOLEAN", to, value)
        case "integer" | "date" | "datetime", "string":
            return call("TO_TEXT", to, value)
        case "string", "date" | "datetime":
            dashed = Value(fn.regex_replace(value, "/", "-"), STRING)
            return call("TO_DATE" if to == DATE else "TO_DATETIME", to, dashed)
        case "date", "datetime":
            return call("TO_DATETIME", to, value)
        case "datetime", "date":
            return day_of(value) or call("TO_DATE", to, value)
    raise CannotLower(f"a cast from {value.type} to {to}")


def day_of(value: Value) -> Value | None:
    """The value as a date, if it is known to be at midnight."""
    if value.type == DATE:
        return value
    match value.expr:
        case Call(name="TO_DATETIME", children=[Value(type="date") as day]):
            return day
    if isinstance(value.data, datetime) and value.data.time() == time():
        return constant(date.fromordinal(value.data.toordinal()))
    return None


def sign(value: Value) -> Expr:
    """1 for zero."""
    return if_(value < 0, -1, 1)


def nearest(value: Value) -> Value:
    """Halves go away from zero."""
    return Value(sign(value) * fn.floor(fn.abs(value) + 0.5), INTEGER)


def toward_zero(value: Value) -> Value:
    return Value(sign(value) * fn.floor(fn.abs(value)), INTEGER)


def _nearest_even(value: Value) -> Value:
    up = fn.floor(value + 0.5)
    return Value(if_(up.eq(fn.ceiling(value - 0.5)), up, lit(2) * fn.floor(value / 2 + 0.5)), INTEGER)


def scale_of(value: Value) -> int | None:
    """The digits after the point of an exact number; None for a float."""
    return 0 if value.type == INTEGER else value.scale


def units(value: Value, scale: int) -> Value:
    """An exact number counted in its last digit at `scale`. Such whole numbers are exact in a float."""
    own = scale_of(value) or 0
    if value.is_constant:
        return null(NUMBER) if value.always_null else constant(float(Decimal(value.data).scaleb(scale)))
    if isinstance(value.expr, Arithmetic) and value.scale is not None:  # made by `from_units`
        value = value.parts[0]
    elif own:
        value = Value(fn.floor(value * constant(10**own) + 0.5), INTEGER)
    return value if scale == own else Value(value * constant(10.0 ** (scale - own)), NUMBER)


def from_units(count: Value, scale: int) -> Value:
    if scale > _MOST_SCALE:
        raise CannotLower(f"a decimal with more than {_MOST_SCALE} digits after the point")
    return Value(count / constant(10**scale), NUMBER, scale)


def to_decimal(value: Value, scale: int) -> Value:
    own = scale_of(value)
    if value.type == "null" or value.always_null:
        return null(NUMBER, scale)
    if value.is_constant:
        return constant(evaluate(f"CAST({as_sql(value)} AS DECIMAL(38, {scale}))"))
    if value.type not in NUMERIC:
        raise CannotLower(f"a cast from {value.type} to a decimal")
    if own is None:
        return from_units(nearest(Value(value * constant(10**scale), NUMBER)), scale)
    if own > scale:
        return from_units(nearest(Value(units(value, own) / constant(10 ** (own - scale)), NUMBER)), scale)
    return value if value.scale == scale else from_units(units(value, scale), scale)


def unified(values: Sequence[Value]) -> list[Value]:
    """The values with the one type that DuckDB gives them. A literal text takes that of the others."""
    typed = [each for each in values if each.type != "null"]
    typed = [each for each in typed if not isinstance(each.data, str)] or typed
    types = {each.type for each in typed}
    if types == {INTEGER, NUMBER} or types == {NUMBER}:
        scales = [scale_of(each) for each in typed]
        if None not in scales:
            return [to_decimal(each, max(scale or 0 for scale in scales)) for each in values]
        types = {NUMBER}
    elif types == set(TEMPORAL):
        types = {DATETIME}
    elif len(types) > 1 or "interval" in types:
        raise CannotLower(f"a mix of {' and '.join(sorted(types))}")
    return [cast(each, next(iter(types), "null")) for each in values]


def compared(op: str, left: Value, right: Value) -> Value:
    if "null" in (left.type, right.type) or left.always_null or right.always_null:
        return null(BOOLEAN)
    if left.type not in NUMERIC or right.type not in NUMERIC:
        days = day_of(left), day_of(right)
        left, right = (days[0], days[1]) if days[0] and days[1] else unified([left, right])
    return test(Comparison(op, left, right))


def condition(value: Value) -> Value:
    return cast(value, BOOLEAN)
