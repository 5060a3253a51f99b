"""Ranges of cells, and the references to them in Excel's formulas."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from string import digits
from typing import NamedTuple

from xlsxwriter.utility import xl_range

from savflow.steps.support.dataset import cell_position

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384

_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?[0-9]+"
_WORD = r"""[^\s'"!(),;:+\-*/^&=<>{}\[\]%@#]+"""
_TOKEN = re.compile(
    rf"""
    "[^"]*"                                    # text
    | \[[0-9]+\]                               # another workbook
    | (?P<bracket>\[)(?:'.|[^\[\]'])*\]        # a table's column
    | (?:(?P<tab>'(?:[^']|'')+'|{_WORD}(?::{_WORD})?)!)?
      (?: (?P<cells>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(\[])
        | (?P<name>{_WORD}) )
    | (?P<colon>:)
    """,
    re.VERBOSE | re.IGNORECASE,
)


class CellRange(NamedTuple):
    """Counted from 0, with both ends included."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    @lru_cache(1024)  # formulas that were copied down repeat their fixed ranges
    def parse(cls, text: str) -> CellRange:
        """From `B2`, `$B$2:C9`, `B:C` or `2:9`."""
        first, _, last = text.replace("$", "").partition(":")
        if first.isalpha():
            first, last = f"{first}1", f"{last}{MOST_ROWS}"
        elif first.isdigit():
            first, last = f"A{first}", f"XFD{last}"
        top, left = position(first)
        if not last:
            return cls(top, left, top, left)
        bottom, right = position(last)
        return cls(min(top, bottom), min(left, right), max(top, bottom), max(left, right))

    def __str__(self) -> str:
        return str(xl_range(*self))

    @property
    def rows(self) -> range:
        return range(self.top, self.bottom + 1)

    @property
    def columns(self) -> range:
        return range(self.left, self.right + 1)

    def overlaps(self, other: CellRange) -> bool:
        return max(self.top, other.top) <= min(self.bottom, other.bottom) and (
            max(self.left, other.left) <= min(self.right, other.right)
        )

    def union(self, other: CellRange) -> CellRange:
        return CellRange(
            min(self.top, other.top),
            min(self.left, other.left),
            max(self.bottom, other.bottom),
            max(self.right, other.right),
        )


WHOLE_TAB = CellRange(0, 0, MOST_ROWS - 1, MOST_COLUMNS - 1)


def position(cell: str) -> tuple[int, int]:
    """`cell_position`, quick enough to call for every cell."""
    letters = cell.rstrip(digits)
    return int(cell[len(letters) :]) - 1, _column(letters)


@cache
def _column(letters: str) -> int:
    return cell_position(f"{letters}1")[1]


class References(NamedTuple):
    ranges: list[tuple[str, CellRange]]  # each with its tab, which is empty for the formula's own
    # Of functions, tables and defined names, in lower case. Also `[` for a table's column, and `:` for a
    # range with a computed end, as in `A1:INDEX(...)`.
    names: list[str]


def references(formula: str) -> References:
    found = References([], [])
    for bracket, tab, cells, name, colon in _TOKEN.findall(formula):
        if cells:
            found.ranges.append((tab.strip("'").replace("''", "'"), CellRange.parse(cells)))
        elif (word := bracket or colon or name) and not word[0].isdigit():
            found.names.append(word.casefold())
    return found


def filled_down(formula: str, rows: int) -> str:
    """The formula as Excel would copy it so many rows down."""

    def moved(token: re.Match[str]) -> str:
        if not token["cells"]:
            return token[0]
        cells = re.sub(r"(?<![$0-9])[0-9]+", lambda row: str(int(row[0]) + rows), token["cells"])
        return token[0].removesuffix(token["cells"]) + cells

    return _TOKEN.sub(moved, formula)
