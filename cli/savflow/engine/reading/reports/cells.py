"""What a cell looks like, before any column is declared. It decides no value that a source gives."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, NamedTuple

CellKind = Literal["blank", "date", "number", "text"]

_MONTH = r"[^\W\d]{3,10}\.?"
_DATE = re.compile(
    r"(?i)(((mon|tue|wed|thu|fri|sat|sun)[a-z]*|[a-z]{2})\.?,? )?"
    r"(\d{1,4}(?P<mark>[-/.]) ?\d{1,2}(?P=mark) ?(\d{4}|\d{1,2})\.?|\d{4}年\d\d?月\d\d?日"
    rf"|\d\d?(st|nd|rd|th|\.)?[-/ ]?(de )?{_MONTH},?[-/ ]?(de )?(\d\d){{1,2}}"
    rf"|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}})"
    r"(,?[ T]+\d\d?:\d\d.*| as of .*)?"
)
_MINUS = r"\-‐‑‒–—−"  # for use between brackets
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪฿₫]|[A-Z]{3}|[Kk]r\.?|zł|Kč|Ft|S?Fr\.?|Rs\.?|Rp|RM|R(?= )"
_AMOUNT = re.compile(
    rf"(?P<before>[\s(+{_MINUS}]*(({_CURRENCY})[\s(+]*((?<=[\s$€£¥₹(])[{_MINUS}])?\s*)?)"
    r"(?P<digits>[.,]?\d+([.,]\d+|['’\s]\d{3})*)"
    rf"(?P<after>[\s)%+{_MINUS}]*({_CURRENCY})?[\s){_MINUS}]*(?P<side>(?i:cr|dr)\.?|[CDSH])?)"
)
_PLAIN = re.compile(r"-?\d+\.\d+")
_CODE = re.compile(r"[A-Z]{3}\d+|\d+[A-Z]+|0\d+")  # INV100 is no amount, although USD 100 is
_NEGATIVE = re.compile(f"[({_MINUS}]")
_DASH = re.compile(rf"({_CURRENCY})?\s*[{_MINUS}]\s*({_CURRENCY})?")
_UNIT = re.compile(r"(?i)[(\[]?(in )?(\W?0{3}s?|[^\w\s][a-z]{0,2}|(?-i:[kmT]?[A-Z]{3}))( ?\W?0{3}s?)?[)\]]?")
_RULE = re.compile(rf"[\s=_*+|~─═{_MINUS}]+")


class AmountMarks(NamedTuple):
    """How one column writes its amounts, as far as adding them up needs."""

    decimal: str = "."
    negative_sides: str = "CH"  # the first letters of the marks, such as CR, that count as a minus


def kind_of(cell: str) -> CellKind:
    if not cell:
        return "blank"
    if _DATE.fullmatch(cell):
        return "date"
    return "number" if _AMOUNT.fullmatch(cell) and not _CODE.fullmatch(cell) else "text"


def is_dash(cell: str) -> bool:
    """As accountants write zero."""
    return bool(_DASH.fullmatch(cell))


def is_rule(cells: Iterable[str]) -> bool:
    """Whether a row is only a line of dashes or the like."""
    text = [cell for cell in cells if cell]
    return all(map(_RULE.fullmatch, text)) and any(len(cell) > 2 for cell in text)


def is_unit(cell: str) -> bool:
    return bool(_UNIT.fullmatch(cell))


def is_id(cell: str) -> bool:
    return " " not in cell and any(map(str.isdigit, cell))


def spelling_of(cells: Iterable[str]) -> AmountMarks:
    found = [match for cell in cells if (match := _AMOUNT.fullmatch(cell))]
    # Three digits after a lone mark say nothing, and are taken for thousands.
    marks = (
        re.search(r"([.,])(\d\d?|\d{4,})$|(?:^0|[.,'\s]\d{3})([.,])\d+$", each["digits"]) for each in found
    )
    shown = [mark[1] or mark[3] for mark in marks if mark and mark.string.count(mark[1] or mark[3]) == 1]
    sides = {each["side"][0].upper() for each in found if each["side"]}
    return AmountMarks(max(".,", key=shown.count) if shown else "", "CH" if sides & {"C", "H"} else "DS")


def amount_in(cell: str, spelling: AmountMarks) -> Decimal | None:
    if cell.isdecimal() or (spelling.decimal == "." and _PLAIN.fullmatch(cell)):
        return Decimal(cell)
    found = _AMOUNT.fullmatch(cell)
    if not found:
        return Decimal(0) if is_dash(cell) else None
    whole, _, fraction = found["digits"].partition(spelling.decimal or "\0")
    value = Decimal(f"0{''.join(filter(str.isdecimal, whole))}.{''.join(filter(str.isdecimal, fraction))}")
    by_side = found["side"] and found["side"][0].upper() in spelling.negative_sides
    return -value if by_side or _NEGATIVE.search(found["before"] + found["after"]) else value
