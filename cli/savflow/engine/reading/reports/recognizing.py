"""Finds the rule that a file needs. A draft writes it, and a run that lacks it asks for it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from savflow.engine.reading.headers import UNNAMED
from savflow.engine.reading.reports import words
from savflow.engine.reading.reports.cells import is_id
from savflow.engine.reading.reports.judging import judge
from savflow.engine.reading.reports.notes import is_sentence, is_units
from savflow.engine.reading.reports.roles import (
    BALANCE,
    BLANK,
    HEADER,
    HEADING,
    NOTE,
    RULE,
    TOTAL,
    Roles,
    Rule,
)
from savflow.engine.reading.reports.shapes import Shape, ShapedRow
from savflow.steps.support.naming import column_names

_MOST_KEYS = 5
_MOST_LEVELS = 3
_ENOUGH_EVIDENCE = 4  # in digits that would have to agree by chance


class Recognized(NamedTuple):
    roles: Roles | None  # None: it is a plain table
    doubtful: Sequence[ShapedRow] = ()  # rows that stay, but may be totals or balances
    outline: Rule | None = None  # the rule that would leave out the upper levels of a hierarchy


def key_columns(rows: Sequence[ShapedRow], shape: Shape) -> list[int]:
    """Those that may tell a line from a total, the likeliest first."""
    with_amounts = [row for row in rows if row.amounts and not row.is_worded]
    counts = Counter(at for row in with_amounts for at in row.has)
    keys = [at for at in shape.others if counts[at] * 4 >= len(with_amounts) > 0]
    return sorted(keys, key=lambda at: (at not in shape.dates, at not in shape.ids, -counts[at]))[:_MOST_KEYS]


def recognize(
    rows: Sequence[ShapedRow], shape: Shape, keys: Sequence[int], head: Sequence[Sequence[str]]
) -> Recognized:
    """Tries each key as the cell that every line has, and keeps the rule that explains the most."""
    lacking = {
        at: tuple(row.number for row in rows if (row.amounts or row.balances) and at not in row.has)
        for at in keys
    }
    distinct = {numbers: at for at, numbers in reversed(lacking.items()) if numbers}
    tried = [judge(rows, shape, Rule((at,)), head) for at in keys if at in distinct.values()]
    plain = judge(rows, shape, Rule(), head)
    best = max([*filter(_is_convincing, tried), plain], key=_score)
    if _is_outline(best):
        return Recognized(None, best.having(TOTAL), _widened(best, keys))
    if best.having(TOTAL, BALANCE) and not _is_convincing(best):
        return Recognized(None, _doubts([*tried, plain]))
    rule = _widened(best, keys)
    sectioned = judge(rows, shape, rule._replace(sections=1), head)
    rule = rule._replace(sections=_levels(sectioned, head))
    roles = judge(rows, shape, rule, head)
    is_report = rule.sections or roles.having(TOTAL, BALANCE, RULE, HEADER) or _has_evident_notes(roles)
    doubtful = [row for row in _doubts([*tried, roles]) if row not in roles.reasons]
    return Recognized(roles if is_report else None, doubtful)


def _score(roles: Roles) -> tuple[int, int, bool, int]:
    wrong = len(roles.mismatches)
    # Under a key that lines lack too, a dated line that repeats the one above looks like a total.
    chance = [row for row, total in roles.totals.items() if roles.shape.has_date(row) and not total.digits]
    explained = (
        len(roles.having(TOTAL, BALANCE))
        - len(roles.unexplained)
        - 2 * sum(bool(row.label) for row in chance)
    )
    lacking = [row for row in roles.lines() if row.amounts and not row.has.issuperset(roles.rule.lines_have)]
    return explained, -wrong, bool(roles.rule.lines_have), -len(lacking)


def _is_convincing(roles: Roles) -> bool:
    """Whether its totals and balances are more than chance."""
    found, shape = roles.having(TOTAL, BALANCE), roles.shape
    if not found or len(roles.unexplained) >= len(found) or not roles.lines():
        return False
    if roles.summary:
        return True
    digits = sum(total.digits for total in roles.totals.values())
    last = _last_amounts(roles)
    if any(row.is_worded for row in found):
        is_plain_word = any(row.is_worded and words.names_nobody(words.sideless(row.label)) for row in found)
        lacks_key = bool(roles.rule.lines_have) and bool(shape.dates or shape.ids)
        if is_plain_word or lacks_key or len(roles.totals) > 1 or (last in roles.totals and digits):
            return bool(roles.rule.lines_have or roles.totals) or _has_both_balances(roles)
        return digits >= _ENOUGH_EVIDENCE
    proven = [total for total in roles.totals.values() if total.digits]
    if any(map(shape.has_date, found)) and (len(proven) < 2 or roles.mismatches or roles.unexplained):
        return False
    if len(roles.mismatches) >= max(len(proven), 1):
        return False
    amounts = [value for row in roles.having(BALANCE) for value in (row.amounts | row.balances).values()]
    digits += max((len(value.normalize().as_tuple().digits) for value in amounts), default=0)
    first = next(row for row in roles.rows if row.amounts or row.balances)
    leads = first in roles.totals and roles.totals[first].of.edge >= roles.lines()[-1].number
    if not (last in found or leads or (first in found and len(found) > 1)):
        return False
    lacks_key = not (shape.dates | shape.ids).isdisjoint(roles.rule.lines_have)
    lacks_more = all(not row.label or len(roles.lines()[0].has - row.has) > 1 for row in found)
    return digits > 0 and digits + 2 * lacks_key + 2 * lacks_more >= _ENOUGH_EVIDENCE


def _has_both_balances(roles: Roles) -> bool:
    """A ledger may list its opening balance as a dated line. With a closing one, neither is a line."""
    balances = roles.having(BALANCE)
    return _last_amounts(roles) in balances or len(balances) > 1 or not any(row.amounts for row in balances)


def _last_amounts(roles: Roles) -> ShapedRow | None:
    valued = (row for row in reversed(roles.rows) if row.amounts or row.balances)
    return next((row for row in valued if roles.reasons.get(row) != NOTE), None)


def _is_outline(roles: Roles) -> bool:
    """Whether the totals are records in their own right, with a code and a name in columns of their own."""
    of_lines = frozenset().union(
        *(row.has for row in roles.lines() if row.amounts and row not in roles.unexplained)
    )
    own = [row for row in roles.totals if len(row.has - of_lines) > 1 and not row.is_worded]
    return len(own) * 2 > len(roles.totals)


def _doubts(tried: Sequence[Roles]) -> list[ShapedRow]:
    """A last row that adds up, or that alone lacks a date or an id."""
    found = [row for roles in tried for row in roles.doubtful]
    for roles in tried:
        last, shape, lines = _last_amounts(roles), roles.shape, roles.lines()
        if last is None or last.is_run or shape.has_id(last) or len(roles.unexplained) > 1 or not lines:
            continue
        adds_up = last in roles.totals and roles.totals[last].digits > 1
        lacks_key = not (shape.dates | shape.ids).isdisjoint(roles.rule.lines_have)
        is_bare = lacks_key and (last in roles.unexplained or last in roles.totals)
        found += [last] * (adds_up or is_bare)
    return list(dict.fromkeys(found))


def _widened(roles: Roles, keys: Sequence[int]) -> Rule:
    """With every key that the totals and balances lack, and the columns that the totals add up."""
    found = [row for row in roles.having(TOTAL, BALANCE) if row.has.isdisjoint(roles.rule.lines_have)]
    lines = [row for row in roles.lines() if row.amounts]
    lines_have = [
        at
        for at in (keys if roles.rule.lines_have else ())
        if not any(at in row.has for row in found)
        and (at in roles.rule.lines_have or sum(at in row.has for row in lines) * 10 >= len(lines) * 9)
    ]
    if not roles.having(TOTAL, BALANCE):
        lines_have = [at for at in keys if at in roles.shape.dates and all(at in row.has for row in lines)][
            :1
        ]
    summed = [at for at in roles.shape.amounts if _is_summed(at, roles, lines)]
    return Rule(tuple(sorted(lines_have)), tuple(summed))


def _is_summed(at: int, roles: Roles, lines: Sequence[ShapedRow]) -> bool:
    """A total may also show an average price or a rate, which lies among those of its lines."""
    stated = [row for row in roles.having(TOTAL) if at in row.amounts]
    if any(at in roles.totals[row].agrees and row.amounts[at] for row in stated if row in roles.totals):
        agreeing = sum(at in roles.totals[row].agrees for row in stated if row in roles.totals)
        several = [
            roles.totals[row]
            for row in stated
            if row in roles.totals and roles.totals[row].of.addends[at] > 1
        ]
        if not several or any(at in total.agrees for total in several) or agreeing == len(stated):
            return True
    values = [row.amounts[at] for row in lines if at in row.amounts and not row.is_run]
    if stated and not any(any(row.amounts.values()) for row in roles.totals):
        return True
    return bool(values) and any(
        not min(values) <= row.amounts[at] <= max(values) and "%" not in row.cells[at] for row in stated
    )


def _levels(roles: Roles, head: Sequence[Sequence[str]]) -> int:
    """How many headings stand above the first line, if the table has sections."""
    headings, lines = roles.having(HEADING), roles.lines()
    leading = [row for row, total in roles.totals.items() if total.leads and row.label]
    if not headings or not lines:
        labels = {cell for row in lines for cell in row.cells}
        named = [row for row in leading if row.label not in labels and not row.says_total]
        return int(bool(named) and len(leading) > 1)
    first = list(takewhile(lambda row: row.number < lines[0].number, headings))
    if not first:  # each section repeats the header, so the first heading is above it
        texts = [row.label for row in headings] + [" ".join(filter(None, row)) for row in head[-2:-1]]
        return int(len({re.sub(r"\d+", "", text) for text in texts}) > 1 and len(head) > 1)
    # A plain table with gaps may have rows with nothing but a name, but then other rows have gaps too.
    always = frozenset.intersection(*(row.has for row in lines))
    is_regular = all(row.amounts or row.balances for row in lines)
    is_fuller = len(always) + len(roles.shape.amounts) > len(first[0].filled) + 1
    is_misfit = not first[0].has or not any(first[0].filled[0] in row.has for row in lines)
    is_clear = roles.totals or is_misfit or (is_regular and is_fuller and len(headings) > len(first))
    return min(len(first), _MOST_LEVELS) if is_clear else 0


def section_names(roles: Roles, taken: Sequence[str]) -> list[str]:
    """A heading goes into its own column if the lines leave that empty, and otherwise into a new one."""
    lines, first = roles.lines(), (roles.having(HEADING) or [*roles.totals])[: roles.rule.sections]
    names: list[str] = []
    for row in first:
        at = row.filled[0]
        is_free = not any(line.cells and line.cells[at] for line in lines) and taken[at] not in names
        new = column_names([*taken, *names, "Subsection" if names else "Section"])[-1]
        names.append(taken[at] if is_free and not UNNAMED.fullmatch(taken[at]) else new)
    return names


def _has_evident_notes(roles: Roles) -> bool:
    """Text in a column of dates or numbers, a footer that is set apart or a sentence, or units."""
    last, shape = _last_amounts(roles), roles.shape
    end = last.number + last.lines - 1 if last else 0
    under = [row.number for row in roles.rows if row.number > end and roles.reasons.get(row) != BLANK]
    is_set_apart = bool(under) and under[0] > end + 1
    notes = roles.having(NOTE)
    for row in notes:
        at = row.filled[0]
        is_misfit = at not in row.has
        is_apart = is_set_apart and len(row.filled) == 1
        is_footer = row.number > end and (is_apart or is_sentence(row.label))
        if is_footer or is_units(row, shape) or (is_misfit and len(row.filled) == 1 and " " in row.cells[at]):
            return True
    return False


def fill_columns(lines: Sequence[ShapedRow], shape: Shape, is_grouped: bool) -> list[int]:
    """The first columns, where they name a group on its first line only. Dates and codes need totals too."""
    found: list[int] = []
    lines = [row for row in lines if row.amounts and not row.is_run]
    for at in takewhile(shape.others.__contains__, range(shape.width)):
        named = [row for row in lines if row.cells[at]]
        blank = [row for row in lines if not row.cells[at]]
        if not named:
            continue
        labels = [row.cells[at] for row in named]
        if named[0] is not lines[0] or len(blank) * 4 < len(lines):
            break
        is_once = all(a != b for a, b in pairwise(labels)) if found else len(set(labels)) == len(labels)
        always = frozenset.intersection(*(row.has for row in blank))
        is_text = shape.kinds[at] == "text" and not all(map(is_id, labels))
        is_clear = is_grouped or (
            is_text and len(named) > 1 and len(blank) * 3 >= len(lines) and bool(always)
        )
        # In an outline, a row with an outer label lacks the inner ones.
        is_outline = not any(named[0].has >= row.has for row in blank)
        if not (is_once and is_clear) or is_outline:
            break
        found.append(at)
    return found
