"""A step's formula, on the canvas and in SQL."""

from __future__ import annotations

from typing import TYPE_CHECKING

from savflow.core import markdown
from savflow.core.columns import DataType
from savflow.formula.rounding import with_round

if TYPE_CHECKING:
    from savflow.steps.support.query import Query, Table


def formula_readout(text: str) -> str:
    """One line of Markdown code, whatever backticks the formula holds."""
    return markdown.code(" ".join(line.strip() for line in with_round(text).splitlines()))


def formula_sql(query: Query, table: Table, text: str) -> str:
    from savflow.formula.sql import to_sql

    def field(name: str) -> tuple[str, DataType]:
        found = table.field(name)
        return found.sql, found.type

    return to_sql(text, field, query.dialect)
