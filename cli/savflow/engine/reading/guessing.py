"""Decides one column's type for a draft. What cannot be decided stays text, with a note."""

import re
from collections.abc import Collection
from datetime import date, datetime
from typing import NamedTuple

from savflow.core.columns import (
    BOOLEAN,
    DATE,
    FRACTIONAL,
    INPUT_DIGITS,
    INTEGER,
    NUMBER,
    STRING,
    TEMPORAL,
    DataType,
)
from savflow.core.diagnostics import counted, with_article
from savflow.engine.reading import values
from savflow.engine.reading.column_values import ColumnValues
from savflow.engine.reading.grid import FixedPoint
from savflow.engine.reading.precision import FEWEST_PLACES, decimal_for, digit_loss
from savflow.engine.reading.value_formats import (
    ValueFormat,
    date_readings,
    number_readings,
    number_type,
    shown,
)
from savflow.steps.support.dataset import EXCEL_SERIAL, PLAIN, Parsing, SourceColumn

TEXT: ValueFormat = (STRING, PLAIN)

# Leading zeros, more digits than a number keeps, a telephone number, or the likes of 12E4.
_CODE = r"[-+]?(0[0-9]+([.,][0-9]+)?|[0-9]{16,})|\+[0-9]{9,}|[0-9]+[eE][0-9]+"
_WORD = r"[^0-9]*|#DIV/0!|['$]0+s?"  # or a unit, as in '000
_VALUE = r"[-+(]?[^\w\s]?[0-9][0-9.,/' -]*[^\w\s]?"
_NUMBERED_DAYS = {"[2-6][0-9]{4}": EXCEL_SERIAL, "(19|20)[0-9]{6}": "%Y%m%d"}
_NAMES_A_CODE = re.compile(r"(?i)code|(\b|_)(id|no|ref)\b|number|phone|zip|iban")
_MOST_WORDS = 3


class Note(NamedTuple):
    """Something to review. `advice` goes into git, so whatever quotes a cell belongs in `example`."""

    advice: str
    example: str = ""
    cell: str | None = None  # the value whose row to name
    column: str | None = None  # the header of the one that it is about


class Guess(NamedTuple):
    options: list[ValueFormat]  # several where the values can be read in several ways
    note: Note | None = None  # its advice follows the column's name


def guess(texts: ColumnValues, header: str, stored: set[type], in_workbook: bool) -> Guess:
    """`stored` has the Python types of the cells, where the file's format has any."""
    if not texts.where():
        return Guess([TEXT], Note("is empty, so its type is not known."))
    options = _options(texts, stored, in_workbook)
    if _NAMES_A_CODE.search(header) and texts.all_match("[0-9 ]+") and options != [(INTEGER, PLAIN)]:
        options = []  # 123 456 789 is no amount
    if options == [(INTEGER, PLAIN)] and re.search(r"(?i)(\b|_)dat(e|um)(\b|_)", header):
        for pattern, written in _NUMBERED_DAYS.items():
            if texts.all_match(pattern) and texts.all_fit(DATE, Parsing(written)):
                note = _about(texts.where()[0], "contains numbers, which its name suggests are dates.")
                return Guess([(DATE, Parsing(written))], note)
    is_float = len(options) == 1 and options[0][0] == NUMBER
    if is_float and stored != {float} and (loss := digit_loss(texts, SourceColumn("", "", *options[0]))):
        return Guess([TEXT], _about(loss.value, "stays text: it has more digits than any number keeps."))
    return Guess(options) if options else Guess([TEXT], _why_text(texts, header, stored, in_workbook))


def conventions_in(guesses: Collection[Guess], semicolons: bool) -> set[str]:
    """The file's decimal mark and date order, going by the columns that can be read only one way."""
    conventions = {_convention(found.options[0]) for found in guesses if len(found.options) == 1}
    # Semicolons separate the cells where commas mark decimals, so there 1.234 may well be over a thousand.
    return conventions if semicolons or "decimal ," in conventions else conventions | {"plain"}


