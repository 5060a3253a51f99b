"""How values are printed in files."""

from __future__ import annotations

from savflow.steps.query import Field


def printed(field: Field, digits: int | None = None) -> str:
    """DuckDB's SQL for a column as text, with empty text as null."""
    value = field.sql
    if field.type == "string":
        return f"nullif({value}, '')"
    if field.type == "binary":
        return f"to_base64({value})"
    if digits is not None and field.type == "integer":
        return f"CAST({value} AS VARCHAR) || '{'.' * bool(digits)}{'0' * digits}'"
    if field.type == "number" and digits is None:
        return _significant(value)
    if field.type == "number":
        return f"printf('%.{digits}f', CASE WHEN {value} = 0 THEN 0 ELSE {value} END)"  # never -0
    return f"CAST({value} AS VARCHAR)"


def _significant(value: str) -> str:
    """15 significant digits. Where those end within two decimals, a cast prints them thrice as fast."""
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
    return f"CASE WHEN {is_short} THEN {short} ELSE printf('%.15g', {value}) END"
