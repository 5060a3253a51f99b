"""SQL's scalar functions as formulas: the table, and those on numbers and nulls."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from savflow.core.columns import NUMERIC, TEMPORAL
from savflow.relational.values import (
    CannotLower,
    SqlType,
    Value,
    call,
    case,
    constant,
    form,
    is_null,
    negated,
    null,
    only_if,
)
from savflow.sql.arithmetic import arithmetic
from savflow.sql.conversions import (
    cast,
    compared,
    condition,
    from_units,
    nearest,
    to_decimal,
    toward_zero,
    unified,
    units,
)

Spelling = Callable[..., Value]


class _Function(NamedTuple):
    kinds: list[str]
    spelling: Spelling


_FUNCTIONS: dict[str, _Function] = {}
_TYPES: dict[str, Sequence[SqlType]] = {
    "text": ("string",),
    "whole": ("integer",),
    "number": NUMERIC,
    "moment": TEMPORAL,
}
_LITERALS = {"TEXT": str, "WHOLE": int}


def spells(names: str, kinds: str) -> Callable[[Spelling], Spelling]:
    """Enters a function under each of its names.

    `kinds` has a word for each argument: `any` or a key of `_TYPES`, or in capitals a literal, which
    is passed as Python's value. `?` marks an optional argument, and `*` any number of them.
    """

    def enter(spelling: Spelling) -> Spelling:
        _FUNCTIONS.update(dict.fromkeys(names.split(), _Function(kinds.split(), spelling)))
        return spelling

    return enter


def is_function(name: str) -> bool:
    return name in _FUNCTIONS


def apply(name: str, values: Sequence[Value]) -> Value:
    kinds, spelling = _FUNCTIONS[name]
    least = sum(kind[-1] not in "?*" for kind in kinds)
    if kinds and kinds[-1].endswith("*"):
        kinds = kinds + kinds[-1:] * len(values)
    if not least <= len(values) <= len(kinds):
        raise CannotLower()
    return spelling(
        *(_argument(value, kind.rstrip("?*")) for value, kind in zip(values, kinds, strict=False))
    )


def _argument(value: Value, kind: str) -> Any:
    if kind in _LITERALS and type(value.data) is _LITERALS[kind]:
        return value.data
    if kind == "any" or value.type in _TYPES.get(kind, ()):
        return value
    if kind in _TYPES and value.type == "null":
        return null(_TYPES[kind][0])
    raise CannotLower()


@spells("coalesce", "any any*")
@spells("ifnull", "any any")
def coalesce(*given: Value) -> Value:
    values = unified(given)
    kept = [value for value in values if not value.is_null]
    if len(kept) < 2 or kept[0].is_constant:
        return (kept or values)[0]
    return call("COALESCE", kept[0].type, *kept)._replace(scale=kept[0].scale)


@spells("if", "any any any")
def _if(test: Value, then: Value, otherwise: Value) -> Value:
    then, otherwise = unified([then, otherwise])
    return case([(condition(test), then)], otherwise)


@spells("nullif", "any any")
def _nullif(value: Value, unwanted: Value) -> Value:
    return case([(compared("=", value, unwanted), null(value.type))], value)


def _extreme(op: str) -> Spelling:
    def spelling(*given: Value) -> Value:
        best, *rest = unified(given)
        for value in rest:
            best = case([(compared(op, value, best), value)], coalesce(best, value))
        return best

    return spelling


spells("greatest", "any any*")(_extreme(">"))
spells("least", "any any*")(_extreme("<"))


@spells("abs @", "number")
def _abs(value: Value) -> Value:
    return call("ABS", value.type, value)._replace(scale=value.scale)


@spells("sign", "number")
def _sign(value: Value) -> Value:
    return only_if(negated(is_null(value)), form("IF({0} > 0, 1, 0) - IF({0} < 0, 1, 0)", "integer", value))


def _whole(rounding: Spelling) -> Spelling:
    def spelling(value: Value) -> Value:
        whole = rounding(value)
        return cast(whole, "number") if value.scale is None else from_units(whole, 0)

    return spelling


spells("floor", "number")(_whole(lambda value: call("FLOOR", "integer", value)))
spells("ceil ceiling", "number")(_whole(lambda value: call("CEILING", "integer", value)))


@spells("trunc", "number")
def _trunc(value: Value) -> Value:
    return value if value.type == "integer" else _whole(toward_zero)(value)


@spells("round", "number WHOLE?")
def _round(value: Value, digits: int = 0) -> Value:
    if abs(digits) > 15:
        raise CannotLower()
    if value.type == "integer" or value.scale is not None:
        own = value.scale or 0
        if digits >= 0:
            return value if digits >= own else to_decimal(value, digits)
        tens = nearest(form("{0} / {1}", "number", units(value, own), 10 ** (own - digits)))
        whole = form("{0} * {1}", "integer", tens, 10**-digits)
        return whole if value.type == "integer" else from_units(whole, 0)
    if digits < 0:
        return form(
            "{0} * {1}", "number", nearest(form("{0} / {1}", "number", value, 10**-digits)), 10.0**-digits
        )
    text = "IF({0} < 0, -1, 1) * FLOOR(ABS({0}) * {1} + 0.5) / {1}"
    if digits > 4:
        # FLOOR gives a 64-bit integer, which so many digits could overflow. There is then nothing to round.
        text = f"IF(ABS({{0}}) * {{1}} < {2**53}, {text}, {{0}})"
    return form(text, "number", value, 10**digits)


@spells("mod", "number number")
def _mod(value: Value, divisor: Value) -> Value:
    return arithmetic("%", value, divisor)


@spells("pow power ** ^", "number number")
def power(base: Value, exponent: Value) -> Value:
    base = cast(base, "number")
    if exponent.data == 2:
        return form("{0} * {0}", "number", base)
    return call("POWER", "number", base, exponent)


spells("exp", "number")(lambda value: power(constant(math.e), value))


@spells("sqrt", "number")
def square_root(value: Value) -> Value:
    return power(value, constant(0.5))
