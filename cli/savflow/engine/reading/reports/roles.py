"""Gives each row its role, under a rule that says what every real line has."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import pairwise, takewhile, zip_longest
from typing import NamedTuple

from savflow.engine.reading.reports import words
from savflow.engine.reading.reports.cells import is_rule, is_unit, kind_of
from savflow.engine.reading.reports.shapes import Amounts, Shape, ShapedRow
from savflow.engine.reading.reports.totals import (
    FEWEST_DIGITS,
    FoundTotal,
    Standing,
    adds_up_some,
    digits_in,
    find_totals,
    follows_from,
    leads_to,
    nets_those_above,
    same,
    stated_in,
)

# Why a row is left out, as the manifest says it.
BLANK, TITLE, RULE, HEADER, HEADING, NOTE = "blank", "title", "rule", "repeated header", "heading", "note"
TOTAL, BALANCE, HIDDEN, DROPPED = "total", "balance", "hidden", "drop_rows"
_PAGE_NUMBER = re.compile(r"(?i)\b(page|seite|p[aá]gina|blad|sida|side|strona)\W*[0-9]+")
_MOST_NETTED = 200


class Rule(NamedTuple):
    """A source's `report`, with positions for names."""

    lines_have: tuple[int, ...] = ()
    totals: tuple[int, ...] = ()
    sections: int = 0  # how many levels of headings there are


class Mismatch(NamedTuple):
    row: ShapedRow
    column: int
    stated: Decimal
    computed: Decimal


