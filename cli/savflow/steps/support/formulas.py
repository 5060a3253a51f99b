"""A step's formula, on the canvas and in SQL."""

from savflow.core import markdown
from savflow.core.columns import DataType
from savflow.formula import Formula, Written
from savflow.steps.support.query import Query, SqlTable


def formula_readout(formula: Written) -> str:
    """One line of Markdown code, whatever backticks the formula has."""
    return markdown.code(" ".join(line.strip() for line in Formula.of(formula).readable.splitlines()))


def formula_sql(query: Query, table: SqlTable, formula: Written) -> str:
    from savflow.formula.sql import to_sql

    def field(name: str) -> tuple[str, DataType]:
        found = table.field(name)
        return found.sql, found.type

    return to_sql(formula, field, query.dialect)
