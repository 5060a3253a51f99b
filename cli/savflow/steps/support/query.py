"""What a step's SQL is written against. The engine supplies the `Query`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

from savflow.core.columns import Column, DataType, Schema, name_key
from savflow.core.diagnostics import failure
from savflow.core.dialect import Dialect
from savflow.core.floats import NO_FLOATS, Floats
from savflow.steps.support.select import SqlSelect


class Field(NamedTuple):
    """A column in a query. In a `SqlTable`, `sql` is a generated identifier: users' names never reach SQL."""

    name: str
    type: DataType
    sql: str


class SqlTable(NamedTuple):
    """Rows that SQL can select from by `name`.

    `order` names hidden columns that, ascending with nulls first, put the rows in their one repeatable
    order. Steps carry them along and break ties with them; only outputs are actually sorted.
    """

    name: str
    fields: tuple[Field, ...]
    order: tuple[str, ...]
    floats: Floats = NO_FLOATS  # given with a step's inputs; see `Schema.floats`

    @property
    def schema(self) -> Schema:
        return Schema(Column(field.name, field.type) for field in self.fields)

    def typed_sql(self, name: str) -> tuple[str, DataType]:
        found = self.field(name)
        return found.sql, found.type

    def field(self, name: str) -> Field:
        key = name_key(name)
        for field in self.fields:
            if name_key(field.name) == key:
                return field
        raise failure("unknown-column", f"the data has no column `{name}`")


class Query(ABC):
    """A growing chain of common table expressions."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._identifiers = count()

    def identifier(self) -> str:
        """A column name that nothing else in the query uses."""
        return f"c{next(self._identifiers)}"

    def select(self, fields: Iterable[Field], order: Iterable[str], source: str | SqlSelect) -> SqlTable:
        """Defines `SELECT fields, order FROM source`, where both may be expressions.

        `source` is a table's name, or a `SqlSelect` with all its clauses but no columns. Every column gets a
        new identifier, so any two tables can be joined; only a table that is joined to itself needs aliases.
        """
        fields, order = list(fields), list(order)
        named = tuple(field._replace(sql=self.identifier()) for field in fields)
        keys = tuple(self.identifier() for _ in order)
        expressions = [*(field.sql for field in fields), *order]
        names = [*(field.sql for field in named), *keys]
        columns = tuple(f"{sql} AS {name}" for sql, name in zip(expressions, names, strict=True))
        rows = SqlSelect(source) if isinstance(source, str) else source
        return SqlTable(self.define(rows._replace(columns=columns)), named, keys)

    @abstractmethod
    def define(self, select: SqlSelect) -> str:
        """Names a SELECT, so that later ones can read it."""

    @abstractmethod
    def fetch(self, select: SqlSelect) -> list[tuple[Any, ...]]:
        """Runs a SELECT now, for a step whose columns or validity depend on the data."""

    @abstractmethod
    def store(self, table: SqlTable) -> SqlTable:
        """Computes a table now, for a step that reads it many times."""

    @abstractmethod
    def compute(
        self,
        table: SqlTable,
        column: str,
        results: Sequence[Column],
        function: Callable[[Any], Iterable[Sequence[Any]]],
    ) -> SqlTable:
        """For what SQL cannot do: calls `function` on each distinct non-null value of one column.

        It gives any number of result rows for a value. The table that comes back has that value as its
        first field, then `results`, in the order that they were given.
        """

    @abstractmethod
    def recorded(self, path: str | None) -> SqlTable:
        """The results on file for an AI or API step. With no file, the run skips this branch."""

    @abstractmethod
    def warn_if(
        self, code: str, count: SqlSelect, message: str, help: str, example: SqlSelect | None = None
    ) -> None:
        """Warns after the run if the SELECT `count` gives a number above 0, which fills `{count}`.

        Only then is `example` run. Its one value fills `{example}`.
        """

    @abstractmethod
    def stop_if(
        self, code: str, count: SqlSelect, message: str, help: str, example: SqlSelect | None = None
    ) -> None:
        """As `warn_if`, but the node fails, even in a quiet step, unless it has the code under `allow`."""
