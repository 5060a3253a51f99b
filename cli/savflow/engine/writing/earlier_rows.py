"""Reads the rows that an appended file already holds."""

from __future__ import annotations

import codecs
import csv
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from pathlib import Path

from savflow.core.columns import name_key
from savflow.core.diagnostics import counted
from savflow.core.escaping import unescaped
from savflow.engine.reading.grid import LONGEST_ROW, cell_text
from savflow.engine.writing.pieces import Piece


def earlier_rows(piece: Piece, path: Path) -> Iterator[list[str]]:
    """Those under the header. Fails if the piece's rows cannot be added to them."""
    layout, width = piece.step.layout, len(piece.table.fields)
    if layout.excel:
        top, left = layout.origin
        rows = (cells[left : left + width] for cells in tab_cells(path, piece.tab)[top + layout.header :])
        yield from filter(any, rows)
        return
    records = _csv_records(piece, path)
    first = next(records, None)
    if first is not None:
        piece.check_appendable(list(map(unescaped, first)))
    if first is not None and not layout.header:
        if len(first) < width or any(first[width:]):
            problem = f"its rows have {counted(len(first), 'cell')}, so rows of {width} cannot be added"
            raise piece.refusal(
                "append-columns", problem, "give the output another `file`, or the same columns"
            )
        yield first[:width]
    yield from (cells[:width] for cells in records)


def tab_cells(path: Path, tab: str) -> list[list[str]]:
    """No rows if the workbook has no such tab."""
    from savflow.engine.reading.workbooks import open_workbook

    with open_workbook(path) as workbook:
        for name in workbook.sheet_names:
            if name_key(name) == name_key(tab):
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                return [[cell_text(cell) for cell in cells] for cells in rows]
    return []


def comparable(cells: list[str]) -> tuple[object, ...]:
    """Equal for two rows that differ only as saving them in Excel would make them."""
    values = [_comparable(unescaped(cell).strip()) for cell in cells]
    while values and values[-1] == "":
        values.pop()
    return tuple(values)


def _comparable(cell: str) -> object:
    if cell[-1:].isdigit():
        with suppress(InvalidOperation):
            if (number := Decimal(cell)).is_finite():
                return number
    return cell.lower() if cell in ("TRUE", "FALSE") else cell.removesuffix(" 00:00:00")


def _csv_records(piece: Piece, path: Path) -> Iterator[list[str]]:
    layout = piece.step.layout
    resave = f"save it as CSV in {layout.encoding.upper()} again, so that it does not mix two encodings"
    if layout.encoding != "utf-8" and _is_utf8_beyond_ascii(path):
        raise piece.refusal("data-encoding", "it has been saved as UTF-8", resave)
    csv.field_size_limit(LONGEST_ROW)
    with path.open(
        encoding="utf-8-sig" if layout.encoding == "utf-8" else layout.encoding, newline=""
    ) as file:
        reader = csv.reader(file, delimiter=layout.delimiter, strict=True)
        try:
            yield from filter(None, reader)
        except UnicodeDecodeError:
            raise piece.refusal(
                "data-encoding", f"it is no longer {layout.encoding.upper()}", resave
            ) from None
        except csv.Error:
            problem = f"a quote at or before line {reader.line_num} does not end its cell"
            raise piece.refusal("unreadable-data", problem, "close the quote, and run again") from None


def _is_utf8_beyond_ascii(path: Path) -> bool:
    """Such bytes are also valid Windows-1252, so decoding alone would not notice."""
    with suppress(UnicodeDecodeError), path.open("rb") as file:
        return sum(not text.isascii() for text in codecs.iterdecode(file, "utf-8")) > 0
    return False
