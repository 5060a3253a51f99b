"""Sort keys, as the steps that depend on row order share them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from savflow.core.columns import Schema
from savflow.core.diagnostics import Report

if TYPE_CHECKING:
    from savflow.steps.config import Config
    from savflow.steps.query import Table


class SortKey(NamedTuple):
    column: str
    descending: bool = False


Sort = tuple[SortKey, ...]


def check_names(names: Iterable[str], schema: Schema, report: Report) -> tuple[str, ...]:
    """The names as their columns spell them."""
    return tuple(report.column(schema, name).name for name in names)


def check_sort(sort: Sort, schema: Schema, report: Report) -> Sort:
    return tuple(SortKey(report.column(schema, key.column).name, key.descending) for key in sort)


def sort_config(sort: Sort) -> list[list[str]]:
    return [[key.column, "dsc" if key.descending else "asc"] for key in sort]


def sort_from_config(config: Config, key: str) -> Sort:
    keys = []
    for index, pair in enumerate(config.entries(key)):
        match pair:
            case [str(column), "asc" | "dsc" as direction]:
                keys.append(SortKey(column, direction == "dsc"))
            case [str(column), direction]:
                problem = f"sorts `{column}` by `{direction}`, which Savant takes for its default direction"
                config.refuse(f"{key}[{index}]", problem, "Savant spells the directions `asc` and `dsc`")
                keys.append(SortKey(column, direction == "desc"))
            case _:
                config.refuse(f"{key}[{index}]", 'must be a pair such as ["Amount", "dsc"]')
    return tuple(keys)


def sort_readout(sort: Sort) -> str:
    return ", then ".join(f"`{key.column}` {'descending' if key.descending else 'ascending'}" for key in sort)


def order_by(table: Table, sort: Sort = (), *, break_ties: bool = True) -> str:
    """An ORDER BY clause with Spark's null order, where ties keep the table's own order."""
    terms = [
        f"{table.field(key.column).sql} {'DESC NULLS LAST' if key.descending else 'ASC NULLS FIRST'}"
        for key in sort
    ]
    if break_ties:
        terms += [f"{key} ASC NULLS FIRST" for key in table.order]
    return f"ORDER BY {', '.join(terms) or '(SELECT NULL)'}"


def partition_by(table: Table, names: Sequence[str]) -> str:
    return f"PARTITION BY {', '.join(table.field(name).sql for name in names)}" if names else ""
