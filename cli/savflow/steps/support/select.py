"""A SELECT as a value, so that the engine can see what it reads and costs without parsing SQL."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple


class SqlJoin(NamedTuple):
    table: str | SqlSelect
    on: str = ""
    kind: str = ""  # such as LEFT or ANTI
    alias: str = ""

    def sql(self) -> str:
        alias, on = self.alias and f"AS {self.alias}", self.on and f"ON {self.on}"
        return _spaced(self.kind, "JOIN", _as_source(self.table), alias, on)


class SqlSelect(NamedTuple):
    """`SqlSelect(table.name, where="c1 > 0")`. Its expressions are SQL text; its clauses are fields."""

    source: str | SqlSelect = ""  # a table's name, or a subquery with an `alias`
    columns: tuple[str, ...] = ()
    star: str = ""  # `*` or `name.*`, before the columns; with neither, it selects `*`
    distinct: bool = False
    alias: str = ""
    joins: tuple[SqlJoin, ...] = ()
    where: str = ""
    group_by: tuple[str, ...] = ()
    having: str = ""
    order: str = ""  # a whole ORDER BY clause
    limit: int | None = None
    offset: int = 0
    union: tuple[SqlSelect, ...] = ()  # whose rows follow its own
    # What its expressions contain. Whoever writes one that has any of these lists it here.
    subqueries: tuple[str, ...] = ()  # the tables that they read
    windows: tuple[str, ...] = ()  # the part in parentheses of each OVER
    distincts: int = 0  # each COUNT(DISTINCT …) and IS NOT DISTINCT FROM

    def sql(self) -> str:
        return _spaced(
            "SELECT DISTINCT" if self.distinct else "SELECT",
            ", ".join(filter(None, (self.star, *self.columns))) or "*",
            f"FROM {_as_source(self.source)}" if self.source else "",
            self.alias and f"AS {self.alias}",
            *(join.sql() for join in self.joins),
            self.where and f"WHERE {self.where}",
            f"GROUP BY {', '.join(self.group_by)}" if self.group_by else "",
            self.having and f"HAVING {self.having}",
            self.order,
            "" if self.limit is None else f"LIMIT {self.limit}",
            f"OFFSET {self.offset}" if self.offset else "",
            *(f"UNION ALL {other.sql()}" for other in self.union),
        )

    def counting(self) -> SqlSelect:
        """Selects the number of rows that its source, joins and `where` give."""
        return self._replace(columns=("COUNT(*)",))

    def walk(self) -> Iterator[SqlSelect]:
        """Itself, and every SELECT inside it."""
        yield self
        for inner in (*self._sources, *self.union):
            if isinstance(inner, SqlSelect):
                yield from inner.walk()

    def tables(self) -> Iterator[str]:
        """The tables that it reads, once for each time that it reads them."""
        for each in self.walk():
            yield from (source for source in each._sources if isinstance(source, str))
            yield from each.subqueries

    @property
    def _sources(self) -> tuple[str | SqlSelect, ...]:
        return self.source, *(join.table for join in self.joins)

    @property
    def keeps_rows(self) -> bool:
        """Whether no clause adds or drops a row of its source."""
        limited = self.limit is not None or self.offset
        return not (
            self.joins or self.where or self.group_by or self.having or self.distinct or self.union or limited
        )

    @property
    def cost(self) -> int:
        """How many joins, groupings and windows it has."""
        return sum(
            len(each.joins) + bool(each.group_by) + len(each.windows) + each.distinct + each.distincts
            for each in self.walk()
        )

    @property
    def sorts(self) -> int:
        """How many times its windows sort the rows. Equal windows share a sort."""
        return len({window for each in self.walk() for window in each.windows})


def count_rows(table: str, where: str = "") -> SqlSelect:
    return SqlSelect(table, where=where).counting()


def stacked(tables: Iterable[str]) -> SqlSelect:
    """The rows of tables that have the same layout, under the first one's column names."""
    first, *others = map(SqlSelect, tables)
    return SqlSelect(first._replace(union=tuple(others)), alias="parts")


def count_groups(rows: SqlSelect, keys: Sequence[str], having: str) -> SqlSelect:
    """How many groups of `rows` meet a condition."""
    groups = rows._replace(columns=("COUNT(*) AS n",), group_by=tuple(keys), having=having)
    return SqlSelect(groups, alias="found").counting()


def _as_source(source: str | SqlSelect) -> str:
    return source if isinstance(source, str) else f"({source.sql()})"


def _spaced(*parts: str) -> str:
    return " ".join(filter(None, parts))
