"""Codes such as 0042 in an `integer` column, which would lose their zeros and could become another code."""

from collections.abc import Iterator

from savflow.core.columns import INTEGER
from savflow.core.diagnostics import Finding
from savflow.engine.reading import values
from savflow.engine.reading.grid import Grid
from savflow.engine.reading.spellings.column_values import ColumnValues
from savflow.engine.reading.spellings.header_hints import names_a_code, names_an_account, names_an_amount
from savflow.steps.support.dataset import SourceColumn


def may_be_codes(column: SourceColumn) -> bool:
    is_amount = column.parsing.marks_numbers or names_an_amount(column.header) or names_an_amount(column.name)
    return column.type == INTEGER and not is_amount


def is_padded(cell: str, column: SourceColumn) -> str:
    cell = values.bare(cell, column.parsing)
    return f"CASE WHEN {cell} < '1' THEN regexp_matches({cell}, '^ *0[0-9]') ELSE false END"


def lost_zeros(grid: Grid, relation: str, column: SourceColumn, at: int) -> Iterator[Finding]:
    """Under a header that names no code, padding is only a way to write numbers, unless it differs."""
    select = f"SELECT t{at} AS v FROM {relation} WHERE {values.fits(f't{at}', column)}"
    texts = ColumnValues.stored(select, grid.database).only(f"NOT {values.is_blank('v', column)}")
    padded, problem = is_padded("v", column), "would lose its leading zeros"
    if not (names_a_code(column.header) or names_an_account(column.header)):
        text = f"trim({values.bare('v', column.parsing)}, ' +')"
        number = f"TRY_CAST({text} AS BIGINT)"
        merged = f"SELECT {number} FROM texts GROUP BY ALL HAVING count(DISTINCT {text}) > 1"
        padded += f" AND {number} <> 0 AND {number} IN ({merged})"
        problem += ", and become the same as another value of the column"
    for value in texts.where(padded):
        message = f"{grid.place_of(at, value, column)}: `{value[:80]}` {problem}"
        help = "if these are codes, declare the column as `string`"
        yield Finding("error", "leading-zeros", message, help)
