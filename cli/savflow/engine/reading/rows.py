"""Rows that are not data: blank ones, totals, footnotes, and a header that is repeated."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from savflow.core.dialect import duckdb_text
from savflow.engine.database import Database, path_literal
from savflow.engine.reading.grid import Grid
from savflow.engine.reading.headers import UNNAMED

_TOTAL = re.compile(r"(?i)\W*((grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|gesamtsumme)\W*")


def has_values(grid: Grid) -> str:
    """The condition that a row is not blank. A CASE stops at the first cell that has a value."""
    if not grid.laid_out:
        return "true"
    tests = (
        f"t{index} IS NOT NULL" if index in grid.types else f"t{index} >= '!' OR trim(t{index}) <> ''"
        for index in range(len(grid.names))
    )
    return f"CASE {' '.join(f'WHEN {test} THEN true' for test in tests)} END"


def is_dropped(grid: Grid, labels: Sequence[str]) -> str:
    """The condition that a row's first value is one of a source's `drop_rows`."""
    if not labels:
        return "false"
    cells = (f"nullif(trim(CAST(t{index} AS VARCHAR)), '')" for index in range(len(grid.names)))
    wanted = (f"lower({duckdb_text(label.strip())})" for label in labels)
    return f"coalesce(lower(coalesce({', '.join(cells)})) IN ({', '.join(wanted)}), false)"


def total_label(part: Path, count: int, database: Database) -> str | None:
    """The first text of the last row of a Parquet file, if it calls that row a total."""
    label = next(filter(None, _last_row(part, count, database)), "")
    return label if _TOTAL.fullmatch(label) else None


def _last_row(part: Path, count: int, database: Database) -> list[str]:
    texts = "CAST(COLUMNS(* EXCLUDE file_row_number) AS VARCHAR)"
    last = f"SELECT {texts} FROM {_numbered(part)} WHERE file_row_number = {count - 1}"
    return [(cell or "").strip() for cells in database.connection.execute(last).fetchall() for cell in cells]


def likely_intruders(grid: Grid, part: Path) -> Iterator[tuple[str, bool]]:
    """The first values of rows that would be counted with the data, and whether each is certainly none.

    `part` holds the grid's rows as text.
    """
    connection, table = grid.database.connection, _numbered(part)
    named = {index: name for index, name in enumerate(grid.names) if not UNNAMED.fullmatch(name)}
    repeated = " AND ".join(f"trim(t{index}) = {duckdb_text(name)}" for index, name in named.items())
    if len(named) > 1 and connection.execute(f"SELECT 1 FROM {table} WHERE {repeated} LIMIT 1").fetchall():
        yield next(iter(named.values())), True
    [(count,)] = connection.execute(f"SELECT count(*) FROM {table}").fetchall()
    if label := total_label(part, count, grid.database):
        # Digits alone, so that the sum holds whatever marks the numbers have, if their decimals are as many.
        forms = ("{}", "regexp_replace({}, '[^0-9-]', '', 'g')")
        amounts = [
            f"TRY_CAST({form.format(f't{index}')} AS DOUBLE)"
            for index in range(len(grid.names))
            for form in forms
        ]
        sums = (
            f"abs(sum({amount}) - 2 * sum({amount}) FILTER (file_row_number = {count - 1})) < 0.005"
            for amount in amounts
        )
        yield label, any(connection.execute(f"SELECT {', '.join(sums)} FROM {table}").fetchall()[0])
    elif grid.laid_out and len(last := _last_row(part, count, grid.database)) > 2 and not any(last[1:]):
        yield last[0], False


def _numbered(part: Path) -> str:
    return f"read_parquet({path_literal(part)}, file_row_number = true, hive_partitioning = false)"
