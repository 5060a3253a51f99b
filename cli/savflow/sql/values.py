"""Typed expressions, each already in the form of a Savant formula."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from savflow import formula
from savflow.core.columns import DataType
from savflow.formula.functions import CASTS
from savflow.sql.syntax import CannotLower

SqlType = DataType | Literal["null", "interval"]

COLUMN, CONSTANT = "column", "constant"
IS_NULL, NOT_NULL = "{0} IS NULL", "{0} IS NOT NULL"
SAME = "COALESCE({0} = {1}, {0} IS NULL AND {1} IS NULL)"  # SQL's IS NOT DISTINCT FROM
COMPARISONS = {f"{{0}} {op} {{1}}": op for op in ("=", "!=", "<", "<=", ">", ">=")}
_RUNS = ({"{0} + {1}", "{0} - {1}"}, {"{0} * {1}", "{0} / {1}"})
_CONSTANT_TYPES: Mapping[type, SqlType] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    Decimal: "number",
    str: "string",
    date: "date",
    datetime: "datetime",
}
_LARGEST = 20_000  # terms in one formula, where a form that repeats its argument is nested in itself


class Slot:
    """A column of a relation. It is known by its identity, so `name` is only what it would like."""

    __slots__ = ("name", "scale", "type")

    def __init__(self, name: str, type: SqlType, scale: int | None = None) -> None:
        self.name, self.type, self.scale = name, type, scale

    def twin(self, name: str | None = None) -> Slot:
        return Slot(self.name if name is None else name, self.type, self.scale)

    @property
    def value(self) -> Value:
        return Value(COLUMN, self.type, data=self, scale=self.scale)


class Value(NamedTuple):
    """`form` is a formula with `{0}`, `{1}`… for its parts, `AND` or `OR`, or marks a leaf."""

    form: str
    type: SqlType
    parts: tuple[Value, ...] = ()
    data: Any = None  # a leaf's slot or constant
    scale: int | None = None  # the digits of a DECIMAL, which is held as the float nearest to it
    size: int = 1

    @property
    def is_constant(self) -> bool:
        return self.form == CONSTANT

    @property
    def is_null(self) -> bool:
        return self.form == CONSTANT and self.data is None

    @property
    def slots(self) -> set[Slot]:
        return {self.data} if self.form == COLUMN else {slot for part in self.parts for slot in part.slots}

    def reading(self, moved: Mapping[Slot, Slot]) -> Value:
        """The same expression over other columns."""
        if self.form == COLUMN:
            return moved.get(self.data, self.data).value
        return self._replace(parts=tuple(part.reading(moved) for part in self.parts))


def constant(data: Any) -> Value:
    if type(data) not in _CONSTANT_TYPES or (isinstance(data, int | float) and not abs(data) < _most(data)):
        raise CannotLower()
    scale = max(-int(data.as_tuple().exponent), 0) if isinstance(data, Decimal) else None
    return Value(CONSTANT, _CONSTANT_TYPES[type(data)], data=data, scale=scale)


def _most(number: float) -> float:
    return 2**63 if isinstance(number, int) else float("inf")


def null(type_: SqlType) -> Value:
    return Value(CONSTANT, type_)


TRUE, FALSE = constant(True), constant(False)


def form(text: str, type_: SqlType, *given: Value | str | float) -> Value:
    """`form("UPPER({0})", "string", name)`. Users' text enters a formula only as a part."""
    parts = tuple(part if isinstance(part, Value) else constant(part) for part in given)
    size = 1 + sum(part.size * mentions(text, index) for index, part in enumerate(parts))
    if size > _LARGEST:
        raise CannotLower("an expression this large")
    return Value(text, type_, parts, size=size)


def mentions(text: str, index: int) -> int:
    """How often a form spells out one of its parts."""
    return max(text.count(f"{{{index}}}"), 1)


def call(name: str, type_: SqlType, *parts: Value | str | float) -> Value:
    return form(f"{name}({', '.join(f'{{{index}}}' for index in range(len(parts)))})", type_, *parts)


def test(text: str, *parts: Value | str | float) -> Value:
    return form(text, "boolean", *parts)


def all_of(conditions: Iterable[Value]) -> Value:
    return _joined("AND", conditions, TRUE)


