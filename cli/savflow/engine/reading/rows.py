"""Rows that are not data: blank ones, totals, footnotes, and a header that is repeated."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from savflow.core.dialect import duckdb_text
from savflow.engine.database import Database, read_parquet
from savflow.engine.reading.grid import Grid
from savflow.engine.reading.headers import UNNAMED

_TOTAL = r"(?i)\W*((grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|gesamtsumme)\b\W*"
_TEXTS = "CAST(COLUMNS(* EXCLUDE file_row_number) AS VARCHAR)"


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
    wanted = (f"lower({duckdb_text(label.strip())})" for label in labels)
    return f"coalesce(lower({_first_value(grid)}) IN ({', '.join(wanted)}), false)"


def total_label(part: Path, count: int, database: Database) -> str | None:
    """The label of the last row of a Parquet file, if that row is a total. It may be empty."""
    cells = _last_row(part, count, database)
    label = next(filter(None, cells), "")
    if re.fullmatch(_TOTAL, label):
        return label
    # `Total Energies` is a customer, and a blank first cell is common, so these must also add up.
    worded = re.match(_TOTAL, label)
    if count > 2 and (worded or not cells[0]) and _adds_up(part, count, database):
        return label if worded else ""
    return None


def likely_non_data(grid: Grid, part: Path) -> Iterator[tuple[str, bool]]:
    """The first values of rows that look like totals or headers, each with whether that is certain.

    `part` has the grid's rows as text.
    """
    database, table = grid.database, _numbered(part)
    named = {index: name for index, name in enumerate(grid.names) if not UNNAMED.fullmatch(name)}
    repeated = " AND ".join(f"trim(t{index}) = {duckdb_text(name)}" for index, name in named.items())
    if len(named) > 1 and database.fetch(f"SELECT 1 FROM {table} WHERE {repeated} LIMIT 1"):
        yield next(iter(named.values())), True
    [(count,)] = database.fetch(f"SELECT count(*) FROM {table}")
    if label := total_label(part, count, database):
        yield label, _adds_up(part, count, database)
    elif grid.laid_out and len(last := _last_row(part, count, database)) > 2 and not any(last[1:]):
        yield last[0], False
    above = f"SELECT {_first_value(grid)} AS label FROM {table} WHERE file_row_number < {count - 1}"
    totals = f"SELECT DISTINCT label FROM ({above}) WHERE regexp_full_match(label, {duckdb_text(_TOTAL)})"
    yield from ((subtotal, False) for (subtotal,) in database.fetch(f"{totals} ORDER BY 1 LIMIT 3"))


def _first_value(grid: Grid) -> str:
    cells = (f"nullif(trim(CAST(t{index} AS VARCHAR)), '')" for index in range(len(grid.names)))
    return f"coalesce({', '.join(cells)})"


def _last_row(part: Path, count: int, database: Database) -> list[str]:
    last = f"SELECT {_TEXTS} FROM {_numbered(part)} WHERE file_row_number = {count - 1}"
    return [(cell or "").strip() for cells in database.fetch(last) for cell in cells]


def _adds_up(part: Path, count: int, database: Database) -> bool:
    """Whether in some column the last row is the sum of the others."""
    # Digits alone, so that it works with any separators, if the numbers have equally many decimals.
    amounts = [
        f"TRY_CAST({text} AS DOUBLE)" for text in (_TEXTS, f"regexp_replace({_TEXTS}, '[^0-9-]', '', 'g')")
    ]
    tests = (
        f"abs(sum({amount} * CASE file_row_number WHEN {count - 1} THEN -1 ELSE 1 END)) < 0.005"
        f" AND bool_or(file_row_number = {count - 1} AND {amount} <> 0)"
        for amount in amounts
    )
    return any(database.fetch(f"SELECT {', '.join(tests)} FROM {_numbered(part)}")[0])


def _numbered(part: Path) -> str:
    return read_parquet(part, option="file_row_number")
