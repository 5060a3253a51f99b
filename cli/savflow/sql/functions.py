"""SQL's scalar functions as formulas: the table, and those on numbers and nulls."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from savflow.core.columns import FLOAT_DIGITS, INTEGER, NUMBER, NUMERIC, STRING, TEMPORAL, decimal
from savflow.formula import fn, if_
from savflow.relational.values import (
    UNTYPED,
    CannotLower,
    SqlType,
    Value,
    call,
    case,
    constant,
    is_null,
    negated,
    null,
    only_if,
    widened,
    widest,
)
from savflow.sql.arithmetic import arithmetic
from savflow.sql.conversions import cast, compared, condition, rounded, toward_zero, unified

Translation = Callable[..., Value]


class _Function(NamedTuple):
    kinds: list[str]
    translation: Translation


_FUNCTIONS: dict[str, _Function] = {}
_TYPES: dict[str, Sequence[SqlType]] = {
    "text": (STRING,),
    "whole": (INTEGER,),
    "number": NUMERIC,
    "moment": TEMPORAL,
}
_LITERALS = {"TEXT": str, "WHOLE": int}


def registers(names: str, kinds: str) -> Callable[[Translation], Translation]:
    """Registers a function under each of its names.

    `kinds` has a word for each argument: `any` or a key of `_TYPES`, or in capitals a literal, which
    is passed as Python's value. `?` marks an optional argument, and `*` any number of them.
    """

    def enter(translation: Translation) -> Translation:
        _FUNCTIONS.update(dict.fromkeys(names.split(), _Function(kinds.split(), translation)))
        return translation

    return enter


def is_function(name: str) -> bool:
    return name in _FUNCTIONS


def apply(name: str, values: Sequence[Value]) -> Value:
    kinds, translation = _FUNCTIONS[name]
    least = sum(kind[-1] not in "?*" for kind in kinds)
    if kinds and kinds[-1].endswith("*"):
        kinds = kinds + kinds[-1:] * len(values)
    if not least <= len(values) <= len(kinds):
        raise CannotLower()
    return translation(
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


@registers("coalesce", "any any*")
@registers("ifnull", "any any")
def coalesce(*given: Value) -> Value:
    values = unified(given)
    kept = [value for value in values if not value.always_null]
    if len(kept) < 2 or kept[0].is_constant:
        return widened((kept or values)[0], widest(values))
    return widened(Value(fn.coalesce(*kept), widest(kept)), widest(values))


@registers("if", "any any any")
def _if(test: Value, then: Value, otherwise: Value) -> Value:
    then, otherwise = unified([then, otherwise])
    return case([(condition(test), then)], otherwise)


@registers("nullif", "any any")
def _nullif(value: Value, unwanted: Value) -> Value:
    return case([(compared("=", value, unwanted), null(value.type))], value)


def _extreme(op: str) -> Translation:
    def translation(*given: Value) -> Value:
        best, *rest = unified(given)
        for value in rest:
            # Where noise decides this test, either answer is as good.
            best = case([(compared(op, value.at(UNTYPED), best.at(UNTYPED)), value)], coalesce(best, value))
        return best

    return translation


registers("greatest", "any any*")(_extreme(">"))
registers("least", "any any*")(_extreme("<"))


@registers("abs @", "number")
def _abs(value: Value) -> Value:
    return Value(fn.abs(value), value.type)


@registers("sign", "number")
def _sign(value: Value) -> Value:
    return only_if(negated(is_null(value)), Value(if_(value > 0, 1, 0) - if_(value < 0, 1, 0), INTEGER))


def _whole(rounding: Translation) -> Translation:
    def translation(value: Value) -> Value:
        return cast(rounding(value), decimal(0) if value.is_decimal else NUMBER)

    return translation


registers("floor", NUMBER)(_whole(lambda value: call("FLOOR", INTEGER, value)))
registers("ceil ceiling", NUMBER)(_whole(lambda value: call("CEILING", INTEGER, value)))


@registers("trunc", "number")
def _trunc(value: Value) -> Value:
    return value if value.type == INTEGER else _whole(toward_zero)(value)


@registers("round", "number WHOLE?")
def _round(value: Value, digits: int = 0) -> Value:
    if abs(digits) > FLOAT_DIGITS:
        raise CannotLower()
    return rounded(value, digits)


@registers("mod", "number number")
def _mod(value: Value, divisor: Value) -> Value:
    return arithmetic("%", value, divisor)


@registers("pow power ** ^", "number number")
def power(base: Value, exponent: Value) -> Value:
    base = cast(base, NUMBER)
    exponent = cast(exponent, NUMBER) if exponent.is_decimal else exponent
    if exponent.data == 2:
        return Value(base * base, NUMBER)
    return call("POWER", NUMBER, base, exponent)


registers("exp", "number")(lambda value: power(constant(math.e), value))


@registers("sqrt", "number")
def square_root(value: Value) -> Value:
    return power(value, constant(0.5))
