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
    if field.type == "number":
        form = "%.15g" if digits is None else f"%.{digits}f"
        return f"printf('{form}', CASE WHEN {value} = 0 THEN 0 ELSE {value} END)"  # never -0
    return f"CAST({value} AS VARCHAR)"
