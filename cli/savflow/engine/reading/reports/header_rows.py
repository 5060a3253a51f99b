"""Headers of several rows, and titles that are as wide as the header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from savflow.engine.reading.reports.cells import is_dash, is_rule, is_unit, kind_of

Rows = Sequence[Sequence[str]]

_MOST_TITLES, _MOST_ROWS = 12, 3
_NO_VALUE = re.compile(r"(?i)#.*|n/?\.?a\.?|null|none|nan|tb[acd]|pending|unknown|\W+")
_NAMES_VALUES = re.compile(
    r"(?i)\b(amount|date|debit|credit|balance|value|total|price|qty|quantity|betrag|datum|montant|importe?|fecha"
    r"|bedrag|valor|data)\b"
)


def joined(rows: Rows) -> list[str]:
    """`Jan` above `Actual` gives `Jan Actual`. In an upper row, a blank cell repeats the one to its left."""
    width = max(map(len, rows), default=0)
    columns = [[row[at].strip() if at < len(row) else "" for row in rows] for at in range(width)]
    for left, column in pairwise(columns):
        for level in range(len(rows) - 1):
            if column[level] or not any(column[level:]):
                break
            # A name with nothing under it is a column's own, and heads no others.
            column[level] = left[level] if any(left[level + 1 :]) else ""
    return [" ".join(filter(None, column)) for column in columns]


def header_span(head: Rows, guessed: int, merged: Collection[int] = ()) -> range:
    """The indexes of the header's rows. `merged` has those of rows with a cell across some of the columns."""
    width = max(map(len, head[guessed : guessed + _MOST_TITLES]), default=0)
    rows = [[*(cell.strip() for cell in row[:width]), *[""] * (width - len(row))] for row in head]
    typed = _typed_columns(rows[guessed + 1 :])
    last = guessed
    for index in range(guessed + 1, min(len(rows), guessed + _MOST_TITLES) if typed else 0):
        if _is_line(rows[index], typed):
            break
        if _names_columns(rows[index], typed, rows[index + 1 :]) and _outranks(
            rows[index], rows[last], typed
        ):
            last = index
    first = last
    while (
        first
        and last - first + 1 < _MOST_ROWS
        and _is_band(rows[first - 1], rows[first : last + 1], first - 1 in merged)
    ):
        first -= 1
    return range(first, last + 1)


def names_periods(header: Sequence[str], below: Rows) -> bool:
    """Whether a row has dates above columns of amounts."""
    typed = _typed_columns([[cell.strip() for cell in row] for row in below])
    kinds = [(kind_of(cell.strip()), typed.get(at)) for at, cell in enumerate(header)]
    return ("date", "number") in kinds and not any(own == theirs for own, theirs in kinds)


def _typed_columns(rows: Rows) -> dict[int, str]:
    """Those that mostly hold dates or numbers."""
    counts: dict[int, Counter[str]] = {}
    for row in rows[:60]:
        kinds = {at: kind_of(cell) for at, cell in enumerate(row) if cell and not is_dash(cell)}
        for at, kind in kinds.items() if {"date", "number"} & {*kinds.values()} else ():
            counts.setdefault(at, Counter())[kind] += 1
    commonest = {at: max(("date", "number", "text"), key=kinds.__getitem__) for at, kinds in counts.items()}
    return {at: kind for at, kind in commonest.items() if kind != "text"}


def _is_line(row: Sequence[str], typed: dict[int, str]) -> bool:
    fits = [kind_of(row[at]) == kind for at, kind in typed.items() if row[at]]
    return sum(fits) * 2 > len(typed) or (any(fits) and all(fits) and _is_wide(row))


def _is_wide(row: Sequence[str]) -> bool:
    return sum(map(bool, row)) * 2 > len(row)


def _names_columns(row: Sequence[str], typed: dict[int, str], below: Rows) -> bool:
    names = {at: row[at] for at in typed if row[at]}
    if len(names) * 2 < len(typed) or sum(map(bool, row)) < 2 or is_rule(row):
        return False
    if all(map(is_unit, names.values())):
        return False
    recurs = any(other[at] == name and other != row for other in below for at, name in names.items())
    return not recurs and not any(
        _NO_VALUE.fullmatch(name) or kind_of(name) == typed[at] for at, name in names.items()
    )


def _outranks(row: Sequence[str], above: Sequence[str], typed: dict[int, str]) -> bool:
    """Whether a row of words is the header, and not a first line with words in place of its values."""
    if _is_band(above, [row], False) and not (all(above) and len(set(above)) == len(above)):
        return True
    own, theirs = (sum(bool(_NAMES_VALUES.search(each[at])) for at in typed) for each in (row, above))
    is_full = sum(map(bool, row)) >= sum(map(bool, above))
    return is_full and (own > theirs or (own == theirs and sum(bool(row[at]) for at in typed) > 1))


def _is_band(row: Sequence[str], below: Rows, is_merged: bool) -> bool:
    """Whether a row names groups of the columns under it."""
    labels = [at for at, cell in enumerate(row) if cell]
    if not labels or labels == [0] or is_rule(row) or any(cell.endswith(":") for cell in row):
        return False
    under, names = joined(below), joined([row, *below])
    if any(kind_of(row[at]) == "number" and not re.fullmatch(r"(19|20)\d\d", row[at]) for at in labels):
        return False
    repeats = [
        len(each) - len(set(each)) for each in ([name for name in cells if name] for cells in (under, names))
    ]
    completes = any(not under[at] for at in labels) and any(
        not row[at] for at, name in enumerate(under) if name
    )
    is_spread = (
        labels[0] > 0 and len(labels) > 1 and all(at + 1 < len(row) and not row[at + 1] for at in labels)
    )
    return (
        repeats[1] < repeats[0]
        or (completes and len(labels) > 1)
        or is_spread
        or (is_merged and labels[0] > 0)
    )
