"""How values are printed in files."""

from savflow.core.columns import BINARY, INPUT_DIGITS, INTEGER, NUMBER, RESULT_DIGITS, STRING
from savflow.steps.support.query import Field

_FAST_PATH_ROWS = 30_000  # with fewer rows, planning the longer SQL takes more time than it saves


def printed(field: Field, digits: int | None = None, rows: int = 0) -> str:
    """DuckDB's SQL for a column as text, with empty text as null. `rows` decides only the speed."""
    value = field.sql
    if field.type == STRING:
        return f"nullif({value}, '')"
    if field.type == BINARY:
        return f"to_base64({value})"
    if digits is not None and field.type == INTEGER:
        return f"CAST({value} AS VARCHAR) || '{'.' * bool(digits)}{'0' * digits}'"
    if (scale := field.type.scale) is not None:
        if digits not in (None, scale):
            value = f"CAST(round({value}, {digits}) AS DECIMAL({RESULT_DIGITS}, {digits}))"
        return _decimal(value, scale if digits is None else digits)
    if field.type == NUMBER:
        form = "%.15g" if digits is None else f"%.{digits}f"
        text = f"printf('{form}', CASE WHEN {value} = 0 THEN 0 ELSE {value} END)"  # never -0
        return _with_fast_path(value, text) if digits is None and rows >= _FAST_PATH_ROWS else text
    return f"CAST({value} AS VARCHAR)"


def _decimal(value: str, scale: int) -> str:
    """DuckDB prints a decimal of 18 digits four times as fast as one of 38."""
    general = f"CAST(CAST({value} AS DECIMAL({RESULT_DIGITS}, {scale})) AS VARCHAR)"
    if scale >= INPUT_DIGITS:  # it would print no 0 before the point
        return general
    return f"coalesce(CAST(TRY_CAST({value} AS DECIMAL({INPUT_DIGITS}, {scale})) AS VARCHAR), {general})"


def _with_fast_path(value: str, general: str) -> str:
    """Where the 15 significant digits end within two decimals, a cast prints them thrice as fast."""
    cents = f"round({value} * 100)"
    # Half a unit of the 15th digit is at least 5e-16 of the value, and scaling it errs by 1.2e-16 at most.
    is_short = f"abs({value}) < 1e12 AND abs({value} * 100 - {cents}) <= abs({cents}) * 3e-16"
    whole, tenths, hundredths = (
        f"CAST(CAST({value} AS DECIMAL(15, {places})) AS VARCHAR)" for places in range(3)
    )
    short = (
        f"CASE WHEN CAST({cents} AS BIGINT) % 10 <> 0 THEN {hundredths}"
        f" WHEN CAST({cents} AS BIGINT) % 100 <> 0 THEN {tenths} ELSE {whole} END"
    )
    return f"CASE WHEN {is_short} THEN {short} ELSE {general} END"
