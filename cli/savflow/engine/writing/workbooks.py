"""Writes a workbook, in which text stays text: no formulas, links or lost zeros."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import chain
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from savflow.core.columns import name_key
from savflow.engine.database import Database
from savflow.engine.writing.pieces import Piece
from savflow.engine.writing.printing import printed

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 1_048_576, 16_384, 32_767
_CREATED = datetime(2000, 1, 1)  # fixed, so that the same rows give the same bytes
_EXACT_BELOW = 10**15  # Excel keeps 15 digits, so a longer whole number is written as text
_FIRST_DAY = (1900, 3)  # before it, Excel has no dates or is a day out
_WIDEST = 50
_MOST_OPEN_FILES = 100  # writing rows as they come keeps a file open for each tab


def write_workbook(pieces: Sequence[Piece], database: Database, grown: Path | None, scratch: Path) -> None:
    """Writes to `scratch`. `grown` is the workbook that it replaces, if any of its tabs is appended to."""
    earlier = _earlier_tabs(grown) if grown and grown.exists() else {}
    # The tab that stands for no rows is needed only where the workbook would have none at all.
    pieces = [piece for piece in pieces if not piece.stands_in] or ([] if earlier else pieces[:1])
    options = {
        "constant_memory": len(pieces) + len(earlier) <= _MOST_OPEN_FILES,
        "tmpdir": str(database.folder),
    }
    with Workbook(str(scratch), options) as workbook:
        workbook.set_properties({"created": _CREATED})
        writer = _Writer(workbook, database)
        for piece in pieces:
            _, rows = earlier.pop(name_key(piece.tab), ("", []))
            writer.write(piece, rows if piece.step.layout.append else [])
        # A tab per value that gets no new rows this time keeps its old ones.
        for name, rows in earlier.values():
            sheet = workbook.add_worksheet(name)
            for number, cells in enumerate(rows):
                writer.write_row(sheet, number, 0, cells, [None] * len(cells))


class _Writer:
    def __init__(self, workbook: Any, database: Database) -> None:
        self.workbook = workbook
        self.connection = database.connection
        self.bold = workbook.add_format({"bold": True})
        forms = {
            date: "yyyy-mm-dd",
            datetime: "yyyy-mm-dd hh:mm:ss",
            time: "hh:mm:ss",
            timedelta: "[h]:mm:ss",
        }
        self.dates = {kind: workbook.add_format({"num_format": form}) for kind, form in forms.items()}

    def write(self, piece: Piece, earlier: list[list[Any]]) -> None:
        layout, fields = piece.step.layout, piece.table.fields
        top, left = layout.origin
        earlier = [cells[left:] for cells in earlier[top:]]
        if earlier:
            piece.check_appendable([str(cell) for cell in earlier[0]])
            earlier = earlier[layout.header :]
        sheet = self.workbook.add_worksheet(piece.tab)
        for column, width in enumerate(self._widths(piece, top + layout.header + len(earlier)), left):
            sheet.set_column(column, column, width)
        if layout.header:
            self.write_row(sheet, top, left, [field.name for field in fields], [self.bold] * len(fields))
            sheet.freeze_panes(top + 1, 0)
        formats = [
            self._number_format(digits, field.type)
            for digits, field in zip(piece.digits, fields, strict=True)
        ]
        for number, cells in enumerate(chain(earlier, self._rows(piece)), top + layout.header):
            self.write_row(sheet, number, left, cells, formats)

    def write_row(
        self, sheet: Any, row: int, left: int, cells: Sequence[Any], formats: Sequence[Any]
    ) -> None:
        for column, (cell, style) in enumerate(zip(cells, formats, strict=False), left):
            kind = type(cell)
            if cell is None or cell == "":
                continue
            if kind is float and math.isfinite(cell):
                sheet.write_number(row, column, float(f"{cell:.15g}") or 0, style)
            elif kind is int and abs(cell) < _EXACT_BELOW:
                sheet.write_number(row, column, cell, style)
            elif kind is bool:
                sheet.write_boolean(row, column, cell)
            elif kind in self.dates and not (isinstance(cell, date) and (cell.year, cell.month) < _FIRST_DAY):
                sheet.write_datetime(row, column, cell, self.dates[kind])
            else:
                _write_text(sheet, row, column, str(getattr(cell, "value", cell)), style)

    def _number_format(self, digits: int | None, data_type: str) -> Any:
        if digits is None:
            # Excel's general format would show a 12-digit id as 1.23457E+11.
            return self.workbook.add_format({"num_format": "0"}) if data_type == "integer" else None
        return self.workbook.add_format({"num_format": f"0.{'0' * digits}".rstrip(".")})

    def _widths(self, piece: Piece, rows_before: int) -> list[int]:
        """Wide enough that no date or amount shows as ####. Refuses what a sheet cannot hold."""
        fields = piece.table.fields
        lengths = ", ".join(
            f"max(length({printed(field, digits)}))"
            for field, digits in zip(fields, piece.digits, strict=True)
        )
        [(rows, *longest)] = self.connection.execute(
            f"SELECT count(*), {lengths} FROM {piece.table.name} WHERE {piece.where}"
        ).fetchall()
        help = "write a `.csv` file instead"
        for needed, most, noun in (
            (rows_before + rows, MOST_ROWS, "rows"),
            (piece.step.layout.origin[1] + len(fields), MOST_COLUMNS, "columns"),
        ):
            if needed > most:
                raise piece.refusal("limit", f"it needs {needed:,} {noun}, and Excel holds {most:,}", help)
        for field, length in zip(fields, longest, strict=True):
            if length and length > LONGEST_TEXT:
                problem = (
                    f"`{field.name}` has a value of {length:,} characters, and a cell holds {LONGEST_TEXT:,}"
                )
                raise piece.refusal("limit", problem, help)
        return [
            min(max(length or 0, len(field.name)) + 2, _WIDEST)
            for field, length in zip(fields, longest, strict=True)
        ]

    def _rows(self, piece: Piece) -> Iterator[Sequence[Any]]:
        columns = (printed(field) if field.type == "binary" else field.sql for field in piece.table.fields)
        result = self.connection.execute(piece.select(", ".join(columns)))
        while rows := result.fetchmany(10_000):
            yield from rows


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich-text markup, and write it unescaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text, style)


def _earlier_tabs(path: Path) -> dict[str, tuple[str, list[list[Any]]]]:
    from savflow.engine.reading.workbooks import open_workbook

    with open_workbook(path) as workbook:
        return {
            name_key(name): (
                name,
                workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False, preserve_errors=True
                ),
            )
            for name in workbook.sheet_names
        }
