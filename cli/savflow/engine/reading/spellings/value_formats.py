"""Works out how a column's values are written, for a draft to declare or an error to suggest."""

import re
from collections.abc import Sequence

from savflow.core.columns import DATE, DATETIME, NUMBER, TEMPORAL, DataType
from savflow.core.registry import Json
from savflow.core.yaml_write import inline
from savflow.engine.reading import values
from savflow.engine.reading.spellings.amounts import amount_spellings, currencies_in, marks_of
from savflow.engine.reading.spellings.column_values import ColumnValues
from savflow.engine.reading.spellings.dates import date_spellings
from savflow.engine.reading.spellings.precision import decimal_for
from savflow.steps.support.dataset import EXCEL_SERIAL, PLAIN, Parsing, SourceColumn
from savflow.steps.support.parsing import DASHES, WHITE_SPACE

ValueFormat = tuple[DataType, Parsing]

TRIMMED = values.bare("v", Parsing(trim=True))

_LOCAL = Parsing(zone="local")
_NUMBERED_DAYS = {
    "[2-6][0-9]{4}": (EXCEL_SERIAL,),
    "(19|20)[0-9]{2}(0[1-9]|1[0-2])": ("%Y%m",),
    "[0-9]{6}": ("%d%m%y", "%m%d%y", "%y%m%d"),
    "(19|20)[0-9]{6}": ("%Y%m%d",),
    "[0-9]{4}(19|20)[0-9]{2}": ("%d%m%Y", "%m%d%Y"),
    "(19|20)[0-9]{12}": ("%Y%m%d%H%M%S",),
}


def needs_trim(texts: ColumnValues) -> list[str]:
    """The first value that is written `="0042"`, or has white space other than plain spaces around it."""
    # One pass over the bytes rules out nearly every value.
    unusual = "regexp_matches(v, '[^ -<>-~]')"
    odd_edge = f"regexp_matches(trim(v, ' '), '^({WHITE_SPACE}|=\".*\"$)|{WHITE_SPACE}$')"
    return texts.where(f"CASE WHEN {unusual} THEN {odd_edge} END")


def lone_dashes(texts: ColumnValues) -> tuple[str, ...]:
    """The ways in which the column writes an accounting zero, such as `-` and `$ -`."""
    found = texts.matching(f"[^0-9]{{0,20}}[{DASHES}][^0-9]{{0,20}}", 500)
    dashes = dict.fromkeys(text.strip(" ") for text in found)
    marks = {text: marks_of(re.sub(f"[{DASHES}]+", " 0 ", text)) for text in dashes}
    return tuple(text for text, mark in marks.items() if mark and not mark.side)


def number_readings(texts: ColumnValues) -> list[Parsing]:
    """The plainest way to read every value as a number, for each decimal mark that has one."""
    odd = texts.where(f"NOT {values.fits('v', SourceColumn('', '', NUMBER))}", 500)
    if not odd and texts.matching(r".*[.]([0-9]{0,2}|[0-9]{4,})"):
        return [PLAIN]  # that dot cannot mark thousands
    if odd and all(marks_of(text) == ("", "") for text in odd):
        odd += texts.matching(r".*[\pL\p{Sc}].*", 500)
    if not all(map(marks_of, odd)) or len(currencies_in(odd)) > 1:
        return []
    found: dict[str, Parsing] = {}
    for parsing in amount_spellings(odd, texts):
        parsing = Parsing(accounting=True) if odd and parsing == PLAIN else parsing
        if parsing.decimal not in found and texts.all_fit(NUMBER, parsing):
            found[parsing.decimal] = parsing
    return list(found.values())


def number_type(texts: ColumnValues, parsing: Parsing) -> DataType:
    """A decimal for plain decimals, and a float for values with an exponent or many places."""
    has_exponent = not parsing.marks_numbers and texts.where("contains(v, 'e') OR contains(v, 'E')")
    return (not has_exponent and decimal_for(texts, parsing)) or NUMBER


def iso_reading(texts: ColumnValues) -> ValueFormat | None:
    """For dates that need no `format`. A time with a zone keeps its own day."""
    if texts.all_fit(DATE):
        return DATE, PLAIN
    if not re.match(" *[0-9]{4}-", "".join(texts.where())):
        return None
    is_zoned = texts.where(
        f"CASE WHEN v NOT LIKE '____-__-__ __:__:__' THEN v <> {values.bare('v', _LOCAL)} END"
    )
    parsing = _LOCAL if is_zoned else PLAIN
    return next(((each, parsing) for each in TEMPORAL if texts.all_fit(each, parsing)), None)


def date_readings(texts: ColumnValues) -> list[ValueFormat]:
    """Each format that reads every value, in the first language that does."""
    examples = texts.where(most=20)
    # Unpadded, with a short year, `1.2.10` is more likely a version or an outline number.
    if not examples or any(
        re.fullmatch(r"(?=.{,7}$)[0-9]+[.][0-9]+[.][0-9]+", each.strip()) for each in examples
    ):
        return []
    found: dict[str, ValueFormat] = {}
    for data_type, parsing in date_spellings(examples[0]):
        order = "".join(re.findall("%[dmyY]", parsing.format or ""))
        if order not in found and texts.all_fit(data_type, parsing):
            found[order] = data_type, parsing
    return list(found.values())


def numbered_dates(texts: ColumnValues) -> list[ValueFormat]:
    """For whole numbers that are known to be dates, such as 20250314."""
    formats = (each for pattern, some in _NUMBERED_DAYS.items() if texts.all_match(pattern) for each in some)
    readings = ((DATETIME if "%H" in each else DATE, Parsing(each)) for each in formats)
    return [reading for reading in readings if texts.all_fit(*reading)]


def declaration(value_format: ValueFormat) -> Json:
    """A column's keys in a source's `columns`."""
    return {"type": value_format[0]} | value_format[1].stated()


def shown(value_formats: Sequence[ValueFormat]) -> str:
    return " or ".join(f"`{inline(declaration(value_format))}`" for value_format in value_formats)
