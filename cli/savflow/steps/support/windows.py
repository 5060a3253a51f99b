"""A Transform's window calcs: values that depend on the other rows of a partition."""

from __future__ import annotations

from typing import NamedTuple

from savflow.core.columns import UNKNOWN, DataType, Schema
from savflow.core.diagnostics import Report, Span, counted
from savflow.core.dialect import Spelling
from savflow.steps.base import StepConfig
from savflow.steps.support import aggregate_sql as grouping
from savflow.steps.support import aggregates as aggs
from savflow.steps.support import sorting
from savflow.steps.support.aggregates import JOINS
from savflow.steps.support.config import Config
from savflow.steps.support.query import Query, SqlTable
from savflow.steps.support.select import SqlJoin, SqlSelect, count_groups

NUMBERING = ("ROW_NUM", "RANK", "NTILE")  # these take no column
COUNT_PARAMETERS = {"NTILE": "ntile", "LAG": "offset", "LEAD": "offset"}
FILLS = ("FILL_DOWN", "FILL_UP")  # Savant spells the second as the first, with `isBackFill`
ORDERED = (*NUMBERING, "LAG", "LEAD", "CUM_SUM", "FIRST", "LAST", *FILLS)
CALCS = tuple(dict.fromkeys((*ORDERED, *aggs.CALCS["summarize"])))

_READOUTS = {
    "ROW_NUM": "the row's number",
    "RANK": "the row's rank",
    "NTILE": "the row's bucket out of {count}",
    "LAG": "`{column}` from {rows} earlier",
    "LEAD": "`{column}` from {rows} later",
    "CUM_SUM": "the running total of `{column}`",
    "FILL_DOWN": "`{column}`, with each null filled from the value before it",
    "FILL_UP": "`{column}`, with each null filled from the value after it",
}


class Window(NamedTuple):
    """`Window("Rank", "RANK", sort=(SortKey("Net", True),))`."""

    name: str
    calc: str
    column: str | None = None
    partition_by: tuple[str, ...] = ()
    sort: sorting.Sort = ()
    number: int = 1  # rows for `LAG` and `LEAD`, buckets for `NTILE`
    separator: str = aggs.SEPARATOR
    replaces: str | None = None
    label: DataType | None = None
    typed_at: tuple[str, Span] | None = None
    type: DataType = UNKNOWN

    @property
    def aggregate(self) -> aggs.Aggregate:
        return aggs.Aggregate(self.name, self.calc, self.column, self.separator, typed_at=self.typed_at)

    @property
    def reads(self) -> tuple[str, ...]:
        argument = () if self.column is None else (self.column,)
        return (*argument, *self.partition_by, *(key.column for key in self.sort))

    def checked(self, schema: Schema, report: Report) -> Window:
        if self.calc in ORDERED and not self.sort:
            message = f"`{self.calc}` has no sort, so Savant may give other values on each run"
            help = "add `sort`, with the columns that order the rows"
            help += "; for the order of a file, give its source a `row_column` and sort by that"
            if self.calc == "FILL_DOWN":
                help += ", or list the column under the source's `fill_down`"
            report.warning("unsorted-pick", message, self.name, help)
        with report.within("window"):
            aggregate = aggs.check_aggregate(self.aggregate, schema, report)
        return self._replace(
            column=aggregate.column,
            partition_by=sorting.check_keys(self.partition_by, schema, report, "partition_by"),
            sort=sorting.check_sort(self.sort, schema, report, "sort"),
            typed_at=None,
            type=aggregate.type,
        )

    def calc_config(self) -> StepConfig:
        params: StepConfig = {"delimeter": self.separator}
        if self.calc in COUNT_PARAMETERS:
            params[COUNT_PARAMETERS[self.calc]] = self.number
        if self.calc in FILLS:
            params["isBackFill"] = self.calc == "FILL_UP"
        return {
            "arg": None if self.calc in NUMBERING else aggs.argument_config(self.column),
            "calc": "FILL_DOWN" if self.calc in FILLS else self.calc,
            "sorts": sorting.sort_config(self.sort),
            "params": params,
            "partitions": list(self.partition_by),
        }

    def readout(self) -> str:
        if self.calc in _READOUTS:
            rows = counted(self.number, "row")
            value = _READOUTS[self.calc].format(column=self.column, count=self.number, rows=rows)
        else:
            value = aggs.calc_readout(self.aggregate)
        scope = (
            f"within each {sorting.names_readout(self.partition_by)}"
            if self.partition_by
            else "over all rows"
        )
        return f"{value} {scope}" + (f", by {sorting.sort_readout(self.sort)}" if self.sort else "")


