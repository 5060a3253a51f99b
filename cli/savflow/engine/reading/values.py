"""SQL that says whether a cell's text fits its declared column, and what the dataset then stores."""

import re
from collections.abc import Iterable
from datetime import datetime

from savflow.core.columns import (
    BOOLEAN,
    DATE,
    DATETIME,
    FLOAT_DIGITS,
    INTEGER,
    NUMBER,
    NUMERIC,
    STRING,
    TEMPORAL,
    DataType,
)
from savflow.core.dialect import Dialect, duckdb_text
from savflow.formula import Expr, col, lit
from savflow.formula.sql import to_sql
from savflow.steps.support.dataset import PLAIN_PATTERNS, Parsing, SourceColumn
from savflow.steps.support.parsing import (
    PERCENT_PLACES,
    number_pattern,
    parsing_formula,
    sign_marks,
    unwrapped,
)

MISFIT = "savflow: a value does not fit"
DUCKDB = Dialect("duckdb", datetime.min)  # no parsing reads the clock

_TRUE, _FALSE = "('true', 't', 'yes', 'y', '1')", "('false', 'f', 'no', 'n', '0')"
_LAST_SERIAL = 2_958_465  # 9999-12-31


def stored_value(cell: str, column: SourceColumn, stored: DataType, cast: str = "") -> str:
    """The dataset's value. It raises `MISFIT` in the scan itself, so that a good file is read only once.

    `cast` names a column that has the cell's `plain_cast`, which DuckDB would compute again in each branch.
    """
    if column.serial:
        value = (
            f"CAST({serial(bare(cell, column.parsing))} AS {'BIGINT' if column.type == DATE else 'DOUBLE'})"
        )
        value = f"CAST({value} AS VARCHAR)" if stored == STRING else value
    elif stored == STRING:
        value = cell
    elif stored == DATETIME:
        value = timestamp(cell)
    elif stored == BOOLEAN:
        value = f"lower(trim({cell})) IN {_TRUE}"
    else:
        value = cast or plain_cast(cell, column._replace(type=stored))
    if column.type == STRING:
        return value
    otherwise = cell if stored == STRING else "NULL"
    if column.parsing.on_error == "stop":
        otherwise = f"CASE WHEN {is_blank(cell, column)} THEN {otherwise} ELSE error('{MISFIT}') END"
    elif column.type.scale is not None:
        otherwise = f"CASE WHEN {is_amount(cell, column)} THEN error('{MISFIT}') ELSE {otherwise} END"
    branches = " ".join(f"WHEN {test} THEN {value}" for test in _tests(cell, column, cast))
    return f"CASE {branches} ELSE {otherwise} END"


def misfits(cell: str, column: SourceColumn) -> str:
    return f"NOT ({is_blank(cell, column)} OR {fits(cell, column)})"


def fits(cell: str, column: SourceColumn) -> str:
    return f"CASE {' '.join(f'WHEN {test} THEN true' for test in _tests(cell, column))} ELSE false END"


def is_amount(cell: str, column: SourceColumn) -> str:
    """Whether the cell is a number as the column writes them, however many digits it has."""
    return f"({fits(cell, column._replace(type=NUMBER))} AND NOT {is_blank(cell, column)})"


def bare(cell: str, parsing: Parsing) -> str:
    """The cell without what the column's `trim` and `zone` remove."""
    return _sql(unwrapped(col("value"), parsing), cell) if parsing.trim or parsing.zone else cell


def digits(cell: str, parsing: Parsing) -> str:
    """A number's text with no sign and no marks, but for a decimal point and an exponent."""
    cell = bare(cell, parsing)
    if not parsing.marks_numbers:
        return f"regexp_replace({cell}, '^\\s*[-+]?|\\s+$', '', 'g')"
    cell = f"replace({cell}, {duckdb_text(parsing.currency)}, '')"  # `kr.` has a dot, as `Dr.` has
    others = "|".join(filter(None, (sign_marks(parsing), f"[^0-9{parsing.decimal}]")))
    return f"replace(regexp_replace({cell}, '{others}', '', 'g'), ',', '.')"


def float_text(number: str, scale: int) -> str:
    """A stored float at 15 digits, to be read as a decimal. Where those would lose a place, it has all."""
    short, rounded = f"TRY_CAST({number} AS DECIMAL({FLOAT_DIGITS}, 2))", f"printf('%.15g', {number})"
    return (
        f"CASE WHEN CAST({short} AS DOUBLE) = {number} THEN CAST({short} AS VARCHAR)"
        f" WHEN abs(TRY_CAST({rounded} AS DOUBLE) - {number}) < 5e-{scale + 1} THEN {rounded}"
        f" ELSE CAST({number} AS VARCHAR) END"
    )


def is_blank(cell: str, column: SourceColumn) -> str:
    blanks = ", ".join(map(duckdb_text, ("", *column.parsing.blanks)))
    return f"({cell} IS NULL OR trim({bare(cell, column.parsing)}, ' ') IN ({blanks}))"


def matches(cell: str, pattern: str) -> str:
    return f"regexp_full_match(trim({cell}, ' '), {duckdb_text(pattern)})"


def serial(cell: str) -> str:
    """Excel's day number, from itself or from ISO text."""
    days = f"epoch({timestamp(cell)} - TIMESTAMP '1899-12-30') / 86400"
    is_iso = matches(cell, PLAIN_PATTERNS[DATETIME])
    return f"CASE WHEN {is_iso} THEN {days} ELSE TRY_CAST({cell} AS DOUBLE) END"


