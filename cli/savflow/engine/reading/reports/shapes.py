"""What each column of a table holds, and which of those cells each row has."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise
from typing import Any

from savflow.core.columns import TEMPORAL
from savflow.engine.reading.grid import Record, cell_text
from savflow.engine.reading.reports import words
from savflow.engine.reading.reports.cells import (
    AmountMarks,
    CellKind,
    amount_in,
    is_dash,
    is_id,
    is_rule,
    is_unit,
    kind_of,
    spelling_of,
)
from savflow.steps.support.dataset import SourceColumn

Amounts = dict[int, Decimal]  # by the column's position

_NAMES_A_KEY = re.compile(
    r"(?i)(\b|_)(id|no|nr|ref|doc|year|jahr|code|konto|account|acct|beleg|invoice|number|date|datum)(\b|_)|#"
)


@dataclass(slots=True, eq=False)
class ShapedRow:
    """One row, or a run of rows that are lines beyond doubt."""

    number: int
    cells: Sequence[str] = ()  # trimmed; a run has none
    amounts: Amounts = field(default_factory=dict)
    balances: Amounts = field(default_factory=dict)  # in the columns of a running balance
    has: frozenset[int] = frozenset()  # the other columns in which it has what a line would
    label: str = ""
    says_total: bool = False
    says_balance: bool = False
    lines: int = 1
    addends: Counter[int] | None = None  # a run's amounts that are not zero
    run_ends: tuple[Sequence[str], Sequence[str]] = (), ()  # the cells of its first and last lines

    @property
    def is_run(self) -> bool:
        return self.addends is not None

    @property
    def filled(self) -> list[int]:
        return [at for at, cell in enumerate(self.cells) if cell]

    @property
    def is_only_a_total(self) -> bool:
        """It says so where no line could, as in a column of dates."""
        return self.says_total and not self.has

    @property
    def is_worded(self) -> bool:
        return self.says_total or self.says_balance


class Shape:
    """The columns of a table, going by its first rows."""

    def __init__(
        self,
        names: Sequence[str],
        sample: Sequence[Record],
        summed: Collection[int] = (),
        declared: Mapping[int, SourceColumn] | None = None,
    ) -> None:
        """`summed` are known to be amounts. A column's `blanks`, such as `Pending`, count as its values."""
        self.width = len(names)
        declared = declared or {}
        self._blanks = {at: column.parsing.blanks for at, column in declared.items()}
        rows = [(cells, self.texts(cells)) for _, cells in sample]
        # Headings and notes mostly have only a first cell.
        rows = [row for row in rows if (any(row[1][1:]) or self.width == 1) and not is_rule(row[1])]
        columns = [[texts[at] for _, texts in rows if texts[at]] for at in range(self.width)]
        self.kinds: list[CellKind] = [
            "date" if at in declared and declared[at].type in TEMPORAL else _kind_of_column(cells)
            for at, cells in enumerate(columns)
        ]
        numbers = [at for at, kind in enumerate(self.kinds) if kind == "number" or at in summed]
        self._spellings = {
            at: spelling_of(texts[at] for cells, texts in rows if texts[at] and isinstance(cells[at], str))
            for at in numbers
        }
        keys = [at for at in numbers if at not in summed and _is_key(names[at], columns[at], at, numbers)]
        numbers = [at for at in numbers if at not in keys]
        values = [found for cells, texts in rows if (found := self._amounts(cells, texts, numbers))]
        first = [(row, Counter(map(abs, row.values()))) for row in values[:60]]
        self.running = [at for at in numbers if at not in summed and _is_running(at, first)]
        self.amounts = [at for at in numbers if at not in self.running]
        self.others = [at for at in range(self.width) if at not in numbers]
        self.dates = {at for at in self.others if self.kinds[at] == "date"}
        self.ids = {at for at in self.others if at not in self.dates and _are_ids(columns[at], len(values))}
        self._longest_count = {at: _longest_count(columns[at]) for at in self.ids}

    def texts(self, cells: Sequence[Any]) -> list[str]:
        texts = [(cell if type(cell) is str else cell_text(cell)).strip() for cell in cells[: self.width]]
        return texts + [""] * (self.width - len(texts))

    def row(self, number: int, cells: Sequence[Any]) -> ShapedRow:
        texts = self.texts(cells)
        has = frozenset(at for at in self.others if texts[at] and self._fits(at, texts[at]))
        label = " ".join(
            texts[at] for at in self.others if texts[at] and not (at in has and at in self.dates)
        )
        amounts, balances = (self._amounts(cells, texts, each) for each in (self.amounts, self.running))
        if not label and not has and all(is_unit(text) for text in texts if text):
            amounts, balances = {}, {}  # among units, a dash is no zero
        if not label:  # it may stand in a column of amounts
            label = " ".join(
                texts[at] for at in self._spellings if texts[at] and not (at in amounts or at in balances)
            )
        label = words.unspaced(label)
        return ShapedRow(
            number, texts, amounts, balances, has, label, words.says_total(label), words.says_balance(label)
        )

    def with_runs(self, records: Iterable[Record], keys: Sequence[int]) -> Iterator[ShapedRow]:
        """Adds up each run of rows that are lines beyond doubt, which spares a long file time and memory."""
        run: ShapedRow | None = None
        addends: Counter[int] = Counter()
        labels = [at for at in self.others if self.kinds[at] == "text" and at not in self.ids]
        for number, cells in records:
            texts = self.texts(cells)
            amounts = self._amounts(cells, texts, self.amounts)
            has_keys = all(texts[at] and self._fits(at, texts[at]) for at in keys)
            if not (keys and amounts and has_keys) or any(words.has_a_word(texts[at]) for at in labels):
                row = self.row(number, cells)
                if not (amounts and has_keys) or row.is_worded:
                    yield from (run, row) if run else (row,)
                    run = None
                    continue
            if run is None:
                addends = Counter()
                run = ShapedRow(number, has=frozenset(self.others), lines=0, addends=addends)
            run.lines += 1
            run.run_ends = run.run_ends[0] or texts, texts
            for at, value in amounts.items():
                run.amounts[at] = run.amounts.get(at, 0) + value
                addends[at] += bool(value)
        if run:
            yield run

    def has_id(self, row: ShapedRow) -> bool:
        return bool(self.ids & row.has)

    def has_date(self, row: ShapedRow) -> bool:
        return bool(self.dates & row.has)

    def _fits(self, at: int, cell: str) -> bool:
        """A label in a column of dates, numbers or ids is not one of its values."""
        kind = self.kinds[at]
        if cell in self._blanks.get(at, ()):
            return True
        if cell.isdecimal() and len(cell) <= self._longest_count.get(at, 0):
            return False
        if kind == "text":
            return at not in self.ids or is_id(cell)
        return (cell[0].isdigit() and cell[-1].isdigit()) or (kind == "date" and kind_of(cell) == kind)

    def _amounts(self, cells: Sequence[Any], texts: Sequence[str], columns: Iterable[int]) -> Amounts:
        found = {}
        for at in columns:
            if texts[at]:
                is_stored = type(cells[at]) in (int, float)
                text = f"{cells[at]:.6f}" if is_stored else texts[at]
                if (
                    value := amount_in(text, AmountMarks() if is_stored else self._spellings[at])
                ) is not None:
                    found[at] = value
        return found


