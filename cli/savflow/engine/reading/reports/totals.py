"""The arithmetic of a report: which rows add up others, and which balances lead to each other."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import permutations
from typing import Literal, NamedTuple

from savflow.engine.reading.reports.shapes import Amounts, ShapedRow

# What the arithmetic may make of a row. One that is not listed is a line.
Standing = Literal[
    "apart",  # not a line, and no total: a group may start or end here
    "likely",  # has the shape of a total
    "worded",  # has the shape of a line, and the label of a total
    "possible",  # nothing but its amounts could make it a total
]

_PLACES = 4  # of a comparison, which forgives a workbook's floats
FEWEST_DIGITS = 3  # smaller sums often happen by chance


class Sum(NamedTuple):
    """The lines between two places of a table."""

    amounts: Amounts
    addends: Counter[int]  # how many are not zero, in each column
    lines: int
    edge: int  # the number of a row at the far end


class FoundTotal(NamedTuple):
    row: ShapedRow
    of: Sum
    agrees: tuple[int, ...]  # the columns that add up
    counts_strays: bool = False  # among its lines are the rows that have a total's shape and add up nothing

    @property
    def leads(self) -> bool:
        return self.of.edge > self.row.number

    @property
    def digits(self) -> int:
        """How unlikely it is to be chance. An amount that only repeats one line proves nothing."""
        return digits_in(self.row.amounts[at] for at in self.agrees if self.of.addends[at] > 1)

    def covers(self, row: ShapedRow) -> bool:
        return min(self.of.edge, self.row.number) <= row.number <= max(self.of.edge, self.row.number)


class LineSums:
    def __init__(self, rows: Iterable[ShapedRow] = ()) -> None:
        self.amounts: Amounts = {}
        self.lines = 0
        self.rows: list[ShapedRow] = []
        for row in rows:
            self.add(row)

    def add(self, row: ShapedRow) -> None:
        self.lines += row.lines
        self.rows.append(row)
        for at, value in row.amounts.items():
            self.amounts[at] = self.amounts.get(at, 0) + value

    def is_described_by(self, row: ShapedRow) -> bool:
        """Whether the row gives the number of these lines, or their average."""
        return self.lines > 1 and all(
            same(value, Decimal(self.lines))
            or abs(value - self.amounts.get(at, 0) / Decimal(self.lines)) < 0.006
            for at, value in row.amounts.items()
        )


class _Tally:
    """The sums so far, and what they were at each place where a group may start."""

    def __init__(self, start: int) -> None:
        self._now = Sum({}, Counter(), 0, start)
        self._marks: dict[tuple[int, Decimal], list[Sum]] = {}
        self._start = self._last = Sum({}, Counter(), 0, start)
        self._group = "", self._start  # the latest label in the first column, and where it began

    def _copy(self, row: ShapedRow) -> Sum:
        return Sum(dict(self._now.amounts), self._now.addends.copy(), self._now.lines, row.number)

    def add(self, row: ShapedRow) -> None:
        if row.is_run or row.cells[0] not in ("", self._group[0]):
            self._group = row.cells[0] if row.cells else "", self._copy(row)
        for at, value in row.amounts.items():
            self._now.amounts[at] = self._now.amounts.get(at, 0) + value
            self._now.addends[at] += row.addends[at] if row.addends is not None else bool(value)
        self._now = self._now._replace(lines=self._now.lines + row.lines)

    def mark(self, row: ShapedRow, columns: Iterable[int]) -> None:
        if self._now.lines > self._last.lines:
            self._last = self._copy(row)
            for at in columns:
                key = at, round(self._last.amounts.get(at, Decimal(0)), _PLACES)
                self._marks.setdefault(key, []).append(self._last)

    def total(self, row: ShapedRow, columns: Collection[int]) -> FoundTotal | None:
        """The group that ends here and agrees with the row in the most columns."""
        stated = {at: row.amounts[at] for at in columns if at in row.amounts}
        starts = [self._last, self._start]
        starts += [self._group[1]] if self._group[0] and self._group[0] in row.label else []
        for at, value in stated.items():
            starts += self._marks.get((at, round(self._now.amounts.get(at, 0) - value, _PLACES)), [])[-2:]
        found = []
        for start in {id(each): each for each in starts}.values():  # many columns lead to the same start
            sums = {at: self._now.amounts.get(at, 0) - start.amounts.get(at, Decimal(0)) for at in stated}
            agrees = tuple(at for at, value in stated.items() if same(value, sums[at]))
            # A zero agrees too easily, unless there is nothing else.
            is_shown = any(stated[at] for at in agrees) or 0 < len(agrees) == len(stated)
            if is_shown and (lines := self._now.lines - start.lines):
                found.append(
                    FoundTotal(row, Sum(sums, self._now.addends - start.addends, lines, start.edge), agrees)
                )
        return max(found, key=lambda total: len(total.agrees), default=None)


def digits_in(sums: Iterable[Decimal]) -> int:
    return sum(len(value.normalize().as_tuple().digits) + (value % 100 == 0) for value in sums if value)


def same(a: Decimal, b: Decimal) -> bool:
    return not round(a - b, _PLACES)


def find_totals(
    rows: Sequence[ShapedRow], standing: Mapping[ShapedRow, Standing], columns: Collection[int]
) -> dict[ShapedRow, FoundTotal]:
    """The reading that explains the most rows. Totals may follow their lines or lead them."""
    best: dict[ShapedRow, FoundTotal] = {}
    wanted = [row for row in rows if standing.get(row) in ("likely", "worded")]
    for strays_are_lines in (False, True):
        for orders in ((rows, rows[::-1]), (rows[::-1], rows)):
            found: dict[ShapedRow, FoundTotal] = {}
            for order in orders:
                found |= _sweep(order, standing, columns, set(found), strays_are_lines)
            best = max(best, found, key=len)
            if all(row in best for row in wanted):
                return best
    return best


def _sweep(
    rows: Sequence[ShapedRow],
    standing: Mapping[ShapedRow, Standing],
    columns: Collection[int],
    known: Collection[ShapedRow],
    strays_are_lines: bool,
) -> Iterator[tuple[ShapedRow, FoundTotal]]:
    tally = _Tally(rows[0].number if rows else 0)
    for row in rows:
        stands = "apart" if row in known else standing.get(row)
        total = tally.total(row, columns) if stands in ("likely", "worded", "possible") else None
        if total and (stands != "possible" or total.digits >= FEWEST_DIGITS):
            yield row, total._replace(counts_strays=strays_are_lines)
        elif stands != "apart" and (stands != "likely" or (strays_are_lines and not row.is_only_a_total)):
            tally.add(row)
            continue
        tally.mark(row, columns)


def net_changes(amounts: Amounts) -> set[Decimal]:
    """How far these sums may move a balance: each by itself, or credits with or against debits."""
    values = [*amounts.values()][:6]
    nets = [*values, *(a + sign * b for a, b in permutations(values, 2) for sign in (1, -1))]
    return {round(abs(net), _PLACES) for net in nets or [Decimal(0)]}


def stated_in(balance: ShapedRow) -> Amounts:
    """Without the zeros that only fill the other columns."""
    amounts = balance.amounts | balance.balances
    return {at: value for at, value in amounts.items() if value} or amounts


def leads_to(opening: ShapedRow, closing: ShapedRow, moved: Amounts) -> bool:
    """A balance may stand under debits at one end, and under credits at the other."""
    return any(
        round(abs(end - start * (1 if at == to else sign)), _PLACES) in net_changes(moved)
        for at, start in stated_in(opening).items()
        for to, end in stated_in(closing).items()
        for sign in (1, -1)
    )


def follows_from(row: ShapedRow, totals: Sequence[ShapedRow]) -> bool:
    """Whether a row nets earlier totals, as a profit or a difference does."""
    if not any(row.amounts.values()):
        return bool(totals)
    for at, value in row.amounts.items():
        earlier = [total.amounts[at] for total in totals[-6:] if at in total.amounts]
        across = [*filter(None, totals[-1].amounts.values())] if totals else []
        choices = [pair for values in (earlier, across) for pair in permutations(values, 2)]
        nets = [a + sign * b for a, b in choices for sign in (1, -1)]
        nets += [a - b - c for a, b, c in permutations(earlier, 3)]
        if value and any(same(value, net) for net in nets):
            return True
    return False


def nets_those_above(row: ShapedRow, above: Sequence[ShapedRow]) -> bool:
    """Whether it is one of the rows above, with or less the lines between the two."""
    between: Amounts = dict.fromkeys(row.amounts, Decimal(0))
    for start in reversed(above):
        for sign in (1, -1) if any(between.values()) else ():
            if all(
                same(value, start.amounts.get(at, 0) + sign * between[at])
                for at, value in row.amounts.items()
            ):
                return True
        if not start.says_total:
            between = {at: value + start.amounts.get(at, 0) for at, value in between.items()}
    return False


def adds_up_some(row: ShapedRow, lines: Sequence[ShapedRow]) -> bool:
    """Whether it adds up the amounts of one sign, or the lines that share a cell with it, as a currency."""
    if any(line.is_run for line in lines):
        return False
    named = {*row.cells, *row.label.split()} - {""}
    keys = {(at, line.cells[at]) for line in lines for at in line.has if line.cells[at] in named}
    parts = [[line for line in lines if line.cells[at] == cell] for at, cell in keys]

    def agrees(at: int, value: Decimal) -> bool:
        amounts = [line.amounts.get(at, Decimal(0)) for line in lines]
        by_sign = (sum((abs(each) for each in amounts if each * sign > 0), Decimal(0)) for sign in (1, -1))
        by_cell = (sum((line.amounts.get(at, Decimal(0)) for line in part), Decimal(0)) for part in parts)
        return any(same(abs(value), each) for each in by_sign) or any(same(value, each) for each in by_cell)

    return all(agrees(at, value) for at, value in row.amounts.items() if value)
