"""Aggregates, as summaries, windows, rollups, pivots and hierarchies share them."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from savflow.core.columns import (
    BINARY,
    INTEGER,
    NUMBER,
    NUMERIC,
    SAVANT_TYPES,
    STRING,
    UNKNOWN,
    Column,
    DataType,
    Schema,
    name_key,
)
from savflow.core.diagnostics import Report, Span, closest, listed
from savflow.core.positions import KEY
from savflow.steps.base import Origins, StepConfig
from savflow.steps.support.config import Config
from savflow.steps.support.naming import FieldIds

Host = Literal["summarize", "rollup", "hierarchy", "pivot"]

SEPARATOR = ", "
SUMS = ("SUM", "CUM_SUM")
JOINS = ("JOIN_STR", "JOIN_STR_DISTINCT")
_EVERYWHERE = ("SUM", "COUNT", "NUNIQUE", "MIN", "MAX", "AVG", "MEDIAN", "STDDEV", "VAR", *JOINS)
CALCS: dict[Host, tuple[str, ...]] = {
    "summarize": (*_EVERYWHERE, "MODE", "FIRST", "LAST"),
    "rollup": (*_EVERYWHERE, "MODE"),
    "hierarchy": _EVERYWHERE,
    "pivot": (*_EVERYWHERE, "ANY"),
}
_NEED_NUMBERS = (*SUMS, "AVG", "MEDIAN", "STDDEV", "VAR")
# Any other calc gives values of its column's own type.
_RESULTS: dict[str, DataType] = {
    **dict.fromkeys(("COUNT", "NUNIQUE", "ROW_NUM", "RANK", "NTILE"), INTEGER),
    **dict.fromkeys(("AVG", "MEDIAN", "STDDEV", "VAR"), NUMBER),
    **dict.fromkeys(JOINS, STRING),
}
_KNOWN_ELSEWHERE_AS = {
    **dict.fromkeys(("COUNT DISTINCT", "COUNT_DISTINCT", "COUNTD", "DISTINCTCOUNT"), "NUNIQUE"),
    **dict.fromkeys(("CONCAT", "STRING_AGG", "GROUP_CONCAT", "LISTAGG", "TEXTJOIN"), "JOIN_STR"),
    **dict.fromkeys(("CONCAT DISTINCT", "JOIN_DISTINCT"), "JOIN_STR_DISTINCT"),
    **dict.fromkeys(("AVERAGE", "MEAN"), "AVG"),
    "VARIANCE": "VAR",
    "ROW_NUMBER": "ROW_NUM",
}
_ROW = "Row"  # Savant's stand-in for the argument of a row count


class Aggregate(NamedTuple):
    """`Aggregate("Total", "SUM", "Net")`. With no column, `COUNT` counts rows."""

    name: str
    calc: str
    column: str | None = None
    separator: str = SEPARATOR
    label: DataType | None = None  # the workflow file's `dataType`, where it is not the usual one
    typed_at: tuple[str, Span] | None = None  # the call that `column` was cut from, until checked
    type: DataType = UNKNOWN  # of the result, once checked

    @property
    def output(self) -> Column:
        return Column(self.name, self.type)


def result_type(calc: str, argument: DataType) -> DataType:
    return _RESULTS.get(calc, argument)


def suggest_calc(calc: str, calcs: Collection[str]) -> tuple[str, str | None]:
    """The help for a calc that is not among `calcs`, and the one to put in its place, if any."""
    if (meant := _KNOWN_ELSEWHERE_AS.get(calc.upper())) in calcs:
        return f"Savant calls it `{meant}`", meant
    meant = closest(calc, calcs)
    return f"did you mean `{meant}`?" if meant else f"use one of {listed(calcs, most=len(calcs))}", meant


def check_aggregate(aggregate: Aggregate, schema: Schema, report: Report) -> Aggregate:
    """Resolves its column and types its result."""
    calc, name, argument = aggregate.calc, aggregate.column, Column("", UNKNOWN)
    if name is not None:
        at, span = aggregate.typed_at or (name, None)
        argument = report.column(schema, name, at, span)
        name = argument.name
        if argument.type == BINARY or (calc in _NEED_NUMBERS and argument.type not in (*NUMERIC, UNKNOWN)):
            message = f"`{calc}` cannot take `{name}`, which is of type {argument.type}"
            help = "retype the column to number in a transform first" if argument.type != BINARY else None
            report.error("aggregate-type", message, at, help, span, subject=name)
            argument = Column(name, UNKNOWN)
    checked = aggregate._replace(column=name, typed_at=None, type=result_type(calc, argument.type))
    return checked._replace(label=None) if checked.label == _usual_label(checked) else checked


def check_aggregates(
    aggregates: Iterable[Aggregate], schema: Schema, report: Report, taken: Iterable[str] = ()
) -> tuple[Aggregate, ...]:
    """`taken` names the step's other output columns, such as its group keys."""
    names = {name_key(name) for name in taken}
    checked = []
    for aggregate in aggregates:
        if name_key(aggregate.name) in names:
            message = f"the result would have two columns named `{aggregate.name}`"
            at = ("aggregates", aggregate.name, KEY)
            report.error("column-exists", message, at, "give this one another name", subject=aggregate.name)
        names.add(name_key(aggregate.name))
        with report.within("aggregates", aggregate.name):
            checked.append(check_aggregate(aggregate, schema, report))
    return tuple(checked)


