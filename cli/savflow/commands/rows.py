"""Prints rows of data: as a table for people, or as JSON or CSV for programs."""

from __future__ import annotations

import csv
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from savflow.commands import output
from savflow.core.columns import NUMERIC, Column
from savflow.core.control_characters import harmless
from savflow.core.diagnostics import counted

if TYPE_CHECKING:
    from savflow.operations.running import Rows


def cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return _number_text(value)
    return value.hex() if isinstance(value, bytes) else str(value)


def show_rows(rows: Rows, noun: str = "row") -> None:
    """A table, and how much of the result it is."""
    numeric = [index for index, column in enumerate(rows.columns) if column.type in NUMERIC]
    cells = ([cell_text(value) for value in row] for row in rows.rows)
    output.show_table([column.name for column in rows.columns], cells, numeric)
    whole = counted(rows.row_count, noun)
    output.say(
        f"({whole})" if len(rows.rows) == rows.row_count else f"(the first {len(rows.rows):,} of {whole})"
    )


def rows_as_json(rows: Rows) -> dict[str, Any]:
    names = [column.name for column in rows.columns]
    records = [dict(zip(names, map(_json_value, row), strict=True)) for row in rows.rows]
    return {"columns": rows.columns, "rows": records, "row_count": rows.row_count}


def emit_csv(columns: Sequence[Column], rows: Sequence[Sequence[object]]) -> None:
    shown = harmless if sys.stdout.isatty() else str
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(shown(column.name) for column in columns)
    writer.writerows([shown(cell_text(value)) for value in row] for row in rows)


def _json_value(value: object) -> object:
    if isinstance(value, float):
        return float(_number_text(value))
    return value.hex() if isinstance(value, bytes) else value


def _number_text(value: float) -> str:
    """15 significant digits, as a spreadsheet shows, which hides the noise of binary fractions."""
    return f"{value + 0.0:.15g}"
