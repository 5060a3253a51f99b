"""Finds the rows with no amount that are no lines: headings, notes, rules and repeated headers."""

import re
from collections.abc import Iterator, Sequence

from savflow.engine.reading.reports import words
from savflow.engine.reading.reports.cells import is_rule, is_unit, kind_of
from savflow.engine.reading.reports.roles import (
    BLANK,
    HEADER,
    HEADING,
    NOTE,
    RULE,
    Roles,
)
from savflow.engine.reading.reports.shapes import Shape, ShapedRow

_PAGE_NUMBER = re.compile(r"(?i)\b(page|seite|p[aá]gina|blad|sida|side|strona)\W*[0-9]+")


def furniture(row: ShapedRow, head: Sequence[Sequence[str]]) -> str | None:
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


def find_notes(roles: Roles) -> None:
    """Among the rows with no amount, those that are headings and notes, not lines that lack one."""
    with_amounts = [row for row in roles.body if row.amounts or row.balances]
    end = with_amounts[-1] if with_amounts else None
    is_closed = end in roles.reasons
    starts_group = True
    for row in roles.rows:
        if row in roles.reasons or row.amounts or row.balances:
            starts_group = row in roles.reasons
            is_closed = is_closed or (end is not None and row.number > end.number)
            continue
        is_footer = end is not None and row.number > end.number
        if not _is_note(roles, row, starts_group, is_footer, is_closed):
            pass
        elif not is_footer and _has_shifted_amount(row, roles.shape):
            roles.unexplained.append(row)
        else:
            roles.reasons[row] = NOTE
        starts_group = row in roles.reasons
    if roles.rule.sections:
        roles.reasons.update(dict.fromkeys(_headings(roles), HEADING))


def _is_note(roles: Roles, row: ShapedRow, starts_group: bool, is_footer: bool, is_closed: bool) -> bool:
    filled, shape = row.filled, roles.shape
    if is_units(row, shape):
        return True
    if shape.has_date(row) or shape.has_id(row):
        is_short = len(filled) == 1 or (len(filled) == 2 < shape.width - 1 and not shape.has_date(row))
        return is_short and (is_closed if is_footer else starts_group and bool(roles.rule.sections))
    if is_footer and (is_closed or is_sentence(row.label)):
        return True
    if any(at in shape.amounts for at in filled):
        return False
    if shape.dates or shape.ids or roles.lacks_all(row):
        return len(filled) <= 2
    is_heading = bool(roles.rule.sections) and not is_footer and len(filled) == 1
    return is_heading and (starts_group or not roles.totals)


def _headings(roles: Roles) -> Iterator[ShapedRow]:
    """Notes that lines follow, and that start in a column where the first headings do."""
    notes = [row for row in roles.having(NOTE) if not row.amounts and not is_units(row, roles.shape)]
    lines = roles.lines()
    if not lines:
        return
    columns = {row.filled[0] for row in notes if row.number < lines[0].number}
    before_header = roles.notes_before_headers()
    for row in notes:
        fits = row.filled[0] in columns and row not in before_header if columns else row in before_header
        if fits and row.number < lines[-1].number and not words.says_continued(row.label):
            yield row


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
