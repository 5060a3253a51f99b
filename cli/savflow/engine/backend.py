"""Runs the SQL. Results are stored in local Parquet files, whichever engine computed them."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from savflow.core.columns import DATETIME, INPUT_DIGITS, Column, DataType, name_key
from savflow.core.diagnostics import SavflowError, failure
from savflow.core.dialect import Dialect
from savflow.engine.database import Database
from savflow.engine.results import ROW_NUMBER, Result, under_own_names
from savflow.steps.support.query import SqlTable


class QueryError(Exception):
    """The engine refused a query or a value in it. Which of the fused steps is at fault is not yet known."""

    code = "step-failed"
    help = "look at the rows that reach it with `savflow inspect`, and guard against that value"

    def of(self, work: str) -> SavflowError:
        return failure(self.code, f"{work}: {self}", self.help)


class OutOfMemory(QueryError):
    code = "out-of-memory"
    help = "raise `--memory-limit`, free some disk space, or look for a join that multiplies rows"


class Overflow(QueryError):
    help = (
        "an integer holds 18 digits, and a decimal 38 with its places; "
        "round the factors of a product first, or calculate in floats with `TO_NUMBER(x)`"
    )


class Backend(ABC):
    """In each method, `common` is the WITH clause that the other arguments rely on."""

    most_inlined: ClassVar[int]  # how many SELECTs it plans quickly, were each copied into all its readers
    starts_narrow: ClassVar[bool] = False  # see `Dialect.is_narrow`; an overflow must then be an error

    def __init__(self, database: Database, dialect: Dialect) -> None:
        self.database = database
        self.dialect = dialect

    @abstractmethod
    def scan(self, result: Result) -> SqlTable:
        """A stored result, as something to select from."""

    @abstractmethod
    def fetch(self, common: str, select: str) -> list[tuple[Any, ...]]:
        """A SELECT's rows."""

    @abstractmethod
    def save(
        self, common: str, table: SqlTable, counts: Sequence[str], *, ordered: bool
    ) -> tuple[Result, list[int]]:
        """Stores a table in a scratch file, and gives the number that each of `counts` selects."""

    def count(self, common: str, counts: Sequence[str]) -> list[int]:
        return _by_position(self.fetch(common, _positioned(counts)), counts) if counts else []

    def close(self) -> None:  # noqa: B027 - most backends have nothing to release
        """Releases what `scan` set up."""

    def _stored_columns(self, table: SqlTable) -> str:
        """A select list in the layout of a `Result`."""
        fields = (
            f"CAST({field.sql} AS {self.dialect.type(field.type)}) AS c{index}"
            for index, field in enumerate(table.fields)
        )
        return ", ".join([*fields, *(f"{key} AS k{index}" for index, key in enumerate(table.order))])

    def _as_written(self, name: str, data_type: DataType) -> str:
        if data_type == DATETIME:  # Spark's timestamps arrive with the zone UTC
            return f"CAST({name} AS TIMESTAMP) AS {name}"
        if data_type.scale is not None and self.dialect.is_narrow:
            return f"CAST({name} AS DECIMAL({INPUT_DIGITS}, {data_type.scale})) AS {name}"
        return name

    def _write(self, source: str, table: SqlTable, *, ordered: bool, named: bool = False) -> Result:
        """Has DuckDB write `source`, which is `table` in the layout of a `Result`.

        An `ordered` result is exported later. With `named` columns, that export is a plain file copy.
        """
        columns = tuple(Column(field.name, field.type) for field in table.fields)
        names = [f"c{index}" for index in range(len(columns))]
        keys = [f"k{index}" for index in range(len(table.order))]
        values = [self._as_written(name, column.type) for name, column in zip(names, columns, strict=True)]
        select = f"SELECT {', '.join(values if ordered else values + keys)} FROM {source}"
        if ordered and keys:
            select += " ORDER BY " + ", ".join(f"{key} NULLS FIRST" for key in keys)
        header = tuple(column.name for column in columns) if named else ()
        if header and ROW_NUMBER not in map(name_key, header):
            select = under_own_names(select, columns)
        else:
            header = ()
        path = self.database.scratch()
        with duckdb_errors():
            rows = self.database.save(select, path)
        return Result(path, columns, rows, 0 if ordered else len(keys), header)


class DuckDb(Backend):
    most_inlined = 5000
    starts_narrow = True

    def scan(self, result: Result) -> SqlTable:
        return result.table()

    def fetch(self, common: str, select: str) -> list[tuple[Any, ...]]:
        with duckdb_errors():
            return self.database.fetch(f"{common} {select}")

    def save(
        self, common: str, table: SqlTable, counts: Sequence[str], *, ordered: bool
    ) -> tuple[Result, list[int]]:
        rows = f"SELECT {self._stored_columns(table)} FROM {table.name}"
        # A sort gets a statement of its own, or it would compete for memory with the join that feeds it.
        if not counts and not ordered:
            return self._write(f"({common} {rows})", table, ordered=False), []
        # DuckDB streams a shared CTE to all its readers, so the rows and the counts take one pass.
        both = f"{common} {rows} UNION ALL BY NAME ({_positioned(counts or ['SELECT 0'])})"
        self.fetch("", f"CREATE OR REPLACE TEMPORARY TABLE measured AS {both}")
        numbers = self.fetch("", "SELECT place, total FROM measured WHERE place IS NOT NULL")
        result = self._write("measured WHERE place IS NULL", table, ordered=ordered, named=ordered)
        self.fetch("", "DROP TABLE measured")
        return result, _by_position(numbers, counts)


@contextmanager
def duckdb_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if own := translate_duckdb_error(error):
            raise own from None
        raise


def translate_duckdb_error(error: BaseException) -> BaseException | None:
    """A DuckDB error as Ctrl-C, a lack of memory or disk, or a failed query. None for any other error."""
    cause = str(error).partition("\n")[0]
    if isinstance(error, RuntimeError) and cause == "Query interrupted":
        return KeyboardInterrupt()
    duckdb = sys.modules.get("duckdb")
    if duckdb is None or not isinstance(error, duckdb.Error):
        return None
    if isinstance(error, duckdb.OutOfMemoryException):
        return OutOfMemory(cause)
    if isinstance(error, duckdb.IOException):
        return failure(
            "file-system", cause, "check the free space and the folder's permissions, then run again"
        )
    return Overflow(cause) if "Overflow" in cause else QueryError(cause)


def _positioned(counts: Sequence[str]) -> str:
    return " UNION ALL ".join(
        f"SELECT {place} AS place, CAST(total AS BIGINT) AS total FROM ({count}) AS counted(total)"
        for place, count in enumerate(counts)
    )


def _by_position(rows: Sequence[tuple[Any, ...]], counts: Sequence[str]) -> list[int]:
    totals = dict(rows)
    return [totals.get(place) or 0 for place in range(len(counts))]
