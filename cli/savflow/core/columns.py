"""Columns, their types, and the schema that flows along each connector."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

# `unknown` is ours: a column that we could not type. It passes every check.
DataType = Literal["string", "integer", "number", "date", "datetime", "boolean", "binary", "unknown"]

VALUE_TYPES: tuple[DataType, ...] = ("string", "integer", "number", "date", "datetime", "boolean")
NUMERIC: tuple[DataType, ...] = ("integer", "number")
TEMPORAL: tuple[DataType, ...] = ("date", "datetime")

_NOT_IN_AN_ID = re.compile("[^a-z0-9]")


class Column(NamedTuple):
    name: str
    type: DataType


class Schema:
    """An ordered set of columns.

    An `open` schema may hold more than we know of, because the data decides. A `broken` one is open
    because of a mistake that was already reported, so nothing more is said about it. `unrounded` has
    the `name_key` of each column that is a sum or difference of floats, whose last digits can be off.
    """

    __slots__ = ("_by_key", "broken", "columns", "label", "open", "unrounded")

    def __init__(
        self,
        columns: Iterable[Column] = (),
        open: bool = False,
        broken: bool = False,
        unrounded: frozenset[str] = frozenset(),
    ) -> None:
        self.columns = tuple(columns)
        self.open = open or broken
        self.broken = broken
        self.unrounded = unrounded
        self.label = "the input"  # in messages; it plays no part in comparing
        self._by_key: dict[str, Column] | None = None

    def find(self, name: str) -> Column | None:
        """The column that Savant would take `name` for."""
        if self._by_key is None:
            self._by_key = {name_key(column.name): column for column in reversed(self.columns)}
        return self._by_key.get(name_key(name))

    def with_columns(self, columns: Iterable[Column]) -> Schema:
        """Other columns, as open or closed as these."""
        return Schema(columns, self.open, self.broken, self.unrounded)

    def of_node(self, reference: str) -> Schema:
        """The same columns, which messages call by their node. Any made from these are "the input" again."""
        schema = self.with_columns(self.columns)
        schema.label, schema._by_key = f"`{reference}`", self._by_key
        return schema

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and self._state() == other._state()

    def __hash__(self) -> int:
        return hash(self._state())

    def __reduce__(self) -> tuple[type[Schema], tuple[object, ...]]:
        return Schema, self._state()

    def __repr__(self) -> str:
        return f"Schema{(self.columns, self.open, self.broken)!r}"

    def _state(self) -> tuple[tuple[Column, ...], bool, bool, frozenset[str]]:
        return self.columns, self.open, self.broken, self.unrounded


OPEN = Schema(open=True)
BROKEN = Schema(broken=True)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Savant resolves a column's name ignoring case and outer spaces."""
    return name.strip().casefold()


def field_id(name: str) -> str:
    """The id that Savant's own builder derives from a column's name."""
    return _NOT_IN_AN_ID.sub("_", name.lower())


def common_type(first: DataType, second: DataType) -> DataType | None:
    """The type that holds values of both, or None where Savant would not mix them."""
    if first == second:
        return first
    if "unknown" in (first, second):
        return "unknown"
    if first in NUMERIC and second in NUMERIC:
        return "number"
    if first in TEMPORAL and second in TEMPORAL:
        return "datetime"
    return None


def shared_type(types: Sequence[DataType]) -> DataType | None:
    """As `common_type`, for any number of types."""
    shared: DataType | None = types[0] if types else "unknown"
    for data_type in types:
        shared = shared and common_type(shared, data_type)
    return shared
