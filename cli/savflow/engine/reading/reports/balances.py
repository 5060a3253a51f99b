"""Finds the rows that give a balance before or after a group of lines."""

from collections.abc import Collection
from itertools import zip_longest

from savflow.engine.reading.reports import words
from savflow.engine.reading.reports.roles import BALANCE, Mismatch, Roles
from savflow.engine.reading.reports.shapes import Amounts, ShapedRow
from savflow.engine.reading.reports.totals import LineSums, leads_to, stated_in


def find_balances(roles: Roles) -> None:
    """A balance stands at the edge of a group of lines. An opening one leads to the closing one."""
    rows = roles.body
    valued = [row for row in rows if row.amounts or row.balances]
    sure = _sure_balances(roles)
    opening: ShapedRow | None = None
    moved, at_start = LineSums(), True
    closed: ShapedRow | None = None
    for row, below in zip_longest(rows, rows[1:]):
        may_be = _may_be_balance(roles, row)
        at_end = below is None or below in roles.standing or _may_be_balance(roles, below)
        if may_be and opening and moved.lines and _closes(roles, opening, row, moved.amounts):
            _leave_out(roles, [opening, row])
            opening, closed, moved, at_start = row, row, LineSums(), True
        elif opening and moved.lines and row is valued[-1] and _should_close(roles, opening, row, sure):
            _leave_out(roles, [opening, row])
            _mismatched_balance(roles, opening, row, moved.amounts)
        elif row in sure or (
            may_be and _is_evident_balance(roles, row) and (at_start or at_end or not row.amounts)
        ):
            _leave_out(roles, [row])
            opening, moved, at_start = row, LineSums(), True
        elif may_be and at_start and not row.says_total and (opening in (None, closed) or moved.lines):
            opening, moved, at_start = row, LineSums(), False
        elif roles.standing.get(row) in (None, "possible"):
            moved.add(row)
            at_start = False
        elif not row.amounts:
            at_start = True


def is_named_balance(row: ShapedRow) -> bool:
    return row.says_balance and not row.says_total and words.names_nobody(words.sideless(row.label))


def _may_be_balance(roles: Roles, row: ShapedRow) -> bool:
    if row.is_run or not (row.amounts or row.balances) or (roles.shape.has_id(row) and row.amounts):
        return False
    return is_named_balance(row) or roles.lacks_all(row) or (not row.amounts and row.is_worded)


def _is_evident_balance(roles: Roles, row: ShapedRow) -> bool:
    """Without any arithmetic. `New Balance` with a date and an amount may be a purchase."""
    if not row.amounts:
        return True
    lacks_cells = roles.lacks_all(row) or not roles.rule.lines_have
    is_named = is_named_balance(row) or (row.says_balance and not row.says_total and not row.has)
    return is_named and lacks_cells and not roles.shape.has_date(row)


def _sure_balances(roles: Roles) -> set[ShapedRow]:
    """Those that are sure in spite of a date: several, of different names, or one that ends the file."""
    valued = [row for row in roles.body if row.amounts]
    named = [row for row in valued if _may_be_balance(roles, row) and is_named_balance(row)]
    named = [row for row in named if not words.may_be_a_shop(row.label)]
    ends = bool(named) and named[-1] is valued[-1] and not words.is_bare_balance(named[-1].label)
    return set(named) if ends or len({row.label for row in named}) > 1 else set()


def _closes(roles: Roles, opening: ShapedRow, row: ShapedRow, moved: Amounts) -> bool:
    """A total, too, is its first line plus the others."""
    if (row.says_total and len(stated_in(row)) > 1) or (
        roles.shape.has_date(row) and not opening.says_balance
    ):
        return False
    may_be_line = opening not in roles.reasons and (row.says_total or roles.shape.has_date(opening))
    if may_be_line and not (is_named_balance(row) and row.label != opening.label):
        return False
    has_one_amount = len(stated_in(opening)) == len(stated_in(row)) == 1
    return (has_one_amount or opening in roles.reasons or row.says_balance) and leads_to(opening, row, moved)


def _should_close(roles: Roles, opening: ShapedRow, row: ShapedRow, sure: set[ShapedRow]) -> bool:
    """Whether both are surely balances, and of the same lines."""
    if sum(reason == BALANCE for reason in roles.reasons.values()) > 1:
        return False
    if opening in roles.reasons:
        return (
            opening.says_balance
            and _may_be_balance(roles, row)
            and (row in sure or _is_evident_balance(roles, row))
        )
    return is_named_balance(opening) and is_named_balance(row) and opening.label != row.label


def _mismatched_balance(roles: Roles, opening: ShapedRow, closing: ShapedRow, moved: Amounts) -> None:
    (_, start), (at, end) = ([*stated_in(row).items()][-1] for row in (opening, closing))
    if moved and not words.has_side(closing.label):  # the signs are in a column of their own
        values = [*moved.values()]
        moves = (*values, sum(values), values[0] - sum(values[1:]))
        nets = [sign * net for sign in (1, -1) for net in moves]
        nearest = min((start + net for net in nets), key=lambda computed: abs(computed - end))
        roles.mismatches.append(Mismatch(closing, at, end, nearest))


def _leave_out(roles: Roles, rows: Collection[ShapedRow]) -> None:
    for row in rows:
        roles.reasons[row], roles.standing[row] = BALANCE, "apart"
