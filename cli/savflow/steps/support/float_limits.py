"""Warns where a run's decimals are exact, and Savant's floats would not be."""

from savflow.core.columns import FLOAT_DIGITS, NUMBER
from savflow.formula import Formula
from savflow.formula.sql_templates import cast
from savflow.steps.support.formulas import plain_sql
from savflow.steps.support.query import Field, Query, SqlTable
from savflow.steps.support.select import SqlSelect, count_rows

TOO_PRECISE = "too-precise-for-savant"


def warn_of_long_values(query: Query, table: str, field: Field) -> None:
    """`field` is a column of `table`, or an expression on it."""
    if field.type.scale is None or query.dialect.is_narrow:
        return
    rows = SqlSelect(table, where=_is_long(field))
    message = (
        f"`{field.name}` has {{count}} value(s) of more than {FLOAT_DIGITS} digits, such as {{example}}; "
        "they are exact here, but Savant's floats cannot hold them"
    )
    help = "round it to fewer places, or rely on this run's results and not on Savant's"
    example = rows._replace(columns=(f"MAX({field.sql})",))
    query.warn_if(TOO_PRECISE, rows.counting(), message, help, example)


def warn_of_long_arithmetic(query: Query, table: SqlTable, formula: Formula, result: Field) -> None:
    """A short result may come from a long product. Only Savant's own formula tells whether that matters."""
    if result.type.scale is None or query.dialect.is_narrow or not formula.built:
        return
    warn_of_long_values(query, table.name, result)
    floats = [each if each.type.scale is None else _as_float(query, each) for each in table.fields]
    built = plain_sql(query, table._replace(fields=tuple(floats)), formula.built)
    if "random()" in built or "error(" in built:  # these cannot be computed twice, or inside TRY
        return
    # Savant's integers wrap round where DuckDB's overflow.
    built = query.dialect.spell({"duckdb": "TRY({0})", "spark": "{0}"}, built)
    differs = f"NOT ({_is_long(result)}) AND {built} IS DISTINCT FROM {_as_float(query, result).sql}"
    message = (
        f"on {{count}} row(s) Savant would get another `{result.name}`, "
        f"because a part of its formula has more than {FLOAT_DIGITS} digits"
    )
    help = "declare fewer places for its columns, or round a part of the formula first"
    query.warn_if(TOO_PRECISE, count_rows(table.name, differs), message, help)


def _is_long(field: Field) -> str:
    return f"abs({field.sql}) >= 1e{FLOAT_DIGITS - (field.type.scale or 0)}"


def _as_float(query: Query, field: Field) -> Field:
    return Field(field.name, NUMBER, cast(field.sql, field.type, NUMBER, query.dialect))
