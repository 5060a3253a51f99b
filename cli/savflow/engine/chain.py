"""The `Query` that steps write to: common table expressions, of which a statement takes those it needs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from savflow.core.columns import Column
from savflow.core.dialect import Dialect
from savflow.engine import reading
from savflow.engine.backend import Backend
from savflow.engine.cache import CachedWarning
from savflow.engine.results import Result, result_in, result_of_rows
from savflow.engine.tasks import recorded_file
from savflow.graph.order import reachable
from savflow.steps.support.query import Field, Query, Table

_TABLE_NAME = re.compile(r"\bsf_[0-9]+\b")
_ADDS_COLUMNS = re.compile(r"SELECT (?:sf_[0-9]+\.)?\*, .* FROM (sf_[0-9]+)", re.DOTALL)
_COSTLY = re.compile(r"\b(?:JOIN|GROUP BY|OVER|DISTINCT)\b")
_WINDOW = re.compile(r"\bOVER \([^()]*\)")


class RuntimeCheck(NamedTuple):
    """A warning that is given if `select` comes to more than 0."""

    select: str
    warning: CachedWarning


class Chain(Query):
    def __init__(self, backend: Backend, root: Path) -> None:
        super().__init__(backend.dialect)
        self.backend = backend
        self.runtime_checks: list[RuntimeCheck] = []
        self._root = root
        self._selects: dict[str, str] = {}
        self._reads: dict[str, list[str]] = {}
        self._inlined: dict[str, int] = {}
        self._tables: dict[str, Table] = {}
        self._widened: dict[str, str] = {}  # each table that only adds columns, with the one beneath
        self._files: dict[str, Result] = {}
        self._row_counts: dict[str, int | str] = {}

    def define(self, select: str) -> str:
        name = f"sf_{len(self._selects)}"
        self._reads[name] = self._named_in(select)
        self._selects[name] = select
        if widening := _ADDS_COLUMNS.fullmatch(select):
            self._widened[name] = self._widened.get(widening[1], widening[1])
        self._inlined[name] = 1 + sum(self._inlined[read] for read in self._reads[name])
        return name

    def select(
        self, fields: Iterable[Field], order: Iterable[str], source: str, *, distinct: bool = False
    ) -> Table:
        fields, order = tuple(fields), tuple(order)
        table = super().select(fields, order, source, distinct=distinct)
        self._tables[table.name] = table
        source = self._widened.get(source, source)
        read = self._tables.get(source)
        # Order keys are unique, so a plain projection that keeps them keeps each row once.
        if order and read and read.order == order and not distinct:
            self._row_counts[table.name] = self.row_count(source)
            if source in self._files and _values(fields) == _values(read.fields):
                self._files[table.name] = self._files[source]
        return table

    def fetch(self, select: str) -> list[tuple[Any, ...]]:
        if select.lstrip().upper().startswith("WITH"):
            select = f"SELECT * FROM ({select}) AS fetched"
        return self.backend.fetch(self.common(select), select)

    def store(self, table: Table) -> Table:
        result, _ = self.backend.save(self.common(table.name), table, (), ordered=False)
        return self._scan(result)

    def compute(
        self,
        table: Table,
        column: str,
        results: Sequence[Column],
        function: Callable[[Any], Iterable[Sequence[Any]]],
    ) -> Table:
        field = table.field(column)
        distinct = f"SELECT DISTINCT {field.sql} FROM {table.name} WHERE {field.sql} IS NOT NULL"
        values = sorted(value for (value,) in self.fetch(distinct))
        rows = ((value, *row) for value in values for row in function(value))
        columns = [Column(field.name, field.type), *results]
        duckdb = Dialect("duckdb", self.dialect.instant)
        types = [duckdb.type(each.type) for each in columns]
        return self._scan(result_of_rows(self.backend.database, columns, types, rows))

    def recorded(self, path: str | None) -> Table:
        database = self.backend.database
        target = database.scratch()
        columns = reading.load_file(recorded_file(path, self._root), database, target, infer=False)
        return self._scan(result_in(database, target, columns))

    def warn_if(self, code: str, count: str, message: str, help: str) -> None:
        self.runtime_checks.append(RuntimeCheck(count, CachedWarning(code, message, help)))

    def scan(self, result: Result) -> Table:
        """Reads a step's result, whose file stays where it is from now on."""
        table = self._scan(result)
        self._files[table.name] = result
        return table

    def _scan(self, result: Result) -> Table:
        file = self.backend.scan(result)
        table = self.select(file.fields, file.order, file.name)
        self._row_counts[table.name] = result.row_count
        return table

    def already_stored(self, table: Table) -> Result | None:
        """A table that at most renames the columns of a stored one needs no file of its own."""
        result, defined = self._files.get(table.name), self._tables.get(table.name)
        if (
            result
            and defined
            and (_values(table.fields), table.order) == (_values(defined.fields), defined.order)
        ):
            return result._replace(columns=table.schema.columns)
        return None

    def row_count(self, name: str) -> int | str:
        """A table's number of rows, or else the SELECT that counts them."""
        return self._row_counts.get(name, f"SELECT COUNT(*) FROM {name}")

    def common(self, *selects: str) -> str:
        """The WITH clause that some SELECTs need."""
        defined = ",\n".join(f"{name} AS ({self._selects[name]})" for name in self._needed(selects))
        return f"WITH {defined}\n" if defined else ""

    def inlined_size(self, table: Table) -> int:
        """How many SELECTs a planner sees if it copies each one into every reader."""
        return self._inlined[table.name]

    def cost(self, table: Table) -> int:
        """How many joins, groupings and windows it takes."""
        return sum(len(_COSTLY.findall(self._selects[name])) for name in self._needed([table.name]))

    def sorts(self, table: Table) -> int:
        """How many times its windows sort the rows."""
        return sum(len(set(_WINDOW.findall(self._selects[name]))) for name in self._needed([table.name]))

    def _needed(self, selects: Iterable[str]) -> list[str]:
        names = reachable(self._reads, (name for select in selects for name in self._named_in(select)))
        return sorted(names, key=lambda name: (len(name), name))

    def _named_in(self, select: str) -> list[str]:
        # A user's text that looks like one of the names only adds a definition that nothing reads.
        return [name for name in _TABLE_NAME.findall(select) if name in self._selects]


def _values(fields: Iterable[Field]) -> list[tuple[str, str]]:
    return [(field.sql, field.type) for field in fields]