class Roles:
    """`reasons` has the rows that are not lines. Each of those with an amount is explained, or a mismatch."""

    def __init__(
        self, rows: Sequence[ShapedRow], shape: Shape, rule: Rule, head: Sequence[Sequence[str]]
    ) -> None:
        """`head` has the rows down to the header, which a page break may repeat."""
        self.rows, self.shape, self.rule = rows, shape, rule
        self.reasons: dict[ShapedRow, str] = {}
        self.totals: dict[ShapedRow, FoundTotal] = {}
        self.mismatches: list[Mismatch] = []
        self.proven_lines: list[ShapedRow] = []  # look like totals, but a total counts them among its lines
        self.unexplained: list[ShapedRow] = []  # lack what lines have, and add up nothing
        self.doubtful: list[ShapedRow] = []  # kept, although they may be totals
        self._columns = rule.totals or shape.amounts
        self._standing: dict[ShapedRow, Standing] = {}
        for row in rows:
            if reason := _furniture(row, head):
                self.reasons[row] = reason
        self._body = [row for row in rows if row not in self.reasons]
        if shape.amounts:
            own = _cells_of_their_own(self._body, shape)
            self._standing = {row: stands for row in rows if (stands := self._standing_of(row, own[row]))}
            self._find_balances()
            self._find_totals()
            self._judge_the_rest()
            self._doubt_the_ends()
            self._find_notes()

    def having(self, *reasons: str) -> list[ShapedRow]:
        return [row for row in self.rows if self.reasons.get(row) in reasons]

    def lines(self) -> list[ShapedRow]:
        return [row for row in self.rows if row not in self.reasons]

    def _lacks_all(self, row: ShapedRow) -> bool:
        return bool(self.rule.lines_have) and row.has.isdisjoint(self.rule.lines_have)

    def _standing_of(self, row: ShapedRow, own_cells: int) -> Standing | None:
        """A total has one label at most. A journal's credit, which adds up its debits, has more."""
        if row.is_run:
            return None
        if row in self.reasons or not row.amounts:
            return "apart"
        has_id, has_date = self.shape.has_id(row), self.shape.has_date(row)
        is_plain_word = row.is_worded and words.names_nobody(row.label)
        if has_id and (has_date or not is_plain_word or not self._lacks_all(row)):
            return "possible" if row.says_total and not has_date else None
        if own_cells > 1 and not row.is_worded:
            return None
        if self._lacks_all(row) and not (has_date and row.is_worded and not is_plain_word):
            return "possible" if has_date and own_cells and not row.is_worded else "likely"
        if row.says_total and (is_plain_word or not has_date):
            return "worded"
        return None if has_date else "possible"

    def _may_be_balance(self, row: ShapedRow) -> bool:
        if row.is_run or not (row.amounts or row.balances) or (self.shape.has_id(row) and row.amounts):
            return False
        return self._is_named_balance(row) or self._lacks_all(row) or (not row.amounts and row.is_worded)

    def _is_named_balance(self, row: ShapedRow) -> bool:
        return row.says_balance and not row.says_total and words.names_nobody(words.sideless(row.label))

    def _is_evident_balance(self, row: ShapedRow) -> bool:
        """Without any arithmetic. `New Balance` with a date and an amount may be a purchase."""
        if not row.amounts:
            return True
        lacks_cells = self._lacks_all(row) or not self.rule.lines_have
        is_named = self._is_named_balance(row) or (row.says_balance and not row.says_total and not row.has)
        return (is_named and lacks_cells and not self.shape.has_date(row)) or row in self._named_balances

    @cached_property
    def _named_balances(self) -> set[ShapedRow]:
        """Those that are sure in spite of a date: several, of different names, or one that ends the file."""
        valued = [row for row in self._body if row.amounts]
        named = [row for row in valued if self._may_be_balance(row) and self._is_named_balance(row)]
        named = [row for row in named if not words.may_be_a_shop(row.label)]
        ends = bool(named) and named[-1] is valued[-1] and not words.is_bare_balance(named[-1].label)
        return set(named) if ends or len({row.label for row in named}) > 1 else set()

    def _find_balances(self) -> None:
        """A balance stands at the edge of a group of lines. An opening one leads to the closing one."""
        rows = self._body
        valued = [row for row in rows if row.amounts or row.balances]
        opening: ShapedRow | None = None
        moved, at_start = _Sums(), True
        closed: ShapedRow | None = None
        for row, below in zip_longest(rows, rows[1:]):
            may_be = self._may_be_balance(row)
            at_end = below is None or below in self._standing or self._may_be_balance(below)
            if may_be and opening and moved.lines and self._closes(opening, row, moved.amounts):
                self._leave_out([opening, row], BALANCE)
                opening, closed, moved, at_start = row, row, _Sums(), True
            elif opening and moved.lines and row is valued[-1] and self._should_close(opening, row):
                self._leave_out([opening, row], BALANCE)
                self._mismatched_balance(opening, row, moved.amounts)
            elif row in self._named_balances or (
                may_be and self._is_evident_balance(row) and (at_start or at_end or not row.amounts)
            ):
                self._leave_out([row], BALANCE)
                opening, moved, at_start = row, _Sums(), True
            elif may_be and at_start and not row.says_total and (opening in (None, closed) or moved.lines):
                opening, moved, at_start = row, _Sums(), False
            elif self._standing.get(row) in (None, "possible"):
                moved.add(row)
                at_start = False
            elif not row.amounts:
                at_start = True

    def _closes(self, opening: ShapedRow, row: ShapedRow, moved: Amounts) -> bool:
        """A total, too, is its first line plus the others."""
        if (row.says_total and len(stated_in(row)) > 1) or (
            self.shape.has_date(row) and not opening.says_balance
        ):
            return False
        may_be_line = opening not in self.reasons and (row.says_total or self.shape.has_date(opening))
        if may_be_line and not (self._is_named_balance(row) and row.label != opening.label):
            return False
        has_one_amount = len(stated_in(opening)) == len(stated_in(row)) == 1
        return (has_one_amount or opening in self.reasons or row.says_balance) and leads_to(
            opening, row, moved
        )

    def _should_close(self, opening: ShapedRow, row: ShapedRow) -> bool:
        """Whether both are surely balances, and of the same lines."""
        if sum(reason == BALANCE for reason in self.reasons.values()) > 1:
            return False
        if opening in self.reasons:
            return opening.says_balance and self._may_be_balance(row) and self._is_evident_balance(row)
        return self._is_named_balance(opening) and self._is_named_balance(row) and opening.label != row.label

    def _mismatched_balance(self, opening: ShapedRow, closing: ShapedRow, moved: Amounts) -> None:
        (_, start), (at, end) = ([*stated_in(row).items()][-1] for row in (opening, closing))
        if moved and not words.has_side(closing.label):  # the signs are in a column of their own
            values = [*moved.values()]
            moves = (*values, sum(values), values[0] - sum(values[1:]))
            nets = [sign * net for sign in (1, -1) for net in moves]
            nearest = min((start + net for net in nets), key=lambda computed: abs(computed - end))
            self.mismatches.append(Mismatch(closing, at, end, nearest))

    def _leave_out(self, rows: Collection[ShapedRow], reason: str) -> None:
        for row in rows:
            self.reasons[row], self._standing[row] = reason, "apart"

    def _find_totals(self) -> None:
        results = self._results()
        self._standing |= dict.fromkeys(results, "apart")
        self.totals = find_totals(self.rows, self._standing, self._columns)
        # With only its amounts to show for it, one row may be chance. Several that frame the table are not.
        bare = [row for row in self.totals if self._standing[row] == "possible"]
        valued = [row for row in self._body if row.amounts and row not in self.reasons]
        first, last = (valued[0], valued[-1]) if valued else (None, None)
        is_framed = last in self.totals or (first in self.totals and self.totals[first].leads)
        if bare and not (len(bare) > 1 and is_framed and not self.rule.lines_have):
            self.doubtful += [row for row in bare if row is last or row.says_total]
            sure = {row: stands for row, stands in self._standing.items() if stands != "possible"}
            self.totals = find_totals(self.rows, sure, self._columns)
        if self._may_all_be_lines(last):
            others = {row: stands for row, stands in self._standing.items() if row not in self.totals}
            found = find_totals(self.rows, others, self._columns)
            self.totals = {row: total._replace(counts_strays=True) for row, total in found.items()}
        if self.totals:
            self.reasons |= dict.fromkeys(results, TOTAL)
        else:
            self.doubtful += results
        for row, total in self.totals.items():
            self.reasons[row] = TOTAL
            self.mismatches += [
                Mismatch(row, at, row.amounts[at], total.of.amounts[at])
                for at in self.rule.totals
                if at in row.amounts and at not in total.agrees
            ][:1]

    def _results(self) -> list[ShapedRow]:
        """Rows such as `Gross profit`, which are an earlier amount with or less the lines since."""
        rows = [row for row in self._body if row.amounts and row not in self.reasons]
        return [
            row
            for at, row in enumerate(rows)
            if self._standing.get(row) == "possible"
            and words.says_result(row.label)
            and nets_those_above(row, rows[max(0, at - _MOST_NETTED) : at])
        ]

    def _may_all_be_lines(self, last: ShapedRow | None) -> bool:
        """Of totals with a name as lines have: each only repeats one line, or one stands alone mid-table."""
        totals = [*self.totals.values()]
        if not totals or any(total.row.is_worded or not total.row.has for total in totals):
            return False
        is_alone = len(totals) == 1 and totals[0].row is not last and not totals[0].leads
        return is_alone or not any(total.digits for total in totals)

    def _judge_the_rest(self) -> None:
        """Those that look like totals and add up no group of lines."""
        earlier: list[ShapedRow] = []
        everything, group = _Sums(), _Sums()
        last = next((row for row in reversed(self._body) if row.amounts), None)
        for row in self._body:
            stands = self._standing.get(row)
            follows_total = bool(earlier) and not group.lines
            if row in self.reasons or stands in (None, "apart"):
                pass
            elif stands != "possible" and self._is_proven_line(row):
                self.proven_lines.append(row)
            elif self._is_other_total(row, earlier if follows_total else [], everything):
                self.reasons[row] = TOTAL
            elif (follows_total or (row is last and not row.has)) and self._is_statistic(row, everything):
                self.reasons[row] = NOTE
            elif self._is_wrong_total(row, stands):
                self.reasons[row] = TOTAL
                self.mismatches.append(self._mismatch(row, group, everything))
            elif stands == "likely":
                self.unexplained.append(row)
            elif stands == "worded" and words.names_nobody(row.label):
                self.doubtful.append(row)
            if row in self.reasons:
                earlier += [row] * (self.reasons[row] == TOTAL)
                group = _Sums()
            elif row.amounts:
                everything.add(row)
                group.add(row)

    def _doubt_the_ends(self) -> None:
        """A first or last line that is named as a balance, or is undated and the sum of all the others."""
        lines = [row for row in self.lines() if row.amounts]
        everything = _Sums(lines)
        for row in dict.fromkeys(lines[:1] + lines[-1:]):
            if self._is_named_balance(row) and not self.shape.has_id(row):
                self.doubtful.append(row)
            if row.is_run or self.shape.has_date(row) or row in self.doubtful or everything.lines < 3:
                continue
            is_named = row.says_total and words.names_nobody(row.label)
            is_telling = not self.shape.has_id(row) and digits_in(row.amounts.values()) > FEWEST_DIGITS
            adds_up = all(same(2 * value, everything.amounts[at]) for at, value in row.amounts.items())
            self.doubtful += [row] * (adds_up and (is_named or is_telling))

    def _is_other_total(self, row: ShapedRow, totals_above: Sequence[ShapedRow], lines: "_Sums") -> bool:
        """One that nets the totals above it, adds up some of the lines, or is an empty file's zero."""
        stands, is_zero = self._standing[row], not any(row.amounts.values())
        if totals_above and follows_from(row, totals_above) and not (is_zero and stands == "possible"):
            return True
        if stands != "likely" or not (row.says_total or totals_above):
            return row in self.summary
        if is_zero:
            return not lines.lines
        # Alone, a total of some lines is more likely a total of all that lacks one.
        return row in self._beside_totals and adds_up_some(row, lines.rows)

    @cached_property
    def _beside_totals(self) -> set[ShapedRow]:
        pairs = (
            pair for pair in pairwise(self._body) if all(self._standing.get(row) == "likely" for row in pair)
        )
        return {
            row
            for pair in pairs
            for row in pair
            if row.has or not row.says_total or not words.names_nobody(row.label)
        }

    @cached_property
    def summary(self) -> list[ShapedRow]:
        """The last rows, if they give all the lines again by category."""
        valued = [row for row in self._body if row.amounts and row not in self.totals]
        last = list(takewhile(lambda row: self._standing.get(row) == "likely", reversed(valued)))
        lines = valued[: len(valued) - len(last)]
        if not 1 < len(last) < len(lines):
            return []
        ours, theirs = _Sums(last).amounts, _Sums(lines).amounts
        is_whole = all(same(value, theirs.get(at, Decimal(0))) for at, value in ours.items())
        return last if is_whole and all(adds_up_some(row, lines) for row in last) else []

    def _is_statistic(self, row: ShapedRow, lines: "_Sums") -> bool:
        are_shares = all(row.cells[at].endswith("%") for at in row.amounts) and len(row.amounts) > 1
        return are_shares or (self._standing[row] == "likely" and lines.is_described_by(row))

    def _is_proven_line(self, row: ShapedRow) -> bool:
        return any(
            total.covers(row)
            and (total.counts_strays or self._standing[row] == "worded")
            and any(row.amounts.get(at) for at in total.agrees)
            for total in self.totals.values()
        )

    def _is_wrong_total(self, row: ShapedRow, stands: Standing | None) -> bool:
        if stands == "likely":
            return row.says_total or any(row.filled == total.filled for total in self.totals)
        lacks_some = not self.rule.lines_have or not row.has.issuperset(self.rule.lines_have)
        return stands == "worded" and bool(self.rule.totals) and lacks_some

    def _mismatch(self, row: ShapedRow, *sums: "_Sums") -> Mismatch:
        at = next((at for at in self._columns if row.amounts.get(at)), next(iter(row.amounts)))
        computed = [each.amounts.get(at, Decimal(0)) for each in sums if each.lines] or [Decimal(0)]
        return Mismatch(row, at, row.amounts[at], min(computed, key=lambda sum_: abs(sum_ - row.amounts[at])))

    def _find_notes(self) -> None:
        """Among the rows with no amount, those that are headings and notes, not lines that lack one."""
        with_amounts = [row for row in self._body if row.amounts or row.balances]
        end = with_amounts[-1] if with_amounts else None
        is_closed = end in self.reasons
        starts_group = True
        for row in self.rows:
            if row in self.reasons or row.amounts or row.balances:
                starts_group = row in self.reasons
                is_closed = is_closed or (end is not None and row.number > end.number)
                continue
            is_footer = end is not None and row.number > end.number
            if not self._is_note(row, starts_group, is_footer, is_closed):
                pass
            elif not is_footer and _has_shifted_amount(row, self.shape):
                self.unexplained.append(row)
            else:
                self.reasons[row] = NOTE
            starts_group = row in self.reasons
        if self.rule.sections:
            self.reasons.update(dict.fromkeys(self._headings(), HEADING))

    def _is_note(self, row: ShapedRow, starts_group: bool, is_footer: bool, is_closed: bool) -> bool:
        filled, shape = row.filled, self.shape
        if is_units(row, shape):
            return True
        if shape.has_date(row) or shape.has_id(row):
            is_short = len(filled) == 1 or (len(filled) == 2 < shape.width - 1 and not shape.has_date(row))
            return is_short and (is_closed if is_footer else starts_group and bool(self.rule.sections))
        if is_footer and (is_closed or is_sentence(row.label)):
            return True
        if any(at in shape.amounts for at in filled):
            return False
        if shape.dates or shape.ids or self._lacks_all(row):
            return len(filled) <= 2
        is_heading = bool(self.rule.sections) and not is_footer and len(filled) == 1
        return is_heading and (starts_group or not self.totals)

    def _headings(self) -> Iterator[ShapedRow]:
        """Notes that lines follow, and that start in a column where the first headings do."""
        notes = [row for row in self.having(NOTE) if not row.amounts and not is_units(row, self.shape)]
        lines = self.lines()
        if not lines:
            return
        columns = {row.filled[0] for row in notes if row.number < lines[0].number}
        before_header = self.notes_before_headers()
        for row in notes:
            fits = row.filled[0] in columns and row not in before_header if columns else row in before_header
            if fits and row.number < lines[-1].number and not words.says_continued(row.label):
                yield row

    def notes_before_headers(self) -> set[ShapedRow]:
        """The last row above each repeated header: a page's title, or else the heading of a section."""
        rows = [row for row in self.rows if self.reasons.get(row) not in (BLANK, RULE)]
        return {
            row
            for row, below in pairwise(rows)
            if self.reasons.get(row) in (NOTE, HEADING) and self.reasons.get(below) == HEADER
        }


