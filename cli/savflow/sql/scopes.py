"""The names that an expression can use."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from savflow.relational.relations import Relation
from savflow.relational.values import Value
from savflow.sql.syntax import Syntax


class NamedColumn(NamedTuple):
    table: str  # in lower case
    name: str
    value: Value
    merged: bool = False  # USING replaced it, so it needs its table's name


class Scope:
    """The columns of one FROM clause."""

    def __init__(self, columns: Sequence[NamedColumn] = ()) -> None:
        self.columns = columns

    @cached_property
    def _by_name(self) -> dict[str, list[NamedColumn]]:
        by_name: dict[str, list[NamedColumn]] = {}
        for column in self.columns:
            by_name.setdefault(column.name.lower(), []).append(column)
        return by_name

    def find(self, name: str, table: str = "") -> list[NamedColumn]:
        return _of_table(self._by_name.get(name.lower(), ()), table)

    def all(self, table: str = "") -> list[NamedColumn]:
        return _of_table(self.columns, table)


def _of_table(columns: Sequence[NamedColumn], table: str) -> list[NamedColumn]:
    return [each for each in columns if (each.table == table.lower() if table else not each.merged)]


def scope_of(rows: Relation, table: str = "") -> Scope:
    return Scope([NamedColumn(table.lower(), slot.name, slot.value) for slot in rows.columns])


class WithQuery:
    """A `WITH` query, which is read once however often it is used."""

    def __init__(self, node: Syntax, around: OuterContext) -> None:
        self.node, self.around = node, around
        self.rows: Relation | None = None


class OuterContext(NamedTuple):
    """What a query can see beyond its own FROM clause."""

    scopes: tuple[Scope, ...] = ()  # the nearest first
    definitions: Mapping[str, WithQuery] = {}
    repeats_matter: bool = True  # in `IN` or `EXISTS`, a repeated row changes nothing

    def inside(self, scope: Scope) -> OuterContext:
        return self._replace(scopes=(scope, *self.scopes))
