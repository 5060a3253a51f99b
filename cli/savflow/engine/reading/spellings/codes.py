"""Tells codes that are written in digits from numbers. As numbers, two codes could become one."""

from typing import NamedTuple

from savflow.engine.reading.grid import FixedPoint
from savflow.engine.reading.spellings.column_values import ColumnValues
from savflow.engine.reading.spellings.header_hints import names_a_code, names_an_account, names_an_amount

# What Excel leaves of a long id in a CSV file, such as 1.23457E+15.
RUINED = r"[1-9]([.,][0-9]{1,5})?E\+(1[1-9]|2[0-9])"
RUINED_ADVICE = "Export the file again, and do not save it from Excel."

# Leading zeros, more digits than a number keeps, a telephone number, or the likes of 12E4.
_LONG_OR_PADDED = r"[-+]?(0[0-9]+([.,][0-9]+)?|[0-9]{16,})|\+[0-9]{9,}|[0-9]+[eE][0-9]+"
_PERIOD = r"(19|20)[0-9]{2}[.]0?(0?[1-9]|1[0-6])|(0[1-9]|1[0-2])[.](19|20)[0-9]{2}"
_DOTTED = "[0-9]+([.][0-9]+)?"


class Code(NamedTuple):
    cell: str
    reason: str  # follows the column's name
    may_be_numbers: bool = True


def as_code(texts: ColumnValues, header: str, stored: set[type]) -> Code | None:
    """Why a column of numerals should stay text, if it should."""
    if stored == {FixedPoint}:
        return None
    if stored == {float}:
        if long := texts.matching("[0-9]{15,29}0"):
            reason = "stays text: it has ids of more than 15 digits, and Excel has made the rest zeros."
            return Code(long[0], f"{reason} Export them again as text.")
    elif found := texts.matching(f"{_LONG_OR_PADDED}|{RUINED}"):
        if ruined := ruined_id(texts):
            return ruined
        if texts.all_match("[-+]?[0-9][0-9.,eE+]*"):
            return Code(found[0], "stays text, which keeps leading zeros and long numbers whole.")
    if names_a_code(header) and texts.all_match("[0-9 ]+") and (spaced := texts.matching("[0-9]+ .*")):
        return Code(spaced[0], "stays text: its name suggests codes.")
    if names_an_amount(header) or not (dotted := texts.matching("[0-9]+[.][0-9]+")):
        return None
    if texts.all_match(_PERIOD):
        return Code(dotted[0], "stays text: it looks like periods, and a number would lose October's zero.")
    if _are_dotted_codes(texts, header, dotted[0]):
        return Code(dotted[0], "stays text: it looks like codes, in which a zero at the end counts.")
    return None


def ruined_id(texts: ColumnValues) -> Code | None:
    if found := texts.where(f"CASE WHEN contains(v, 'E+') THEN regexp_full_match(trim(v), '{RUINED}') END"):
        reason = (
            "stays text: Excel has ruined its long ids, by rounding them to a few digits and an exponent."
        )
        return Code(found[0], f"{reason} {RUINED_ADVICE}", may_be_numbers=False)
    return None


def _are_dotted_codes(texts: ColumnValues, header: str, example: str) -> bool:
    if names_a_code(header):
        return texts.all_match(_DOTTED)
    if names_an_account(header):
        as_long = f"[0-9]{{{example.index('.')}}}([.][0-9]+)?"
        return texts.all_match(_DOTTED if len(header.split()) == 1 else as_long)
    # No program prints one number both as 4000.1 and as 4000.10.
    if not (texts.matching("[0-9]+[.][0-9]+0") and texts.all_match(_DOTTED)):
        return False
    dotted = texts.only("contains(v, '.')")
    return dotted.count("DISTINCT trim(v)") > dotted.count("DISTINCT rtrim(trim(v), '0')")
