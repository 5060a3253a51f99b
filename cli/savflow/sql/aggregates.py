"""SQL's aggregate functions in terms of Savant's, whether over a group or over a window."""

from collections.abc import Callable, Sequence
from typing import Protocol

from savflow.core.columns import BOOLEAN, INTEGER, NUMBER, NUMERIC, STRING
from savflow.relational.relation_builder import OrderTerm
from savflow.relational.values import (
    TRUE,
    CannotLower,
    Value,
    all_of,
    case,
    constant,
    is_null,
    negated,
    null,
    only_if,
    test,
)
from savflow.sql.conversions import cast
from savflow.sql.functions import square_root


class AggregateSource(Protocol):
    """Gives one of Savant's aggregates of a value; with none, `COUNT` counts rows."""

    def __call__(self, calc: str, value: Value | None, separator: str | None = None) -> Value: ...


def _numeric(value: Value) -> Value:
    if value.type not in (*NUMERIC, "null"):
        raise CannotLower()
    return cast(value, INTEGER) if value.type == "null" else value


def _sum(measure: AggregateSource, value: Value) -> Value:
    return measure("SUM", cast(value, INTEGER) if value.type == BOOLEAN else _numeric(value))


def _population_variance(measure: AggregateSource, value: Value) -> Value:
    count, sample = measure("COUNT", value), measure("VAR", _numeric(value))
    return case([(test(count.eq(1)), constant(0.0))], Value(sample * (count - 1) / count, NUMBER))


def _of_truths(calc: str, measure: AggregateSource, value: Value) -> Value:
    if value.type != BOOLEAN:
        raise CannotLower()
    return measure(calc, cast(value, INTEGER))


def _extreme(calc: str, measure: AggregateSource, value: Value) -> Value:
    if value.type == BOOLEAN:
        return test(_of_truths(calc, measure, value).eq(1))
    return measure(calc, value)


_Translation = Callable[[AggregateSource, Value], Value]
_TRANSLATIONS: dict[str, _Translation] = {
    "count": lambda measure, value: measure("COUNT", value),
    "sum": _sum,
    "fsum sumkahan kahan_sum": lambda measure, value: cast(_sum(measure, value), NUMBER),
    "avg mean favg": lambda measure, value: measure("AVG", _numeric(value)),
    "min any_value": lambda measure, value: _extreme("MIN", measure, value),
    "max": lambda measure, value: _extreme("MAX", measure, value),
    "median": lambda measure, value: measure("MEDIAN", _numeric(value)),
    "stddev stddev_samp": lambda measure, value: measure("STDDEV", _numeric(value)),
    "variance var_samp": lambda measure, value: measure("VAR", _numeric(value)),
    "var_pop": _population_variance,
    "stddev_pop": lambda measure, value: square_root(_population_variance(measure, value)),
    "count_if countif": lambda measure, value: _of_truths("SUM", measure, value),
    "bool_and": lambda measure, value: test(_of_truths("MIN", measure, value).eq(1)),
    "bool_or": lambda measure, value: test(_of_truths("MAX", measure, value).eq(1)),
}
_BY_NAME = {name: translation for names, translation in _TRANSLATIONS.items() for name in names.split()}
_JOINS = ("string_agg", "group_concat", "listagg")
NAMES = frozenset({*_BY_NAME, *_JOINS, "count_star"})
PICKS = ("first", "last", "arg_min", "argmin", "min_by", "arg_max", "argmax", "max_by")  # one row's value


def aggregate(
    name: str,
    values: Sequence[Value],
    measure: AggregateSource,
    where: Value | None,
    once: Callable[[Value], Value] | None,
) -> Value:
    """`where` is its FILTER. For DISTINCT, `once` makes a value null on all of its rows but one."""
    if name in ("count_star", "count") and not values:
        return measure("COUNT", where and only_if(where, constant(1)))
    if not values or len(values) > 1 + (name in _JOINS):
        raise CannotLower()
    value = only_if(where, values[0]) if where else values[0]
    if name in _JOINS:
        separator = values[1].data if len(values) > 1 else ","
        if not isinstance(separator, str) or value.type != STRING:
            raise CannotLower()
        joined = measure("JOIN_STR_DISTINCT" if once else "JOIN_STR", value, separator)
        return case([(test(measure("COUNT", value) > 0), joined)], null(STRING))
    if name == "count" and once:
        return measure("NUNIQUE", value)
    return _BY_NAME[name](measure, once(value) if once and name not in ("min", "max") else value)


def picked_row(
    name: str, values: Sequence[Value], keys: Sequence[OrderTerm]
) -> tuple[list[OrderTerm], Value]:
    """The order in which one of `PICKS` takes the first row, and the condition that the row must meet."""
    if name in ("first", "last") and len(values) == 1 and keys:
        last = name == "last"
        return [
            OrderTerm(value, down != last, nulls_first != last) for value, down, nulls_first in keys
        ], TRUE
    if name in ("first", "last") or len(values) != 2 or keys:
        raise CannotLower()
    return [OrderTerm(values[1], "max" in name, False)], all_of(negated(is_null(value)) for value in values)