def decide(found: Guess, conventions: set[str]) -> tuple[ValueFormat, Note | None]:
    first = found.options[0]
    if len(found.options) == 1 or (first[1] == PLAIN and "plain" in conventions):
        return first, found.note
    likely = [option for option in found.options if _convention(option) in conventions]
    if not likely and str(first[1].format).startswith("%d."):
        other = shown(found.options[1:])
        return first, Note(f"is read day first, as is usual with dots. The other way is {other}.")
    if len(likely) != 1:
        return TEXT, Note(f"can be read two ways, so it stays text. Declare {shown(found.options)}.")
    others = shown([option for option in found.options if option not in likely])
    return likely[0], Note(f"can be read two ways, and follows the rest of the file. The other is {others}.")


def _options(texts: ColumnValues, stored: set[type], in_workbook: bool) -> list[ValueFormat]:
    if not texts.all_match(".*[0-9].*"):
        return [(BOOLEAN, PLAIN)] if texts.all_match("(?i)true|false") else []
    for data_type, clock in zip(TEMPORAL, ("", " %H:%M:%S"), strict=True):
        if texts.all_fit(data_type):
            # In a workbook a plain `date` means Excel's own dates, so text has to say how it is written.
            iso = Parsing(f"%Y-%m-%d{clock}")
            as_text = in_workbook and not stored & {date, datetime} and texts.all_fit(data_type, iso)
            return [(data_type, iso if as_text else PLAIN)]
    if stored not in ({float}, {FixedPoint}) and texts.matching(_CODE):
        return []
    if texts.all_match("[-+]?[0-9]{1,18}"):
        return [(INTEGER, PLAIN)]
    if stored and str not in stored and texts.all_fit(NUMBER):
        return [(_stored_type(texts, stored, in_workbook), PLAIN)]
    if value_formats := number_readings(texts):
        # With no mark between digits, both decimal marks read the same values.
        marked = texts.matching(".*[.,][0-9].*")
        readings = value_formats if marked else value_formats[:1]
        return [(number_type(texts, parsing), parsing) for parsing in readings]
    return date_readings(texts)


def _stored_type(texts: ColumnValues, stored: set[type], in_workbook: bool) -> DataType:
    """For cells that the file stores as numbers."""
    if stored == {FixedPoint}:
        return decimal_for(texts, PLAIN, INPUT_DIGITS) or NUMBER
    if float not in stored:
        return number_type(texts, PLAIN)
    number = "TRY_CAST(v AS DOUBLE)"
    as_read = f"printf('%.15g', {number})" if in_workbook else values.float_text(number, FEWEST_PLACES)
    return decimal_for(texts.rewritten(as_read), PLAIN) or NUMBER


def _why_text(texts: ColumnValues, header: str, stored: set[type], in_workbook: bool) -> Note | None:
    if (code := texts.matching(_CODE)) and _all_numerals(texts):
        return _about(code[0], "stays text, which keeps leading zeros and long numbers whole.")
    cells = texts.matching(_WORD, 2000)
    words = tuple(dict.fromkeys(word.strip() for word in cells))
    if 0 < len(words) <= _MOST_WORDS and (rest := texts.without(words)).where():
        options = _options(rest, stored - {str}, in_workbook)
        if declared := shown([(type_, parsing._replace(blanks=words)) for type_, parsing in options]):
            kind = with_article(options[0][0].family)
            advice = (
                f"stays text because of {counted(len(words), 'word')} among its values. "
                f"List what means no value under `blanks`, and it can be {kind}."
            )
            return Note(advice, f"To do so, declare {declared}.", cells[0])
    first = texts.where(most=200)
    valued = sum(bool(re.fullmatch(_VALUE, value.strip())) for value in first)
    if valued * 2 > len(first) and not _NAMES_A_CODE.search(header):
        return Note("stays text: its values look like numbers or dates, but are not all written one way.")
    if padded := texts.where("v <> trim(v, ' ')"):
        return _about(padded[0], "has values with outer spaces. TRIM it before you match on it.")
    return None


def _about(cell: str, advice: str) -> Note:
    return Note(advice, f"It has `{cell[:30]}`.", cell)


def _all_numerals(texts: ColumnValues) -> bool:
    return texts.all_match("[-+]?[0-9][0-9.,eE]*")


def _convention(value_format: ValueFormat) -> str:
    data_type, parsing = value_format
    if data_type in FRACTIONAL:
        return f"decimal {parsing.decimal}"
    order = re.findall("%[dmY]", parsing.format or "")[:2]
    return {("%d", "%m"): "day first", ("%m", "%d"): "month first"}.get(tuple(order), "")
