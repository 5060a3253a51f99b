"""Sort keys, as the steps that depend on row order share them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from savflow.core.columns import Schema, name_key
from savflow.core.diagnostics import Report, listed
from savflow.steps.support.config import Config
from savflow.steps.support.query import Field, Query, SqlTable
from savflow.steps.support.select import SqlSelect

# Each join adds the keys of both its sides, so without a bound a chain of them would keep doubling.
MOST_ORDER_KEYS = 8


class SortKey(NamedTuple):
    column: str
    descending: bool = False


Sort = tuple[SortKey, ...]


def check_names(names: Iterable[str], schema: Schema, report: Report, key: str) -> tuple[str, ...]:
    """The names listed under `key`, with the spelling that their columns have."""
    return tuple(report.column(schema, name, (key, number)).name for number, name in enumerate(names))


def check_keys(names: Iterable[str], schema: Schema, report: Report, key: str) -> tuple[str, ...]:
    """As `check_names`, for a list in which naming a column twice is the same as naming it once."""
    return without_repeats(check_names(names, schema, report, key))


def without_repeats(names: Iterable[str]) -> tuple[str, ...]:
    return tuple({name_key(name): name for name in names}.values())


def check_sort(sort: Sort, schema: Schema, report: Report, *path: str, of: str | None = None) -> Sort:
    """`path` leads to the list in the node's file."""
    with report.within(*path):
        return tuple(SortKey(report.column(schema, key.column, of=of).name, key.descending) for key in sort)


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


def names_readout(names: Sequence[str]) -> str:
    return listed(names, most=len(names))


def order_by(table: SqlTable, sort: Sort = (), *, break_ties: bool = True, reverse: bool = False) -> str:
    """An ORDER BY clause with Spark's null order, where ties keep the table's own order."""
    keys = [(table.field(key.column).sql, key.descending) for key in sort]
    if break_ties:
        keys += [(key, False) for key in table.order]
    terms = [
        f"{sql} {'ASC NULLS FIRST' if descending == reverse else 'DESC NULLS LAST'}"
        for sql, descending in keys
    ]
    return f"ORDER BY {', '.join(terms) or '(SELECT NULL)'}"


def partition_by(table: SqlTable, names: Sequence[str]) -> str:
    return f"PARTITION BY {', '.join(table.field(name).sql for name in names)}" if names else ""


def same_keys(left: Iterable[Field], right: Iterable[Field]) -> str:
    """A join condition under which null equals null, as it does within a group."""
    pairs = zip(left, right, strict=True)
    return " AND ".join(f"{one.sql} IS NOT DISTINCT FROM {other.sql}" for one, other in pairs) or "TRUE"


def numbered(query: Query, table: SqlTable, sort: Sort = ()) -> SqlTable:
    """The same rows with a single order key, a whole number."""
    window = order_by(table, sort)
    return query.select(
        table.fields, [f"ROW_NUMBER() OVER ({window})"], SqlSelect(table.name, windows=(window,))
    )


def with_few_keys(query: Query, table: SqlTable) -> SqlTable:
    return table if len(table.order) <= MOST_ORDER_KEYS else numbered(query, table)


def rows_differ(query: Query, fields: Iterable[Field]) -> str:
    """A HAVING condition: the rows of the group are not all alike in these columns."""
    columns = ", ".join(field.sql for field in fields)
    digest = query.dialect.spell({"duckdb": "hash({0})", "spark": "xxhash64({0})"}, columns)
    return f"MIN({digest}) <> MAX({digest})"