def warn_of_grouped_arguments(
    aggregates: Iterable[Aggregate], group_by: Iterable[str], report: Report
) -> None:
    keys = {name_key(name) for name in group_by}
    for aggregate in aggregates:
        if aggregate.column is not None and name_key(aggregate.column) in keys:
            message = (
                f"`{aggregate.column}` is both grouped by and aggregated; "
                "Savant runs this, but erases both settings when the step is next edited on the canvas"
            )
            help = "aggregate a copy of the column, made in a transform"
            if aggregate.calc == "COUNT":
                help = "count rows with `COUNT(*)`"
            report.warning(
                "key-aggregated", message, ("aggregates", aggregate.name, KEY), help, subject=aggregate.column
            )


def _usual_label(aggregate: Aggregate) -> DataType:
    return NUMBER if aggregate.calc == "SUM" or aggregate.type == UNKNOWN else aggregate.type.in_savant


def argument_config(column: str | None, with_constant: bool = True) -> StepConfig:
    argument = {"expr": "", "type": "row" if column is None else "field", "error": ""}
    return argument | ({"constantValue": ""} if with_constant else {}) | {"selectedField": column or _ROW}


def aggregates_config(
    aggregates: Iterable[Aggregate], host: Host, taken: Iterable[str] = ()
) -> list[StepConfig]:
    """The step's `aggs`. `taken` names its other output columns, whose ids the new ones avoid."""
    ids, configs = FieldIds(taken), []
    for aggregate in aggregates:
        config: StepConfig = {
            "arg": argument_config(aggregate.column, with_constant=host != "summarize"),
            "calc": aggregate.calc,
            "params": {"delimeter": aggregate.separator},
        }
        if host == "hierarchy":
            config["extra"] = {"originalDelimeter": aggregate.separator}
        label = aggregate.label or _usual_label(aggregate)
        config["tgt_col"] = {"id": ids.claim(aggregate.name), "name": aggregate.name, "dataType": label}
        configs.append(config)
    return configs


def calc_from_config(config: Config, calcs: Sequence[str]) -> str:
    calc = config.text("calc")
    if calc in calcs:
        return calc
    if calc:
        config.refuse(
            "calc", f"is `{calc}`, which this step does not offer", *suggest_calc(calc, calcs), calc
        )
    meant = _KNOWN_ELSEWHERE_AS.get(calc.upper(), calc.upper())
    return meant if meant in calcs else "COUNT"


def argument_from_config(config: Config, calc: str) -> str | None:
    """The column in the `arg` of an aggregate or window calc; None for a row count."""
    argument = config.child("arg", required=True)
    if argument.has("params"):
        argument.refuse("params", "fails the run", "move `params` out of `arg`, to stand beside it")
    kind = argument.text("type", "field")
    if kind == "field":
        return argument.text("selectedField") or None
    if (kind, calc) != ("row", "COUNT"):
        argument.refuse("type", f"is `{kind}`, but `{calc}` takes a column", "use the type `field`")
    return None


def label_from_config(target: Config) -> DataType | None:
    label = target.choice("dataType", SAVANT_TYPES) if target.values.get("dataType") else None
    return next((data_type for data_type in SAVANT_TYPES if data_type == label), None)


def aggregates_from_config(config: Config, host: Host) -> tuple[Aggregate, ...]:
    aggregates = []
    for number, entry in enumerate(config.children("aggs", required=not config.has("aggs")), start=1):
        calc = calc_from_config(entry, CALCS[host])
        column = argument_from_config(entry, calc)
        if (host, calc, column) == ("rollup", "COUNT", _ROW):  # how Savant's builder writes a row count here
            column = None
        target = entry.child("tgt_col", required=True)
        name = target.text("name") or f"Aggregate {number}"
        separator = entry.child("params").text("delimeter", SEPARATOR) if calc in JOINS else SEPARATOR
        calc = "COUNT" if column is None else calc
        aggregates.append(Aggregate(name, calc, column, separator, label_from_config(target)))
    return tuple(aggregates)


_READOUTS = {
    "SUM": "the sum of {}",
    "COUNT": "the count of values in {}",
    "NUNIQUE": "the count of distinct values in {}",
    "MIN": "the smallest {}",
    "MAX": "the largest {}",
    "AVG": "the average of {}",
    "MEDIAN": "the median of {}",
    "STDDEV": "the standard deviation of {}",
    "VAR": "the variance of {}",
    "MODE": "the most common {}",
    "FIRST": "the first {}",
    "LAST": "the last {}",
    "ANY": "any one {}",
    "JOIN_STR": "every {} joined by {}",
    "JOIN_STR_DISTINCT": "each distinct {} joined by {}",
}


def calc_readout(aggregate: Aggregate) -> str:
    if aggregate.column is None:
        return "the number of rows"
    separator = json.dumps(aggregate.separator, ensure_ascii=False)
    return _READOUTS[aggregate.calc].format(f"`{aggregate.column}`", f"`{separator}`")


def aggregates_readout(aggregates: Iterable[Aggregate]) -> str:
    return "; ".join(f"`{aggregate.name}` is {calc_readout(aggregate)}" for aggregate in aggregates)


def aggregates_origins(aggregates: Iterable[Aggregate]) -> Origins:
    return {each.name: [] if each.column is None else [(0, each.column)] for each in aggregates}
