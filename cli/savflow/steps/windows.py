"""A Transform's window calcs: values that depend on the other rows of a partition."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from savflow.core.columns import DataType, Schema
from savflow.core.diagnostics import Report, Span, counted
from savflow.core.registry import Json
from savflow.steps import aggregates as aggs
from savflow.steps import sorting

if TYPE_CHECKING:
    from savflow.steps.config import Config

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
    type: DataType = "unknown"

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
            report.warning(
                "unsorted-pick", message, self.name, "add `sort`, with the columns that order the rows"
            )
        aggregate = aggs.check_aggregate(self.aggregate, schema, report)
        return self._replace(
            column=aggregate.column,
            partition_by=sorting.check_keys(self.partition_by, schema, report),
            sort=sorting.check_sort(self.sort, schema, report),
            typed_at=None,
            type=aggregate.type,
        )

    def calc_config(self) -> Json:
        params: Json = {"delimeter": self.separator}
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
