"""Gives each row its role, under a rule that says what every real line has."""

from collections import Counter
from collections.abc import Sequence

from savflow.engine.reading.reports import words
from savflow.engine.reading.reports.balances import find_balances
from savflow.engine.reading.reports.notes import find_notes, furniture
from savflow.engine.reading.reports.roles import Roles, Rule
from savflow.engine.reading.reports.shapes import Shape, ShapedRow
from savflow.engine.reading.reports.total_rows import doubt_the_ends, judge_the_rest, settle_totals
from savflow.engine.reading.reports.totals import Standing


def judge(rows: Sequence[ShapedRow], shape: Shape, rule: Rule, head: Sequence[Sequence[str]]) -> Roles:
    """`head` has the rows down to the header, which a page break may repeat."""
    roles = Roles(rows, shape, rule, {row: reason for row in rows if (reason := furniture(row, head))})
    if shape.amounts:
        own = _cells_of_their_own(roles.body, shape)
        roles.standing = {row: stands for row in rows if (stands := _standing_of(roles, row, own[row]))}
        find_balances(roles)
        settle_totals(roles)
        judge_the_rest(roles)
        doubt_the_ends(roles)
        find_notes(roles)
    return roles


def _standing_of(roles: Roles, row: ShapedRow, own_cells: int) -> Standing | None:
    """A total has one label at most. A journal's credit, which adds up its debits, has more."""
    if row.is_run:
        return None
    if row in roles.reasons or not row.amounts:
        return "apart"
    has_id, has_date = roles.shape.has_id(row), roles.shape.has_date(row)
    is_plain_word = row.is_worded and words.names_nobody(row.label)
    if has_id and (has_date or not is_plain_word or not roles.lacks_all(row)):
        return "possible" if row.says_total and not has_date else None
    if own_cells > 1 and not row.is_worded:
        return None
    if roles.lacks_all(row) and not (has_date and row.is_worded and not is_plain_word):
        return "possible" if has_date and own_cells and not row.is_worded else "likely"
    if row.says_total and (is_plain_word or not has_date):
        return "worded"
    return None if has_date else "possible"


def _cells_of_their_own(rows: Sequence[ShapedRow], shape: Shape) -> Counter[ShapedRow]:
    """For each row, how many labels differ from those that the line beside it has in the same columns."""
    valued = [row for row in rows if row.amounts]

    def differing(row: ShapedRow, cells: Sequence[str]) -> int:
        compared = (at for at in row.has - shape.dates if cells[at] or shape.has_date(row))
        return sum(cells[at] != row.cells[at] for at in compared)

    counts: Counter[ShapedRow] = Counter()
    for at, row in enumerate(valued):
        above = [other.cells or other.run_ends[1] for other in valued[max(at - 1, 0) : at]]
        below = [other.cells or other.run_ends[0] for other in valued[at + 1 : at + 2]]
        if not row.is_run:
            counts[row] = min((differing(row, cells) for cells in above + below), default=0)
    return counts
