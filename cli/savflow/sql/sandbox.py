"""A DuckDB connection in which a user's query can reach its inputs and nothing else."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache, lru_cache
from threading import Lock
from typing import Any

import duckdb

from savflow.core.columns import (
    BINARY,
    BOOLEAN,
    DATE,
    DATETIME,
    INTEGER,
    NUMBER,
    STRING,
    Column,
    DataType,
    name_key,
)
from savflow.core.diagnostics import Span
from savflow.core.dialect import duckdb_name, duckdb_text

SQL_TYPES: Mapping[DataType, str] = {
    STRING: "VARCHAR",
    INTEGER: "BIGINT",
    NUMBER: "DOUBLE",
    DATE: "DATE",
    DATETIME: "TIMESTAMP",
    BOOLEAN: "BOOLEAN",
    BINARY: "BLOB",
}
_HELD_AS: Mapping[DataType, str] = {
    INTEGER: "U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER",
    NUMBER: r"FLOAT|DOUBLE|DECIMAL\(\d+,\d+\)",
    DATE: "DATE",
    DATETIME: "TIMESTAMP(TZ)?(_[MN]?S| WITH TIME ZONE)?",
    BOOLEAN: "BOOLEAN",
    BINARY: "BLOB",
}
_ONE_AT_A_TIME = Lock()  # projects in different threads share one connection


class QueryRejected(Exception):
    """What DuckDB says is wrong with a query."""

    def __init__(self, message: str, details: Mapping[str, Any]) -> None:
        first, *rest = message.strip().splitlines() or [""]
        super().__init__(first)
        self.message, self.advice = first, rest[0].strip() if len(rest) == 1 else None
        if first.startswith('Referenced table "unnamed_query'):  # as in UNPIVOT
            self.message, self.advice = "this input needs an alias", "write `ref('…') AS name`"
        start, length = json.loads(details.get("location", "[-1, 0]"))
        self.place: Span | None = (start, start + length) if start >= 0 else None


def confine(connection: duckdb.DuckDBPyConnection, paths: Sequence[str] = ()) -> None:
    """From here on, the connection opens only these files, and no statement can undo that."""
    connection.execute(
        f"""CREATE MACRO ref(name) AS TABLE FROM query_table('"' || name || '"');
        SET threads = 1; -- so that row order, ties and sums of floats come out the same on every run
        SET ieee_floating_point_ops = false; -- Savant has no infinity: dividing by zero gives null
        SET error_on_division_by_zero = false;
        SET errors_as_json = true;
        SET allowed_paths = [{", ".join(map(duckdb_text, paths))}];
        SET enable_external_access = false;
        SET lock_configuration = true"""
    )


def stop_clock(connection: duckdb.DuckDBPyConnection, instant: datetime) -> None:
    """Makes `current_date`, `now()` and their like give the run's own time, in UTC."""
    readings = {
        "DATE": ("today", "current_date"),
        "TIMESTAMP": ("current_localtimestamp",),
        "TIMESTAMPTZ": ("now", "get_current_timestamp", "transaction_timestamp"),
    }
    for sql_type, names in readings.items():
        for name in names:
            connection.execute(f"CREATE MACRO \"{name}\"() AS CAST(TIMESTAMP '{instant}' AS {sql_type})")


def define_input(
    connection: duckdb.DuckDBPyConnection, reference: str, columns: Mapping[str, str], source: str
) -> None:
    """Lets `ref` read `source`. `columns` gives each name's SQL."""
    selected = ", ".join(f"{sql} AS {duckdb_name(name)}" for name, sql in columns.items())
    connection.execute(f"CREATE OR REPLACE VIEW {duckdb_name(reference)} AS SELECT {selected} FROM {source}")


def columns_of(connection: duckdb.DuckDBPyConnection, sql: str) -> tuple[Column, ...]:
    """Binds a query without running it. A type that Savant lacks, such as a list, is held as text."""
    describe = "DESCRIBE "
    with refusals(skipped=len(describe)):
        described = connection.execute(describe + sql).fetchall()
    names = distinct_names([row[0] for row in described])
    return tuple(Column(name, _data_type(row[1])) for name, row in zip(names, described, strict=True))


def bind(sql: str, inputs: Mapping[str, Sequence[Column]]) -> tuple[Column, ...]:
    """The columns that a query gives, found on empty tables."""
    with _ONE_AT_A_TIME:
        connection = _shared()
        for reference, columns in inputs.items():
            nulls = {
                name: f"NULL::{SQL_TYPES[type_]}" if type_ in SQL_TYPES else "NULL" for name, type_ in columns
            }
            define_input(connection, reference, nulls, "range(0)")
        return columns_of(connection, sql)


@lru_cache(maxsize=256)
def evaluate(expression: str) -> Any:
    """The value of an expression that is made of literals."""
    with _ONE_AT_A_TIME, refusals():
        return _shared().execute(f"SELECT {expression}").fetchall()[0][0]


def distinct_names(names: Sequence[str]) -> list[str]:
    """A repeated name gets `_1`, `_2`…, as it does in DuckDB's subqueries."""
    taken: dict[str, str] = {}
    for name in names:
        free, number = name, 0
        while name_key(free) in taken:
            number += 1
            free = f"{name}_{number}"
        taken[name_key(free)] = free
    return list(taken.values())


@contextmanager
def refusals(skipped: int = 0) -> Iterator[None]:
    """`skipped` counts the bytes that were put before the user's query."""
    try:
        yield
    except (duckdb.OutOfMemoryException, duckdb.InterruptException, duckdb.IOException):
        raise
    except duckdb.Error as error:
        said = str(error).partition("Error: ")[2] or str(error)
        details = json.loads(said) if said.startswith('{"exception_type"') else {}
        refusal = QueryRejected(details.get("exception_message", said), details)
        if refusal.place:
            refusal.place = refusal.place[0] - skipped, refusal.place[1] - skipped
        raise refusal from None


@cache
def _shared() -> duckdb.DuckDBPyConnection:
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config={**offline, "python_enable_replacements": False, "temp_directory": ""})
    connection.execute("SET TimeZone = 'UTC'")
    confine(connection)
    return connection


def _data_type(sql_type: str) -> DataType:
    return next((held for held, pattern in _HELD_AS.items() if re.fullmatch(pattern, sql_type)), STRING)