def _kind_of_column(cells: Sequence[str]) -> CellKind:
    """Labels of totals may outnumber the dates that share their column."""
    kinds = Counter(kind_of(cell) for cell in cells[:300] if not is_dash(cell))
    if kinds["date"] and kinds["date"] * 4 >= kinds.total():
        return "date"
    is_number = kinds["number"] * 2 >= kinds.total() and (kinds["number"] or cells)
    return "number" if is_number else "text"


def _is_key(name: str, cells: Sequence[str], at: int, numbers: Sequence[int]) -> bool:
    """Whether a column of numbers names things, as an account or a document number does."""
    found = [cell for cell in cells if kind_of(cell) == "number"]
    are_whole = all(map(str.isdecimal, found))
    if len(numbers) == 1 or not are_whole:
        return (len(numbers) > 1 or are_whole) and at == 0 and bool(_NAMES_A_KEY.search(name))
    if at == 0 or _NAMES_A_KEY.search(name):
        return True
    counts_up = len(found) > 1 and all(int(b) - int(a) == 1 for a, b in pairwise(found))
    one_length = len({len(cell) for cell in found}) == 1 and len(found[0]) > 5
    return at != numbers[-1] and (counts_up or one_length)


def _is_running(at: int, rows: Sequence[tuple[Amounts, Counter[Decimal]]]) -> bool:
    """Whether the column mostly moves by another amount of the row, in a file sorted either way.

    Each row comes with a count of its amounts' sizes, so that a wide one is not searched for each column.
    """
    pairs = [(a, b) for a, b in pairwise(rows) if at in a[0] and at in b[0]]
    moved = [0, 0]
    for pair in pairs:
        change = abs(pair[1][0][at] - pair[0][0][at])
        for side, (row, sizes) in enumerate(pair):
            moved[side] += change > 0 and sizes.get(change, 0) > (abs(row[at]) == change)
    return max(moved) * 2 > max(len(pairs), 2)


def _are_ids(cells: Sequence[str], rows: int) -> bool:
    ids = [cell for cell in cells if is_id(cell)]
    return len(ids) > 1 and len(set(ids)) == len(ids) and len(ids) * 2 >= rows


def _longest_count(ids: Sequence[str]) -> float:
    """A trailer record has its count where lines have ids, which have letters or are much longer."""
    lengths = sorted(len(cell) for cell in ids if cell.isdecimal())
    return lengths[1] - 2 if lengths[1:] else math.inf
