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
    MOST_DECLARED_PLACES,
    NUMBER,
    RESULT_DIGITS,
    STRING,
    Column,
    DataType,
    decimal,
    name_key,
)
from savflow.core.diagnostics import Span
from savflow.core.dialect import duckdb_name, duckdb_text

Inputs = Mapping[str, Sequence[Column]]  # by reference

_SQL_TYPES: Mapping[DataType, str] = {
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
    NUMBER: "FLOAT|DOUBLE",
    DATE: "DATE",
    DATETIME: "TIMESTAMP(TZ)?(_[MN]?S| WITH TIME ZONE)?",
    BOOLEAN: "BOOLEAN",
    BINARY: "BLOB",
}
# With no more digits than this before the point, DuckDB mixes any two inputs and keeps every place.
ORDINARY_DIGITS = RESULT_DIGITS - MOST_DECLARED_PLACES
_LONGEST_MACRO = 4096  # of DuckDB's own, in characters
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


def sql_type(data_type: DataType, wide: bool = True) -> str | None:
    if data_type.scale is None:
        return _SQL_TYPES.get(data_type)
    digits = RESULT_DIGITS if wide else min(ORDINARY_DIGITS + data_type.scale, RESULT_DIGITS)
    return f"DECIMAL({digits}, {data_type.scale})"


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
    for type_, names in readings.items():
        for name in names:
            connection.execute(f"CREATE MACRO \"{name}\"() AS CAST(TIMESTAMP '{instant}' AS {type_})")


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


def binds(connection: duckdb.DuckDBPyConnection, sql: str) -> bool:
    try:
        return bool(columns_of(connection, sql))
    except QueryRejected:
        return False


def bind(sql: str, inputs: Inputs, wide: bool = False) -> tuple[Column, ...]:
    """The columns that a query gives, found on empty tables."""
    with _ONE_AT_A_TIME:
        _define_empty(inputs, wide)
        return columns_of(_shared(), sql)


def plan_of(sql: str, inputs: Inputs, wide: bool) -> tuple[dict[str, Any], int]:
    """DuckDB's plan on empty tables, and where in its positions the query starts."""
    with _ONE_AT_A_TIME, refusals():
        # The plan also has positions in the text of views and macros, so the query's start after those.
        offset = _define_empty(inputs, wide) + _LONGEST_MACRO
        [(text,)] = _shared().execute("SELECT json_serialize_plan(?)", [" " * offset + sql]).fetchall()
    plan = json.loads(text)
    if plan["error"]:
        raise QueryRejected(plan["error_message"], {})
    return plan, offset


def _define_empty(inputs: Inputs, wide: bool) -> int:
    """Returns a length that no view's text exceeds."""
    longest = 0
    for reference, columns in inputs.items():
        types = {name: sql_type(type_, wide) for name, type_ in columns}
        nulls = {name: f"NULL::{type_}" if type_ else "NULL" for name, type_ in types.items()}
        define_input(_shared(), reference, nulls, "range(0)")
        longest = max(longest, 2 * len(f"{reference}{nulls}".encode()))
    return longest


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


def _data_type(name: str) -> DataType:
    if size := re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", name):
        return decimal(int(size[1]))
    return next((held for held, pattern in _HELD_AS.items() if re.fullmatch(pattern, name)), STRING)