def any_of(conditions: Iterable[Value]) -> Value:
    return _joined("OR", conditions, FALSE)


def terms(connector: str, condition: Value) -> tuple[Value, ...]:
    return condition.parts if condition.form == connector else (condition,)


def _joined(connector: str, conditions: Iterable[Value], neutral: Value) -> Value:
    parts = dict.fromkeys(term for each in conditions for term in terms(connector, each) if term != neutral)
    return test(connector, *parts) if len(parts) > 1 else next(iter(parts), neutral)


_OPPOSITES = {
    **{f"{{0}} {a} {{1}}": f"{{0}} {b} {{1}}" for a, b in (("=", "!="), ("<", ">="), (">", "<="))},
    "{0} LIKE {1}": "{0} NOT LIKE {1}",
    IS_NULL: NOT_NULL,
    "{0} IS TRUE": "{0} IS NOT TRUE",
    "{0} IS FALSE": "{0} IS NOT FALSE",
}
_OPPOSITES |= {opposite: text for text, opposite in _OPPOSITES.items()}


def negated(condition: Value) -> Value:
    """With the `NOT` moved inward where it can be, so that more conditions fit a blend or filter rules."""
    if condition.is_constant:
        return condition if condition.is_null else constant(not condition.data)
    if condition.form in ("AND", "OR"):
        return (any_of if condition.form == "AND" else all_of)(map(negated, condition.parts))
    if condition.form in _OPPOSITES:
        return condition._replace(form=_OPPOSITES[condition.form])
    return condition.parts[0] if condition.form == "NOT {0}" else test("NOT {0}", condition)


def is_null(value: Value) -> Value:
    return constant(value.is_null) if value.is_constant else test(IS_NULL, value)


def flag(condition: Value) -> Value:
    """1 where the condition holds, else 0."""
    return form("IF({0}, 1, 0)", "integer", condition)


def case(branches: Iterable[tuple[Value, Value]], otherwise: Value) -> Value:
    """The results already have one type. A null one is written bare, and the checker adds its cast."""
    kept = []
    for condition, result in branches:
        if condition == TRUE:
            otherwise = result
            break
        if not condition.is_constant:
            kept.append((condition, result))
    if not kept or all(result.is_null for _, result in (*kept, (TRUE, otherwise))):
        return otherwise
    parts = [*(part for branch in kept for part in branch), otherwise]
    marks = ["NULL" if part.is_null else f"{{{index}}}" for index, part in enumerate(parts)]
    whens = "".join(f" WHEN {when} THEN {then}" for when, then in zip(marks[::2], marks[1::2], strict=False))
    text = f"IF({', '.join(marks)})" if len(kept) == 1 else f"CASE{whens} ELSE {marks[-1]} END"
    scale = next(part.scale for part in (*parts[1::2], otherwise) if not part.is_null)
    return form(text, otherwise.type, *parts)._replace(scale=scale)


def only_if(condition: Value, value: Value) -> Value:
    return case([(condition, value)], null(value.type))


def as_formula(value: Value, name_of: Callable[[Slot], str]) -> str:
    try:
        # Every part is written in parentheses, and printing the parsed text takes out the spare ones.
        return formula.show_standard(formula.parse(_text(value, name_of)))
    except formula.FormulaError:
        raise CannotLower("an expression nested this deeply") from None


def _text(value: Value, name_of: Callable[[Slot], str]) -> str:
    if value.type == "interval":
        raise CannotLower("an interval as a value")
    if value.type in ("unknown", "binary"):
        raise CannotLower(f"a calculation on a column of type {value.type}")
    if value.form == COLUMN:
        if "`" in (name := name_of(value.data)):
            raise CannotLower("a calculation on a column whose name holds a backtick")
        return formula.column(name)
    if value.is_null:
        return f"{CASTS['string' if value.type == 'null' else value.type]}(NULL)"
    if value.is_constant:
        return formula.literal(float(value.data) if isinstance(value.data, Decimal) else value.data)
    parts = [f"({_text(part, name_of)})" for part in value.parts]
    if value.form in ("AND", "OR"):
        return f" {value.form} ".join(parts)
    if any(value.form in run and value.parts[0].form in run for run in _RUNS):
        parts[0] = parts[0][1:-1]
    return value.form.format(*parts)
