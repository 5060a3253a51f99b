"""The checks of a step that gives a whole column another type."""

from savflow.core.columns import BOOLEAN, INTEGER, NUMBER, STRING, DataType, Schema
from savflow.core.diagnostics import Report
from savflow.formula import check, col
from savflow.formula.noise import NOISE_CODE
from savflow.formula.sql_templates import convert
from savflow.steps.support.conversions import check_blanks
from savflow.steps.support.formulas import formula_sql
from savflow.steps.support.query import Field, Query, SqlTable
from savflow.steps.support.select import SqlSelect

_JUMPING = (INTEGER, STRING, BOOLEAN)  # the types in which the noise of a float can show


def warn_of_noisy_cast(name: str, wanted: DataType, schema: Schema, report: Report) -> None:
    if schema.float_of(name).noise and wanted in _JUMPING:
        with report.capture() as found:
            check(col(name).cast(wanted), schema, report)
        report.add(*(each._replace(at=name, span=None) for each in found if each.code == NOISE_CODE))


def check_retyping(
    query: Query,
    table: SqlTable,
    name: str,
    before: tuple[str, DataType],
    after: tuple[str, DataType],
    help: str,
) -> None:
    """For the column `name`. `before` and `after` are its SQL and its type."""
    (given, old), (result, new) = before, after
    rows = SqlSelect(table.name)
    if old == NUMBER and new in _JUMPING:
        column = Field(name.replace("`", "'"), old, given)
        formula_sql(
            query, table._replace(fields=(column,)), col(column.name).cast(new), name
        )  # for its checks
    elif old != new != STRING:
        text = convert(f"({given})", old, STRING, query.dialect)
        check_blanks(query, rows, text, result, f"`{name}` cannot be read as {new}", help)
