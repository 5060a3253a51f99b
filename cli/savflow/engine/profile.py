"""Summary statistics for each column of a result."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from savflow.core.columns import BINARY, NUMBER, NUMERIC, STRING, DataType
from savflow.engine.results import Result

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class ColumnProfile(NamedTuple):
    name: str
    type: DataType
    blank: int  # nulls, and text that is empty
    distinct: int
    min: Any
    max: Any
    sum: float | Decimal | None
    mean: float | None


def profile(result: Result, connection: DuckDBPyConnection) -> list[ColumnProfile]:
    table = result.table()
    profiles = []
    # A column at a time: Parquet reads only that one, and memory stays bounded on a wide table.
    for name, data_type, column in table.fields:
        value = f"NULLIF({column}, '')" if data_type == STRING else column
        extremes = "NULL, NULL" if data_type == BINARY else "MIN(v), MAX(v)"
        total = "FSUM(v)" if data_type == NUMBER else "SUM(v)" if data_type in NUMERIC else "NULL"
        mean = f"{total} / COUNT(v)" if data_type in NUMERIC else "NULL"
        measures = f"COUNT(*) - COUNT(v), COUNT(DISTINCT v), {extremes}, {total}, {mean}"
        [row] = connection.execute(
            f"SELECT {measures} FROM (SELECT {value} AS v FROM {table.name})"
        ).fetchall()
        profiles.append(ColumnProfile(name, data_type, *row))
    return profiles
