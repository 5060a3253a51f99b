"""Amounts whose side or currency only their cell format shows, as `0.00" Cr"` does."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

from savflow.core.columns import NUMERIC
from savflow.engine.reading.formats.sheets import SheetCells
from savflow.engine.reading.spellings.amounts import Marks, marks_of
from savflow.steps.support.dataset import SourceColumn

_NO_MARKS = Marks("", "")
# Quoted text, a currency with its locale, an escaped character; then what shows no mark; then the rest.
_PIECE = re.compile(r'"([^"]*)"|\[\$([^]-]*)[^]]*]|\\(.)|\[[^]]*]|[_*].|General|(.)')


class AmountFormats:
    """A mark that a whole column shares says nothing about one amount, so it is not read."""

    def __init__(self, cells: SheetCells, header_row: int, declared: Mapping[int, SourceColumn]) -> None:
        marks = {_marks(code) for code in cells.number_formats.values()}
        may_differ = any(each.side for each in marks) or len({each.currency for each in marks} - {""}) > 1
        self._formats = cells.formats(lambda code: _marks(code) != _NO_MARKS) if may_differ else {}
        seen: dict[int, dict[Marks, int]] = {at: {} for row in self._formats.values() for at in row}
        for number, row in cells.rows() if seen else ():
            for at, first_rows in seen.items():
                if number > header_row and type(row[at]) in (int, float) and row[at]:
                    first_rows.setdefault(_marks(self._formats.get(number, {}).get(at, "")), number)
        self.shown: dict[int, bool] = {}  # the columns that are read with marks, and whether with currencies
        self.unread: dict[int, tuple[str, int]] = {}  # what differs in a column of plain numbers, and where
        for at, first_rows in seen.items():
            column = declared.get(at)
            currencies = {each.currency: row for each, row in first_rows.items() if each.currency}
            sides = {each.side: row for each, row in first_rows.items()}
            if len(marked := [*filter(None, sides)]) == 1 and self._needs_no_side(at, marked[0]):
                sides = {}
            reads_sides = bool(column and column.parsing.negative and any(sides))
            if column and column.type in NUMERIC and len(currencies) > 1:
                self.unread[at] = "currencies", sorted(currencies.values())[1]
            if column and column.type in NUMERIC and not reads_sides:
                if len(sides) > 1:
                    self.unread[at] = "sides", sorted(sides.values())[1]
            elif reads_sides or len(sides) > 1 or len(currencies) > 1:
                self.shown[at] = len(currencies) > 1 and at not in self.unread

    def _needs_no_side(self, at: int, side: str) -> bool:
        """A lone letter is a unit, as in `7.5 h`. Under `0 "Dr";0 "Cr"`, the stored sign tells the side."""
        codes = {row[at] for row in self._formats.values() if at in row}
        return len(side) == 1 or all(_negative_side(code) for code in codes if _marks(code).side)

    def text(self, number: int, at: int, amount: float) -> str:
        """In a column that is `shown`."""
        code = self._formats.get(number, {}).get(at, "")
        marks = _marks(code)
        if amount < 0 and (side := _negative_side(code)):
            marks, amount = marks._replace(side=side), -amount
        exact = Decimal(f"{amount:.15g}")
        digits = f"{exact:.{max(2, -int(exact.as_tuple().exponent))}f}"
        currency = marks.currency if self.shown[at] else ""
        return " ".join(filter(None, (digits, currency, marks.side.title())))


def _negative_side(code: str) -> str:
    """The mark that a format shows in place of a minus."""
    side = _marks(code.partition(";")[2]).side
    return "" if side == _marks(code).side else side


@lru_cache
def _marks(code: str) -> Marks:
    """Those that a format gives a positive number."""
    shown = "".join("".join(piece) for piece in _PIECE.findall(code.partition(";")[0]))
    return marks_of(re.sub(r"[#0?][#0?., ]*", " 1 ", shown)) or _NO_MARKS
