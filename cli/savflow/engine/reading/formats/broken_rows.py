"""Rows of delimited text whose cells are not where they belong: cut off, split, shifted or merged.

A short row is no fault in itself, since many programs omit empty last cells. So each rule compares a row with
what the file's first rows have in each column.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from savflow.core.diagnostics import counted

Cells = Sequence[str]
Fault = tuple[str, str]  # the problem, and the fix

CUT_OFF = "export or download it again; if the row is whole, end it with a line break"
QUOTING = 'close the quote; inside a quoted value, write `"` as `""`'
_QUOTE_IT = "put a value that contains `,` in double quotes"
_KINDS = ("date", "number", "text")
_BARE_COMMA = re.compile(r"[^\s,], [^\s,]|,-?[0-9]{1,3},[0-9]{3}\b")
_THOUSANDS = re.compile(r"[-+(]?[^\w\s]?[0-9]{1,3},[0-9]{3}(\.[0-9]+)?[-)]?")
_AMOUNT = re.compile(r".*[0-9][.,]([0-9]+)")
_DATE = re.compile(r"[0-9]{1,4}[-/. ]([0-9]{1,2}|[A-Za-z]{3,9})[-/. ][0-9]{2,4}\b.*")
_NUMBER = re.compile(r"\W{0,3}[0-9][0-9.,'\s]*\W{0,3}")
_ENOUGH_ROWS = 2  # to be sure that a column always has the same decimal places


class RowChecks:
    def __init__(self, first_rows: Sequence[Cells], width: int, delimiter: str) -> None:
        self._width, self._delimiter = width, delimiter
        self._rows = [row for row in first_rows if _filled(row) > 1]
        self._whole = [row for row in self._rows if len(row) >= width and not _filled(row[width:])]
        lengths = sorted(map(len, self._whole))
        # Some programs end every row with a delimiter.
        self.usual_length = lengths[(len(lengths) - 1) // 2] if lengths else width
        regular = [row for row in self._whole if len(row) <= self.usual_length]
        self._kinds = [{_kind(row[at]) for row in regular} for at in range(width)]
        self._seen = Counter((at, _kind(cell)) for row in self._rows for at, cell in enumerate(row))
        self.omits_cells = any(self.is_short(row) for row in self._rows)
        self._split_columns = list(self._columns_that_show_a_split()) if delimiter == "," else []

    def is_short(self, cells: Cells) -> bool:
        """Whether it is a row of the table, by the look of its cells, that lacks some."""
        return 1 < len(cells) < self._width and _filled(cells) > 1 and not self._strangers(cells[:-1])

    def has_shifted(self, cells: Cells, text: str) -> bool:
        """Whether spare empty cells come from a delimiter in a value. `text` is the row as written."""
        for at, (left, right) in enumerate(pairwise(cells[: self._width])):
            joined = left + self._delimiter + right
            if left.strip() and right.strip() and joined in text:
                mended = self._misfits([*cells[:at], joined, *cells[at + 2 :]])
                is_one_value = _THOUSANDS.fullmatch(joined) or _kind(left) == _kind(right) == "text"
                if mended < self._misfits(cells) + bool(is_one_value):
                    return True
        return False

    def split_amount(self, cells: Cells, text: str) -> Fault | None:
        """Where rows omit cells, `1,234.50` without quotes does not make its row too long."""
        for at in self._split_columns:
            amount = ",".join(cells[at : at + 2])
            # Two whole numbers, such as `2,101`, are too common side by side.
            if self._is_split(cells, at) and amount in text and ("." in amount or ",0" in amount):
                problem = f"seems to have the amount `{amount}` split over two cells"
                return problem, _QUOTE_IT
        return None

    def split_value(self, cells: Cells, text: str) -> Fault | None:
        """Likewise `Smith, Jo` or `1,234`, which push the cells after them into columns of another kind."""
        if self._delimiter != "," or not _BARE_COMMA.search(text):
            return None
        others = self._seen - Counter(enumerate(map(_kind, cells))) if cells in self._rows else self._seen

        def strangers(row: Cells) -> int:
            kinds = enumerate(map(_kind, row))
            return sum(
                kind != "empty" and not others[at, kind] and any(others[at, each] for each in _KINDS)
                for at, kind in kinds
            )

        for at, (left, right) in enumerate(pairwise(cells)):
            joined = f"{left},{right}"
            is_name = right.startswith(" ") and _kind(right) == "text" and _filled(cells[at + 2 :])
            is_one = joined in text and (is_name or _THOUSANDS.fullmatch(joined))
            if is_one and strangers(cells) and not strangers([*cells[:at], joined, *cells[at + 2 :]]):
                return f"seems to have `{joined}` split over two cells", _QUOTE_IT
        return None

    def split_row(self, start: Cells, end: Cells) -> Fault | None:
        """Two short rows that make one, where the second does not begin as a row does."""
        if len(start) + len(end) - 1 not in (self._width, self.usual_length) or _kind(start[-1]) == "number":
            return None
        mended = [*start[:-1], f"{start[-1]} {end[0]}", *end[1:]]
        if self._strangers(end) <= self._strangers(mended):
            return None
        problem = f"has {counted(len(start), 'cell')} of {self._width}, and a line break seems to split it"
        return problem, "join its lines, or put the value with the line break in double quotes"

    def cut_off(self, cells: Cells, lengths: set[int]) -> Fault | None:
        """For a last row that has no line end. `lengths` are those of the short rows above it."""
        begins_a_row = len(cells) > 1 or cells[0][:1].isdigit()
        if len(cells) < self._width and len(cells) not in lengths:
            if begins_a_row and self._whole and not self._misfits(cells[:-1]):
                return f"has {counted(len(cells), 'cell')} of {self._width}: the file seems cut off", CUT_OFF
        elif self.lacks_places(cells):
            return "ends in the middle of an amount: the file seems cut off", CUT_OFF
        return None

    def lacks_places(self, last_row: Cells) -> bool:
        """Whether its last cell has fewer decimal places than all those above it."""
        at = len(last_row) - 1
        above = [_places(row[at]) for row in self._rows if len(row) > at and row[at] and row != last_row]
        is_regular = len(above) >= _ENOUGH_ROWS and len(set(above)) == 1
        is_open = re.fullmatch(r"-?[0-9][0-9.,]*", last_row[at]) and not re.fullmatch("0", last_row[at])
        return bool(is_regular and is_open and _places(last_row[at]) < above[0])

    def merged_rows(self, lines: Sequence[str]) -> Fault | None:
        """For a row of several lines, each of which would be a row if a quote did not join them."""
        mark = re.escape(self._delimiter)
        quoted = re.compile(rf'(?<![^{mark}])"([^"]*)"(?![^{mark}])')
        plain = (
            quoted.sub(lambda cell: cell[1].replace(self._delimiter, ""), line.strip("\r\n"))
            for line in lines
        )
        rows = [line.replace('"', "").split(self._delimiter) for line in plain if line]
        if len(rows) < 2 or any(not self._width <= len(row) <= self.usual_length for row in rows):
            return None
        columns = [set(map(_kind, column)) - {"empty"} for column in zip(*rows, strict=False)]
        alike = all(len(kinds) < 2 for kinds in columns) or (
            self._whole and not any(map(self._strangers, rows))
        )
        if self._width > 1 and alike and any(kinds - {"text"} for kinds in columns):
            return f"has a quote that joins {len(rows)} rows into one", QUOTING
        return None

    def _columns_that_show_a_split(self) -> Iterator[int]:
        """Those whose amounts always have decimals, or are never beside another, as a debit and a credit."""
        for at in range(self._width - 1):
            others = [row for row in self._rows if len(row) > at and row[at] and not self._is_split(row, at)]
            amounts = [row for row in others if _kind(row[at]) == "number"]
            if amounts and (
                all(_places(row[at]) for row in amounts)
                or not any(_filled(row[at + 1 : at + 2]) for row in amounts)
            ):
                yield at

    def _is_split(self, cells: Cells, at: int) -> bool:
        return at + 1 < len(cells) and bool(_THOUSANDS.fullmatch(f"{cells[at]},{cells[at + 1]}"))

    def _misfits(self, cells: Cells) -> int:
        """How many cells are of a kind that their column does not have."""
        return sum(
            bool(kinds) and _kind(cell) not in kinds for cell, kinds in zip(cells, self._kinds, strict=False)
        )

    def _strangers(self, cells: Cells) -> int:
        """As `_misfits`, but any cell may be empty, and an empty column may get anything."""
        pairs = zip(map(_kind, cells), self._kinds, strict=False)
        return sum(kind not in {"empty", *kinds} and bool(kinds - {"empty"}) for kind, kinds in pairs)


def _kind(cell: str) -> str:
    cell = cell.strip()
    return (
        "empty"
        if not cell
        else "date"
        if _DATE.fullmatch(cell)
        else "number"
        if _NUMBER.fullmatch(cell)
        else "text"
    )


def _places(cell: str) -> int:
    found = _AMOUNT.fullmatch(cell.strip())
    return len(found[1]) if found else 0


def _filled(cells: Cells) -> int:
    return sum(1 for cell in cells if cell.strip())
