"""Window calcs as SQL."""

from __future__ import annotations

from savflow.core.dialect import Spelling
from savflow.steps import grouping, sorting
from savflow.steps.aggregates import JOINS
from savflow.steps.query import Query, Table
from savflow.steps.windows import ORDERED, Window

_SO_FAR = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
_LAST_VALUE: Spelling = {
    "duckdb": "LAST_VALUE({value} IGNORE NULLS) OVER ({window} {so_far})",
    "spark": "LAST_VALUE({value}, true) OVER ({window} {so_far})",
}
_SPELLINGS: dict[str, Spelling] = {
    "ROW_NUM": "CAST(ROW_NUMBER() OVER ({window}) AS BIGINT)",
    "RANK": "CAST(RANK() OVER ({window}) AS BIGINT)",
    "NTILE": "CAST(NTILE({number}) OVER ({window}) AS BIGINT)",
    "LAG": "LAG({value}, {number}) OVER ({window})",
    "LEAD": "LEAD({value}, {number}) OVER ({window})",
    "FIRST": "FIRST_VALUE({value}) OVER ({window} {so_far})",
    "LAST": "LAST_VALUE({value}) OVER ({window} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)",
    "FILL_DOWN": _LAST_VALUE,
    "FILL_UP": _LAST_VALUE,
}


def window_values(query: Query, table: Table, window: Window) -> tuple[str, str]:
    """The expression for a window's column, and the JOIN clause that it needs, if any."""
    value = None if window.column is None else table.field(window.column)
    partition = sorting.partition_by(table, window.partition_by)
    if window.calc in grouping.RUNNING:
        return grouping.running_sql(window.calc, value, f" OVER ({partition})"), ""
    if window.calc not in ORDERED:
        return _joined_back(query, table, window)
    # Filling up is filling down in reverse: Spark takes quadratic time over a frame that looks ahead.
    order = sorting.order_by(
        table, window.sort, break_ties=window.calc != "RANK", reverse=window.calc == "FILL_UP"
    )
    if window.calc != "RANK":
        _warn_of_ties(query, table, window)
    if window.calc == "CUM_SUM":
        return grouping.running_sql("SUM", value, f" OVER ({partition} {order} {_SO_FAR})"), ""
    parts = {"value": value and value.sql, "window": f"{partition} {order}", "so_far": _SO_FAR}
    return query.dialect.spell(_SPELLINGS[window.calc], number=window.number, **parts), ""


def _joined_back(query: Query, table: Table, window: Window) -> tuple[str, str]:
    """For the aggregates that one engine or the other lacks, or repeats for each row, over a window."""
    rows = table._replace(fields=tuple(dict.fromkeys(table.fields)))
    if window.sort and window.calc in JOINS:
        rows = sorting.numbered(query, rows, window.sort)
    keys = [rows.field(name) for name in window.partition_by]
    grouping.warn_of_arbitrary_picks(query, rows, keys, [window.aggregate])
    groups = grouping.group_rows(query, rows, keys, [window.aggregate])
    *group_keys, result = groups.fields
    return (
        result.sql,
        f" JOIN {groups.name} ON {sorting.same_keys(map(table.field, window.partition_by), group_keys)}",
    )


def _warn_of_ties(query: Query, table: Table, window: Window) -> None:
    partition = [table.field(name).sql for name in window.partition_by]
    keys = list(dict.fromkeys([*partition, *(table.field(key.column).sql for key in window.sort)]))
    source, having = table.name, "COUNT(*) > 1"
    if window.column is not None and window.calc not in ("CUM_SUM", "LAG", "LEAD"):
        having = sorting.rows_differ(query, [table.field(window.column)])
    if window.sort and window.calc in ("FIRST", "LAST"):
        order = sorting.order_by(table, window.sort, break_ties=False, reverse=window.calc == "LAST")
        place = f"RANK() OVER ({sorting.partition_by(table, window.partition_by)} {order})"
        source = f"(SELECT *, {place} AS place FROM {table.name}) AS ranked WHERE place = 1"
    query.warn_if(
        "tie-decided",
        sorting.count_groups(source, keys, having),
        f"in {{count}} set(s) of tied rows, their order decided `{window.name}`; Savant's may differ",
        "sort by one more column, so that no two rows tie",
    )
