"""What is known about the rows of a table: which are no lines, and why."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from savflow.engine.reading.reports.shapes import Shape, ShapedRow
from savflow.engine.reading.reports.totals import FoundTotal, Standing

# Why a row is left out, as the manifest says it.
BLANK, TITLE, RULE, HEADER, HEADING, NOTE = "blank", "title", "rule", "repeated header", "heading", "note"
TOTAL, BALANCE, HIDDEN, DROPPED = "total", "balance", "hidden", "drop_rows"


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
        self, rows: Sequence[ShapedRow], shape: Shape, rule: Rule, furniture: dict[ShapedRow, str]
    ) -> None:
        self.rows, self.shape, self.rule = rows, shape, rule
        self.reasons = furniture
        self.body = [row for row in rows if row not in furniture]
        self.summed = rule.totals or shape.amounts
        self.standing: dict[ShapedRow, Standing] = {}
        self.totals: dict[ShapedRow, FoundTotal] = {}
        self.summary: list[ShapedRow] = []  # the last rows, if they give all the lines again by category
        self.mismatches: list[Mismatch] = []
        self.proven_lines: list[ShapedRow] = []  # look like totals, but a total counts them among its lines
        self.unexplained: list[ShapedRow] = []  # lack what lines have, and add up nothing
        self.doubtful: list[ShapedRow] = []  # kept, although they may be totals

    def having(self, *reasons: str) -> list[ShapedRow]:
        return [row for row in self.rows if self.reasons.get(row) in reasons]

    def lines(self) -> list[ShapedRow]:
        return [row for row in self.rows if row not in self.reasons]

    def lacks_all(self, row: ShapedRow) -> bool:
        return bool(self.rule.lines_have) and row.has.isdisjoint(self.rule.lines_have)

    def notes_before_headers(self) -> set[ShapedRow]:
        """The last row above each repeated header: a page's title, or else the heading of a section."""
        rows = [row for row in self.rows if self.reasons.get(row) not in (BLANK, RULE)]
        return {
            row
            for row, below in pairwise(rows)
            if self.reasons.get(row) in (NOTE, HEADING) and self.reasons.get(below) == HEADER
        }
