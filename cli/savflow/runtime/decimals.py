"""Stores what a node returns for a decimal column. No digit changes on the way."""

from __future__ import annotations

from decimal import Context, Decimal, Inexact, InvalidOperation
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from savflow.runtime.protocol import DECIMAL_DIGITS, NodeError

_FLOAT_DIGITS = 15
_MOST_PLACES = 18  # a column with more is a quotient that was not rounded
_EXACTLY = Context(prec=DECIMAL_DIGITS, traps=[Inexact, InvalidOperation])


def scale_of(type_: str | None) -> int | None:
    """2 for `decimal(2)`, and None for a type that is no decimal."""
    family, _, scale = (type_ or "").removesuffix(")").partition("(")
    return int(scale) if family == "decimal" else None


def stored_type(scale: int) -> Any:
    return pa.decimal128(DECIMAL_DIGITS, scale)


def undeclared_scale(kind: Any, arrived: str | None) -> int | None:
    """The places of a returned decimal column, or None if it is better kept as a float."""
    given = scale_of(arrived) or 0
    scale: int = max(kind.scale, given)
    fits = kind.precision - kind.scale + scale <= DECIMAL_DIGITS or kind.precision == DECIMAL_DIGITS
    return scale if fits and scale <= max(_MOST_PLACES, given) else None


def to_decimal(name: str, array: Any, scale: int) -> Any:
    """From decimals, integers or floats."""
    kind = stored_type(scale)
    if pa.types.is_floating(array.type):
        return _from_floats(name, array, scale)
    try:
        return array.cast(kind)
    except pa.ArrowInvalid:
        return pa.array([_exactly(name, value, scale) for value in array.to_pylist()], kind)


def of_float(value: float) -> Decimal:
    """The float's 15 digits. If those lose a cent, it has all its digits."""
    short = f"{value:.{_FLOAT_DIGITS}g}"
    return Decimal(short if abs(float(short) - value) < 0.005 else repr(value))


def _from_floats(name: str, array: Any, scale: int) -> Any:
    """Arrow converts the floats that have no noise, and Python the others."""
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    kind, blanks = stored_type(scale), pa.nulls(len(array), array.type)
    limit = 10.0 ** (_FLOAT_DIGITS - scale)
    quick = pc.if_else(pc.less(pc.abs(array), limit), array, blanks).cast(kind, safe=False)
    is_same = pc.equal(quick.cast(pa.string()).cast(array.type), array)
    others = pc.and_kleene(pc.is_valid(array), pc.or_kleene(pc.is_null(quick), pc.invert(is_same)))
    values = [_exactly(name, value, scale) for value in array.filter(others).to_pylist()]
    return pc.replace_with_mask(quick, others, pa.array(values, kind)) if values else quick


def _exactly(name: str, value: Any, scale: int) -> Decimal | None:
    if value is None:
        return None
    number = of_float(value) if isinstance(value, float) else Decimal(value)
    problem = f"`{name}` is declared as decimal({scale}), but contains `{number:f}`"
    if isinstance(value, float) and number != Decimal(f"{value:.{_FLOAT_DIGITS}g}"):
        help = f"a float holds only {_FLOAT_DIGITS} digits, so calculate with `Decimal` values"
        raise NodeError("type-mismatch", problem, help)
    unit = Decimal(1).scaleb(-scale)
    try:
        return number.quantize(unit, context=_EXACTLY)
    except Inexact:
        rounding = f'`value.quantize(Decimal("{unit:f}"), ROUND_HALF_UP)`'
        rounding = f"`.round({scale})`" if isinstance(value, float) else rounding
        raise NodeError(
            "type-mismatch", problem, f"round it with {rounding}, or declare more places"
        ) from None
    except InvalidOperation:
        help = f"a decimal holds {DECIMAL_DIGITS} digits, so declare fewer places, or `number`"
        raise NodeError("type-mismatch", problem, help) from None
