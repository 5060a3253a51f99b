"""Tells a first row of data from a header, so that a draft takes nobody's details for column names."""

import re
from collections.abc import Sequence

from savflow.engine.reading.headers import Rows, filled, is_worded, looks_like_data
from savflow.engine.reading.reports.header_rows import names_periods

# An email address, a card, account or telephone number, or an IBAN. No column is called that.
_PERSONAL = (
    r"[^@\s]+@[^@\s]+\.[A-Za-z]{2,}|\+?[0-9]{9,}|[0-9]{4}([ -][0-9]{4}){3}|[0-9]{3}-[0-9]{2,3}-[0-9]{4}"
    r"|[A-Z]{2}[0-9]{2}( ?[A-Z0-9]{4}){1,2}( ?[0-9]{4}){2}[A-Z0-9 ]{0,16}"
)
_AMOUNT = r"[-+(]?\W?[0-9][0-9,.' ]*[.,][0-9]{2}\)?"


def is_data(rows: Rows) -> bool:
    """Whether the first of these rows is no header."""
    first, *below = [[cell.strip() for cell in row] for row in rows if filled(row)] or [[]]
    below = [row for row in below if row != first]  # a header may be repeated
    if any(re.fullmatch(_PERSONAL, cell) for cell in first):
        return True
    if not below:
        return any(_is_amount(cell) for cell in first)
    if names_periods(first, below):
        return False
    if looks_like_data(first, next((row for row in below if filled(row) > 1), below[0])):
        return True
    columns = [
        (cell, [row[index] for row in below if index < len(row) and row[index]])
        for index, cell in enumerate(first)
        if cell
    ]
    # A word above numbers suggests a header, but it may also be a gap in the data, such as `n/a`.
    named = sum(is_worded([cell]) and _mostly([not is_worded([v]) for v in rest]) for cell, rest in columns)
    return sum(_belongs(cell, rest) for cell, rest in columns) > named


def _belongs(cell: str, rest: Sequence[str]) -> bool:
    """Whether a cell is one more of the values under it."""
    if is_worded([cell]) and cell in rest:
        return True
    if _is_amount(cell):
        return _mostly([_is_amount(value) for value in rest])
    is_code = re.search("[0-9]{3}", cell) and not re.fullmatch(r"[^0-9]*(19|20)[0-9]{2}[^0-9]*", cell)
    form = _form(cell)
    return bool(is_code) and _mostly([_form(value) == form for value in rest])


def _is_amount(cell: str) -> bool:
    return bool(re.fullmatch(_AMOUNT, cell)) and not re.fullmatch(
        r"[0-9]+\.[0-9]+\.[0-9]+|20\d\d\.\d\d", cell
    )


def _form(cell: str) -> str:
    return re.sub("[0-9]", "9", re.sub(r"[^\W\d]+", "a", cell))


def _mostly(answers: Sequence[bool]) -> bool:
    return sum(answers) * 2 > len(answers)
