"""Reads a column's type as a user typed it."""

import re

from savflow.core.columns import MOST_DECLARED_PLACES, SAVANT_TYPES, DataType, decimal, type_named
from savflow.core.diagnostics import Report, listed
from savflow.core.positions import KeyPath

_OFFERED = (*SAVANT_TYPES, decimal(2))


def read_type(text: str, report: Report, at: KeyPath) -> DataType | None:
    """None after a mistake."""
    if text in SAVANT_TYPES:
        return type_named(text)
    found = re.fullmatch(r"decimal ?\( *([0-9]{1,2}) *\)", text)
    if found and int(found[1]) <= MOST_DECLARED_PLACES:
        return decimal(int(found[1]))
    if text.lower().startswith(("decimal", "numeric", "money", "currency")):
        help = f"write `decimal(2)`, with only the digits after the point: 0 to {MOST_DECLARED_PLACES}"
        report.error("invalid-value", f"there is no type `{text}`", at, help, subject=text)
    else:
        help = f"use one of {listed(_OFFERED, len(_OFFERED))}"
        report.unknown("invalid-value", f"there is no type `{text}`", text, _OFFERED, help, at)
    return None
