"""Which type holds every digit of a column's amounts, and what to say where the declared one does not."""

from typing import NamedTuple

from savflow.core.columns import FLOAT_DIGITS, INPUT_DIGITS, INTEGER, NUMBER, DataType, decimal
from savflow.engine.reading import values
from savflow.engine.reading.spellings.column_values import ColumnValues
from savflow.steps.support.dataset import Parsing, SourceColumn
from savflow.steps.support.parsing import PERCENT_PLACES

FEWEST_PLACES = 2  # a file with only 1.5 in it today will have 1.25 tomorrow
MOST_PLACES = 6  # values with more are measurements or ratios
MOST_WIDENED = 12  # for a column that is a decimal already; more are a float's noise
_AMOUNT_PLACES = 4
# From this size, a float's digits run out within the places that an amount can have.
_LARGE = f"1e{FLOAT_DIGITS - MOST_PLACES}"


class DigitLoss(NamedTuple):
    value: str
    rows: int  # that have such a value
    problem: str  # follows the value in a message
    help: str


def decimal_for(texts: ColumnValues, parsing: Parsing, most_places: int = MOST_PLACES) -> DataType | None:
    """The decimal that holds all these numbers. It has the places that they are written with, if it can."""
    shift = PERCENT_PLACES * parsing.percent
    bare = f"replace(v, {values.DUCKDB.text(parsing.currency)}, '')" if "." in parsing.currency else "v"
    written = f"strlen(regexp_extract({bare}, '[{parsing.decimal}]([0-9]+)', 1))"
    longest = max(texts.greatest(written) + shift, FEWEST_PLACES)
    # Zeros that pad a value may be left off, and so may the usual two places of an 18-digit number.
    scales = dict.fromkeys([longest, *range(FEWEST_PLACES, most_places + 1), 1])
    types = (decimal(scale) for scale in scales if shift <= scale <= most_places)
    return next((each for each in types if texts.all_fit(each, parsing)), None)


def is_large(cell: str, parsing: Parsing) -> str:
    """A quick test that every value passes of which a `number` loses digits."""
    size = f"abs(TRY_CAST({values.digits(cell, parsing) if parsing.marks_numbers else cell} AS DOUBLE))"
    return f"CASE WHEN strlen({cell}) > {FLOAT_DIGITS} THEN {size} >= {_LARGE} END"


def digit_loss(texts: ColumnValues, column: SourceColumn) -> DigitLoss | None:
    """The first real amount that the column's type would change."""
    amounts = texts.only(values.is_amount("v", column))
    if column.type == NUMBER:
        return _lost_by_float(amounts, column.parsing)
    return _lost_by_decimal(amounts, column) if column.type.scale is not None else None


def _lost_by_decimal(amounts: ColumnValues, column: SourceColumn) -> DigitLoss | None:
    misfits = amounts.only(f"NOT {values.fits('v', column)}")
    if not (first := misfits.where()):
        return None
    parsing, room = column.parsing, INPUT_DIGITS - (column.type.scale or 0)
    size = f"TRY_CAST({values.digits('v', parsing)} AS DOUBLE) / {100 if parsing.percent else 1}"
    if misfits.greatest(f"CAST({size} >= 1e{room} AND v = {values.DUCKDB.text(first[0])} AS INTEGER)"):
        problem = f"is too large for {column.type}, which has {room} digits before the point"
    else:
        problem = f"has more places than {column.type}"
    if wider := decimal_for(amounts, parsing):
        help = f"declare it as `{wider}`, or correct the file"
    elif not _lost_by_float(amounts, parsing):
        wider = decimal_for(amounts, parsing, MOST_WIDENED)
        exact = f"as `{wider}`, or " if wider else ""
        help = f"declare it {exact}as `number` if it need not be exact, or round the values in the file"
    else:
        help = _exact_declaration(amounts, parsing)
    return DigitLoss(first[0], misfits.count(), problem, help)


def _lost_by_float(amounts: ColumnValues, parsing: Parsing) -> DigitLoss | None:
    """A program that prints floats writes up to 17 digits, of which the last two mean nothing."""
    digits = values.digits("v", parsing)
    significant = f"strlen(trim(replace({digits}, '.', ''), '0'))"
    is_plain = f"NOT regexp_matches({digits}, '[eE]')"
    long = amounts.only(f"{is_large('v', parsing)} AND {is_plain} AND {significant} > {FLOAT_DIGITS}")
    if not long.where():
        return None
    # Cents, or a few places and never all 17 digits, mark a column as amounts.
    most_places = FEWEST_PLACES if long.where(f"{significant} > {FLOAT_DIGITS + 1}") else _AMOUNT_PLACES
    if not decimal_for(amounts, parsing, most_places):
        # These may all be floats, so only a value that no float prints as counts.
        number = f"TRY_CAST({digits} AS DOUBLE)"
        places = f"least(strlen(split_part({digits}, '.', 2)), 99)"
        in_full = f"printf('%.' || {places} || 'f', {number})"
        long = long.only(f"ltrim({digits}, '0') NOT IN ({in_full}, CAST({number} AS VARCHAR))")
    if not (first := long.where()):
        return None
    problem = f"has more than the {FLOAT_DIGITS} digits that a `number` keeps"
    return DigitLoss(first[0], long.count(), problem, _exact_declaration(amounts, parsing))


def _exact_declaration(amounts: ColumnValues, parsing: Parsing) -> str:
    if not parsing.percent and amounts.all_fit(INTEGER, parsing):
        whole = decimal_for(amounts, parsing) or INTEGER
        return f"declare it as `{whole}`, or as `string` if it is a code"
    if exact := decimal_for(amounts, parsing, INPUT_DIGITS):
        return f"declare it as `{exact}`, which is exact"
    return (
        f"a decimal holds {INPUT_DIGITS} digits, so round the values in the file, or declare it as `string`"
    )
