"""Works out how a column's values are written, for a draft to declare or an error to suggest."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import datetime

from savflow.core.columns import DATE, DATETIME, NUMBER, NUMERIC, TEMPORAL, DataType
from savflow.core.dialect import duckdb_text
from savflow.core.registry import Json
from savflow.core.yaml_write import inline
from savflow.engine.database import Database
from savflow.engine.reading import values
from savflow.engine.reading.column_values import ColumnValues
from savflow.engine.reading.precision import decimal_for
from savflow.steps.support.dataset import EXCEL_SERIAL, PLAIN, Parsing, SourceColumn
from savflow.steps.support.parsing import date_formats

_CURRENCY_WORDS = re.compile(
    "USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|NZD|SGD|HKD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|AED|IDR"
    r"|[Kk]r\.?|zł|Kč|Ft|S?Fr\.?|Rs\.?|Rp|RM"
)
_AROUND_A_NUMBER = re.compile(r"[\s()+−%-]+|[.,]?[0-9]([0-9.,'’\s]*[0-9])?")


ValueFormat = tuple[DataType, Parsing]


def number_readings(texts: ColumnValues) -> list[Parsing]:
    """The plainest way to read every value as a number, for each decimal mark that has one."""
    odd = texts.where(f"NOT {values.fits('v', SourceColumn('', '', NUMBER))}", 500)
    if not odd and texts.matching(r".*[.]([0-9]{0,2}|[0-9]{4,})"):
        return [PLAIN]  # that dot cannot mark thousands
    signs = {sign for text in odd if (sign := _AROUND_A_NUMBER.sub("", text))}
    signs |= {_AROUND_A_NUMBER.sub("", text) for text in ([] if signs else texts.matching(r".*\p{Sc}.*"))}
    if len(signs) > 1 or not all(map(_is_currency, signs)):
        return []
    marked = Parsing(currency="".join(signs), percent=any("%" in text for text in odd))
    found = []
    for decimal in ".,":
        for thousands in ("", *",. '".replace(decimal, "")):
            parsing = marked._replace(decimal=decimal, thousands=thousands)
            if odd and parsing == PLAIN:
                parsing = Parsing(accounting=True)
            if texts.all_fit(NUMBER, parsing):
                found.append(parsing)
                break
    return found


def number_type(texts: ColumnValues, parsing: Parsing) -> DataType:
    """A decimal for plain decimals, and a float for values with an exponent or many places."""
    has_exponent = not parsing.marks_numbers and texts.where("contains(v, 'e') OR contains(v, 'E')")
    return (not has_exponent and decimal_for(texts, parsing)) or NUMBER


def date_readings(texts: ColumnValues) -> list[ValueFormat]:
    """Each format that reads every value."""
    examples = [text.strip() for text in texts.where(most=20)]
    found: dict[str, ValueFormat] = {}
    for written in _formats_of(examples):
        data_type: DataType = DATETIME if ":" in written else DATE
        if texts.all_fit(data_type, Parsing(written)):
            found.setdefault(written.replace("%B", "%b"), (data_type, Parsing(written)))  # May is both
    return list(found.values())


def declaration(value_format: ValueFormat) -> Json:
    """A column's keys in a source's `columns`."""
    return {"type": value_format[0]} | value_format[1].stated()


def shown(value_formats: Sequence[ValueFormat]) -> str:
    return " or ".join(f"`{inline(declaration(value_format))}`" for value_format in value_formats)


def advice(column: SourceColumn, examples: Sequence[str], database: Database) -> str:
    """What to do about values that do not fit their column."""
    texts = ColumnValues(f"(SELECT unnest([{', '.join(map(duckdb_text, examples))}]) AS v)", database)
    if value_formats := _other_value_formats(column, texts):
        return f"correct the file, or if that is how it writes this column, declare {shown(value_formats)}"
    words = list(dict.fromkeys(text.strip()[:80] for text in examples))[:3]
    blanks = inline([*column.parsing.blanks, *words])
    return f"correct the file, or read such values as blank with `blanks: {blanks}` or `on_error: blank`"


def _other_value_formats(column: SourceColumn, texts: ColumnValues) -> list[ValueFormat]:
    if column.type in NUMERIC:
        found = number_readings(texts)
        return [
            (column.type if texts.all_fit(column.type, parsing) else number_type(texts, parsing), parsing)
            for parsing in ([PLAIN] if PLAIN in found else found)
        ]
    if column.type not in TEMPORAL:
        return []
    if texts.all_fit(DATETIME):
        return [(DATE if texts.all_fit(DATE) else DATETIME, PLAIN)]
    if texts.all_match("[2-6][0-9]{4}([.][0-9]+)?"):
        return [(column.type if texts.all_match("[0-9]+") else DATETIME, Parsing(EXCEL_SERIAL))]
    return date_readings(texts)


def _is_currency(sign: str) -> bool:
    symbol = len(sign) <= 3 and any(unicodedata.category(character) == "Sc" for character in sign)
    return symbol or bool(_CURRENCY_WORDS.fullmatch(sign))


def _formats_of(examples: Sequence[str]) -> Iterator[str]:
    if examples and all(re.fullmatch(r"(?=.*[0-9]{2})\w+[-/. ].{4,30}", text) for text in examples):
        for written in date_formats():
            if (":" in written) == (":" in examples[0]) and all(
                _is_written(text, written) for text in examples
            ):
                yield written


def _is_written(text: str, written: str) -> bool:
    try:
        datetime.strptime(text, written)
    except ValueError:
        return False
    # Unpadded, with a short year, `1.2.10` is more likely a version or an outline number.
    return not ("." in written and "%y" in written and len(text) < 8)