def window_from_config(name: str, config: Config) -> Window:
    """Reads an edit's `calc` object."""
    calc = aggs.calc_from_config(config, [calc for calc in CALCS if calc != "FILL_UP"])
    params = config.child("params")
    column = None
    if calc != config.values.get("calc") and not config.has("arg"):
        calc = "COUNT"  # stands in for a calc that was refused, which may need no column
    elif calc not in NUMBERING:
        column = aggs.argument_from_config(config, calc)
        calc = "COUNT" if column is None else calc
    elif config.child("arg").values.get("selectedField"):
        config.refuse("arg", f"names a column, but `{calc}` takes none", "set it to null")
    needed = "isBackFill" if calc == "FILL_DOWN" else COUNT_PARAMETERS.get(calc)
    if needed and not params.has(needed):
        config.refuse(f"params.{needed}", f"is missing, and `{calc}` needs it")
    return Window(
        name,
        "FILL_UP" if calc == "FILL_DOWN" and params.flag("isBackFill") else calc,
        column,
        config.names("partitions"),
        sorting.sort_from_config(config, "sorts"),
        _count_from_config(params, COUNT_PARAMETERS[calc]) if calc in COUNT_PARAMETERS else 1,
        params.text("delimeter", aggs.SEPARATOR) if calc in aggs.JOINS else aggs.SEPARATOR,
    )


def _count_from_config(params: Config, key: str) -> int:
    # Whether the app saves these as numbers or as digits is unverified.
    value = params.values.get(key)
    if isinstance(value, str) and value.isdecimal() and len(value) < 10 and int(value):
        return int(value)
    return max(params.positive(key, 1), 1)


_SO_FAR = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
_FRAMES = {
    **dict.fromkeys(("CUM_SUM", "FIRST", *FILLS), _SO_FAR),
    "LAST": "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
}
_LAST_VALUE: Spelling = {
    "duckdb": "LAST_VALUE({value} IGNORE NULLS) {over}",
    "spark": "LAST_VALUE({value}, true) {over}",
}
_SPELLINGS: dict[str, Spelling] = {
    "ROW_NUM": "CAST(ROW_NUMBER() {over} AS BIGINT)",
    "RANK": "CAST(RANK() {over} AS BIGINT)",
    "NTILE": "CAST(NTILE({number}) {over} AS BIGINT)",
    "LAG": "LAG({value}, {number}) {over}",
    "LEAD": "LEAD({value}, {number}) {over}",
    "FIRST": "FIRST_VALUE({value}) {over}",
    "LAST": "LAST_VALUE({value}) {over}",
    "FILL_DOWN": _LAST_VALUE,
    "FILL_UP": _LAST_VALUE,
}


def window_values(query: Query, table: SqlTable, window: Window) -> tuple[str, SqlSelect]:
    """The expression for a window's column, and a `SqlSelect` with the windows or the join that it needs."""
    calc, value = window.calc, None if window.column is None else table.field(window.column)
    over = sorting.partition_by(table, window.partition_by)
    if calc in ORDERED:
        # Filling up is filling down in reverse: Spark takes quadratic time over a frame that looks ahead.
        order = sorting.order_by(table, window.sort, break_ties=calc != "RANK", reverse=calc == "FILL_UP")
        over = f"{over} {order} {_FRAMES.get(calc, '')}".rstrip()
        if calc != "RANK":
            _warn_of_ties(query, table, window)
    elif calc not in grouping.RUNNING:
        return _joined_back(query, table, window)
    if calc in _SPELLINGS:
        parts = {"value": value and value.sql, "number": window.number, "over": f"OVER ({over})"}
        return query.dialect.spell(_SPELLINGS[calc], **parts), SqlSelect(windows=(over,))
    calc = "SUM" if calc == "CUM_SUM" else calc
    windows = (over,) * grouping.running_calls(calc, value)
    return grouping.running_sql(calc, value, query.dialect, f" OVER ({over})"), SqlSelect(windows=windows)


def _joined_back(query: Query, table: SqlTable, window: Window) -> tuple[str, SqlSelect]:
    """For the aggregates that one engine or the other lacks, or repeats for each row, over a window."""
    rows = table._replace(fields=tuple(dict.fromkeys(table.fields)))
    if window.sort and window.calc in JOINS:
        rows = sorting.numbered(query, rows, window.sort)
    keys = [rows.field(name) for name in window.partition_by]
    grouping.warn_of_arbitrary_picks(query, rows, keys, [window.aggregate])
    groups = grouping.group_rows(query, rows, keys, [window.aggregate])
    *group_keys, result = groups.fields
    join = SqlJoin(groups.name, sorting.same_keys(map(table.field, window.partition_by), group_keys))
    return result.sql, SqlSelect(joins=(join,), distincts=len(group_keys))


def _warn_of_ties(query: Query, table: SqlTable, window: Window) -> None:
    partition = [table.field(name).sql for name in window.partition_by]
    keys = list(dict.fromkeys([*partition, *(table.field(key.column).sql for key in window.sort)]))
    rows, having = SqlSelect(table.name), "COUNT(*) > 1"
    if window.column is not None and window.calc not in ("CUM_SUM", "LAG", "LEAD"):
        having = sorting.rows_differ(query, [table.field(window.column)])
    if window.sort and window.calc in ("FIRST", "LAST"):
        order = sorting.order_by(table, window.sort, break_ties=False, reverse=window.calc == "LAST")
        over = f"{sorting.partition_by(table, window.partition_by)} {order}"
        ranked = SqlSelect(table.name, (f"RANK() OVER ({over}) AS place",), "*", windows=(over,))
        rows = SqlSelect(ranked, alias="ranked", where="place = 1")
    query.warn_if(
        "tie-decided",
        count_groups(rows, keys, having),
        f"in {{count}} set(s) of tied rows, their order decided `{window.name}`; Savant's may differ",
        "sort by one more column, so that no two rows tie",
    )
