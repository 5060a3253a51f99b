"""Writes values as cells, in which text stays text: no formulas, links or lost zeros."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from html import escape
from typing import Any

from xlsxwriter.utility import xl_col_to_name

from savflow.core.columns import FLOAT_DIGITS, DataType, places
from savflow.engine.writing.partitions import Partition
from savflow.engine.writing.xlsx.book import Book
from savflow.engine.writing.xlsx.package import Element, parse
from savflow.engine.writing.xlsx.sheet import Sheet, cells_of, put_cells

_EXACT_BELOW = 10**FLOAT_DIGITS  # Excel keeps 15 digits, so a longer integer or decimal is written as text
_MOST_PLACES = 30  # in a number format
_DATE_FORMATS: dict[type, str] = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
# Day 0, and the first day that Excel has right: it takes 1900 for a leap year.
_FROM_1900 = datetime(1899, 12, 30), datetime(1900, 3, 1)
_FROM_1904 = datetime(1904, 1, 1), datetime(1904, 1, 2)
_DAY = timedelta(days=1)
# What XML cannot contain, and text that looks like Excel's escape for it.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


class RowWriter:
    def __init__(self, book: Book, sheet: Sheet, partition: Partition) -> None:
        self._sheet, self._styles = sheet, book.styles
        self._day_zero, self._first_day = _FROM_1904 if book.counts_from_1904 else _FROM_1900
        left, fields = partition.step.layout.origin[1], partition.table.fields
        self._columns = range(left, left + len(fields))
        self._letters = [xl_col_to_name(column) for column in self._columns]
        self._formats = [
            _number_format(digits, field.type) for digits, field in zip(partition.digits, fields, strict=True)
        ]

    def rows(self, top: int, rows: Sequence[Sequence[Any]], bold: bool = False) -> Iterator[bytes]:
        """The XML of rows from `top` on. They keep the formats and other cells that the tab has there."""
        sheet, numbers = self._sheet, range(top, top + len(rows))
        for number, row in sheet.edit(number for number in numbers if number in sheet.rows):
            cells = self._cells(number, rows[number - top], self._styles_in(row, bold))
            put_cells(row, cells_of(parse(f'<row xmlns="{sheet.namespace}">{cells}</row>'.encode())))
            row.attrib.pop("hidden", None)
        styles = self._styles_in(None, bold)
        for number, values in zip(numbers, rows, strict=True):
            yield sheet.rows.get(number) or sheet.row_xml(number, self._cells(number, values, styles))

    def _styles_in(self, row: Element | None, bold: bool) -> list[int]:
        cells = {} if row is None else cells_of(row)
        styles = [
            int(cells[column].get("s", 0)) if column in cells else self._sheet.style_at(row, column)
            for column in self._columns
        ]
        return [self._styles.bold(style) for style in styles] if bold else styles

    def _cells(self, number: int, values: Sequence[Any], styles: list[int]) -> str:
        cells = []
        for letter, value, style, form in zip(self._letters, values, styles, self._formats, strict=True):
            if value is None or value == "":
                continue
            kind = type(value)
            if (kind is float and math.isfinite(value)) or (kind is int and abs(value) < _EXACT_BELOW):
                style, content = self._styles.formatted(style, form), f"><v>{value or 0:.15G}</v>"
            elif kind is Decimal:
                text = f"{value:f}"
                if len(text) <= FLOAT_DIGITS or len(text.replace(".", "").strip("-0")) <= FLOAT_DIGITS:
                    style, content = self._styles.formatted(style, form), f"><v>{text}</v>"
                else:
                    content = _text(text)
            elif kind is bool:
                content = f' t="b"><v>{value:d}</v>'
            elif kind in _DATE_FORMATS and (moment := _moment(value)) >= self._first_day:
                style = self._styles.formatted(style, _DATE_FORMATS[kind])
                content = f"><v>{(moment - self._day_zero) / _DAY:.16G}</v>"
            else:
                content = _text(str(value))
            styled = f' s="{style}"' if style else ""
            cells.append(f'<c r="{letter}{number + 1}"{styled}{content}</c>')
        return "".join(cells)


def _number_format(digits: int | None, data_type: DataType) -> str:
    # Excel's general format would show 5.00 as 5, and a 12-digit id as 1.23457E+11.
    digits = places(data_type) if digits is None else digits
    return "General" if digits is None else f"0.{'0' * min(digits, _MOST_PLACES)}".rstrip(".")


def _moment(value: date) -> datetime:
    return value if isinstance(value, datetime) else datetime.combine(value, time())


def _text(text: str) -> str:
    text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
    spaces = ' xml:space="preserve"' if text != text.strip() else ""
    return f' t="inlineStr"><is><t{spaces}>{text}</t></is>'