class _Sums:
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


def _cells_of_their_own(rows: Sequence[ShapedRow], shape: Shape) -> Counter[ShapedRow]:
    """For each row, how many labels differ from those that the line beside it has in the same columns."""
    valued = [row for row in rows if row.amounts]

    def differing(row: ShapedRow, cells: Sequence[str]) -> int:
        return sum(cells[at] not in ("", row.cells[at]) for at in row.has - shape.dates)

    counts: Counter[ShapedRow] = Counter()
    for at, row in enumerate(valued):
        above = [other.cells or other.run_ends[1] for other in valued[max(at - 1, 0) : at]]
        below = [other.cells or other.run_ends[0] for other in valued[at + 1 : at + 2]]
        if not row.is_run:
            counts[row] = min((differing(row, cells) for cells in above + below), default=0)
    return counts


def _furniture(row: ShapedRow, head: Sequence[Sequence[str]]) -> str | None:
    if row.is_run:
        return None
    if not any(row.cells):
        return BLANK
    if is_rule(row.cells):
        return RULE
    is_header = row.cells == head[-1] if head and row.amounts else row.cells in head
    if not is_header and len(head) > 1 and (title := _without_page_number(row.cells)):
        is_header = title in map(_without_page_number, head)
    return HEADER if is_header and len(row.cells) > 1 else None


def _without_page_number(cells: Sequence[str]) -> list[str] | None:
    """The other words of a row that has one."""
    text, found = _PAGE_NUMBER.subn("page", " ".join(cells))
    return text.split() if found else None


def _has_shifted_amount(row: ShapedRow, shape: Shape) -> bool:
    beside = (row.cells[at] for at in row.filled if at - 1 in shape.amounts or at + 1 in shape.amounts)
    return any(
        re.fullmatch(r"[-(]?\d[\d.,]*[.,]\d\d\)?", cell) and kind_of(cell) == "number" for cell in beside
    )


def is_units(row: ShapedRow, shape: Shape) -> bool:
    """As in `$m` or `'000` under the header."""
    return not row.amounts and all(at not in shape.others and is_unit(row.cells[at]) for at in row.filled)


def is_sentence(label: str) -> bool:
    """A name may have three words, but has no colon, and seldom five."""
    return len(label.split()) > 4 or bool(re.search(r"[:©] |^[*-]{2,}|(?i:^end of )", label))