def timestamp(cell: str) -> str:
    """In UTC, as on Spark. DuckDB's plain cast would drop an offset, and the one that does not is slower."""
    zoned = f"make_timestamp(epoch_us(TRY_CAST({cell} AS TIMESTAMPTZ)))"
    return f"CASE WHEN strlen({cell}) > 19 THEN {zoned} ELSE TRY_CAST({cell} AS TIMESTAMP) END"


def _tests(cell: str, column: SourceColumn, cast: str = "") -> list[str]:
    """The last test decides. Those before it are quicker, and pass the common values."""
    cell, column = bare(cell, column.parsing), column._replace(parsing=column.parsing._replace(trim=False))
    parsing, cast = column.parsing, cast or plain_cast(cell, column)
    if column.serial:
        whole = f" AND {serial(cell)} % 1 = 0" if column.type == DATE else ""
        return [f"{serial(cell)} BETWEEN 0 AND {_LAST_SERIAL}{whole}"]
    if column.type in TEMPORAL and parsing.format:
        return [*_written_exactly(cell, parsing.format), f"({parsed(cell, column)}) IS NOT NULL"]
    if column.type.scale is not None:
        return _decimal_tests(cell, cast, column, column.type.scale)
    if column.type in NUMERIC and parsing.marks_numbers:
        in_range = f" AND ({parsed(cell, column)}) IS NOT NULL" if column.type == INTEGER else ""
        return [matches(cell, number_pattern(column)) + in_range]
    # DuckDB's casts alone take too much: 2.5 and 0x10 as integers, `inf`, 1_000, and 24-1-2 as the year 24.
    if column.type == NUMBER:
        return [f"isfinite({cast}) AND NOT contains({cell}, '_')"]
    if column.type == BOOLEAN:
        return [f"(lower(trim({cell})) IN {_TRUE} OR lower(trim({cell})) IN {_FALSE})"]
    if column.type == STRING:
        return ["true"]
    quick = {
        INTEGER: f"CAST({cast} AS VARCHAR) = {cell}",
        DATE: f"strlen({cell}) = 10 AND {cell} LIKE '____-%' AND {cast} >= '1000-01-01'",
        DATETIME: f"strlen({cell}) = 19 AND CAST({cast} AS VARCHAR) = {cell}",
    }[column.type]
    return [quick, f"{matches(cell, PLAIN_PATTERNS[column.type])} AND {cast} IS NOT NULL"]


def stored_type(data_type: DataType, columns: Iterable[SourceColumn]) -> str:
    """DuckDB's type for the values of some declarations. A decimal is no wider than they allow."""
    if data_type.scale is None:
        return DUCKDB.type(data_type)
    return f"DECIMAL({max(column.most_digits for column in columns)}, {data_type.scale})"


def plain_cast(cell: str, column: SourceColumn) -> str:
    return f"TRY_CAST({cell} AS {stored_type(column.type, [column])})"


def _decimal_tests(cell: str, cast: str, column: SourceColumn, scale: int) -> list[str]:
    """DuckDB's cast would round a value with more places."""
    parsing = column.parsing
    if parsing.marks_numbers:
        scale -= PERCENT_PLACES * parsing.percent
        written, room = matches(cell, number_pattern(column, scale)), column.most_digits - scale
        whole = f"ltrim(split_part({digits(cell, parsing)}, '.', 1), '0')"
        return [f"strlen({cell}) <= {room} AND {written}", f"{written} AND strlen({whole}) <= {room}"]
    plain = matches(cell, f"\\s*[-+]?[0-9]*([.][0-9]{{0,{scale}}}0*)?\\s*")
    # Programs write 0.00001 as 1e-05. Two numbers of up to 15 digits are equal if their floats are.
    exponent = matches(cell, f"[-+]?[0-9]([.][0-9]{{0,{FLOAT_DIGITS - 1}}}0*)?[eE][-+]?[0-9]{{1,3}}")
    same = f"CAST(CAST({cast} AS VARCHAR) AS DOUBLE) = TRY_CAST({cell} AS DOUBLE)"
    return [
        f"starts_with(CAST({cast} AS VARCHAR), {cell})",  # the cell may lack the last zeros
        f"CASE WHEN {plain} THEN {cast} IS NOT NULL WHEN {exponent} THEN {same} END",
    ]


def _written_exactly(cell: str, format: str) -> list[str]:
    """The test, for a simple format, that the cell is just what that format prints for some moment."""
    if not re.fullmatch("(%[YmdbHMS]|[-/.,: T])+", format):
        return []
    moment = f"try_strptime({cell}, '{format}')"
    return [f"{cell} NOT LIKE '%infinity' AND strftime({moment}, '{format}') = {cell}"]


def parsed(cell: str, column: SourceColumn) -> str:
    """The parsing step's own formula, so that no value passes here and then comes out blank there."""
    parsing = column.parsing._replace(blanks=(), on_error="stop")
    formula = parsing_formula(column._replace(name="value", parsing=parsing))
    return _sql(formula or lit(None), cell)


def _sql(formula: Expr, cell: str) -> str:
    return to_sql(formula, lambda _: (cell, STRING), DUCKDB)
