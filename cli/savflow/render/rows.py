"""Rows of data: as a table for people, or as JSON or CSV for programs."""

import csv
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, TextIO

from savflow.core.columns import NUMBER, NUMERIC, STRING, Column
from savflow.core.control_characters import harmless
from savflow.core.diagnostics import counted
from savflow.render.text import Lines, table_lines
from savflow.results import Rows


def cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return _number_text(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.hex() if isinstance(value, bytes) else str(value)


def row_lines(rows: Rows, noun: str = "row") -> Lines:
    """A table, and how much of the result it is."""
    numeric = [index for index, column in enumerate(rows.columns) if column.type in NUMERIC]
    cells = ([cell_text(value) for value in row] for row in rows.rows)
    yield from table_lines([column.name for column in rows.columns], cells, numeric)
    whole = counted(rows.row_count, noun)
    yield f"({whole})" if len(rows.rows) == rows.row_count else f"(the first {len(rows.rows):,} of {whole})"


def rows_as_json(rows: Rows) -> dict[str, Any]:
    names = [column.name for column in rows.columns]
    records = [dict(zip(names, map(_json_value, row), strict=True)) for row in rows.rows]
    return {"columns": rows.columns, "rows": records, "row_count": rows.row_count}


def write_csv(rows: Rows, stream: TextIO) -> None:
    shown = harmless if stream.isatty() else str
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(shown(column.name) for column in rows.columns)
    writer.writerows([shown(cell_text(value)) for value in row] for row in rows.rows)


def _json_value(value: object) -> object:
    if isinstance(value, float):
        return float(_number_text(value))
    return value.hex() if isinstance(value, bytes) else value


def _number_text(value: float) -> str:
    """15 significant digits, as a spreadsheet shows, which hides the noise of binary fractions."""
    return f"{value + 0.0:.15g}"


def column_table(facts: Sequence[str], columns: Sequence[tuple[Any, ...]]) -> Rows:
    """Facts about columns as a table, with a row for each column."""
    header = (Column(fact, STRING if fact in Column._fields else NUMBER) for fact in facts)
    return Rows(tuple(header), list(columns), len(columns), ())
