"""`kind: profile`: statistics and the most common values of each column, one to a row."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from savflow.core.columns import NUMERIC, TEMPORAL, Column, Schema
from savflow.core.diagnostics import Report, did_you_mean, listed
from savflow.core.registry import Json
from savflow.formula import literal
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.model import Stream, split_reference
from savflow.kinds.base import Kind
from savflow.kinds.support.assembly import Assembly, cannot_build, formula_column
from savflow.kinds.support.worksheet import Name, Worksheet, larger
from savflow.steps.edit import Edit
from savflow.steps.filter import Filter
from savflow.steps.sample import Sample
from savflow.steps.stack import Stack
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import Aggregate
from savflow.steps.support.sorting import SortKey
from savflow.steps.unpivot import Unpivot

_COUNTS = ("null_count", "null_percent", "distinct_count")
_OF_NUMBERS = ("min", "max", "sum", "avg", "stddev", "p25", "p50", "p75")
_METRICS = ("row_count", *_COUNTS, *_OF_NUMBERS, "top_values")
_CALCS = {"null_count": "COUNT", "distinct_count": "NUNIQUE", "p50": "MEDIAN"}
_QUARTILES = {"p25": 0.25, "p75": 0.75}
_WITH_TOP_VALUES = ("string", "integer", "boolean", "date")
_PLACES = 100  # for each column's statistics, in the order of the result
_RESULT = ("column_name", "metric", "value", "detail")


class Profiled(NamedTuple):
    """What a profile tells the rules that put thresholds on it."""

    node: str  # whose rows it describes
    columns: Schema

    def require(self, name: str | None, metric: str, report: Report) -> str | None:
        """The column's name in the profile, which must hold this metric of it as a number."""
        if metric == "row_count":
            if name is not None:
                report.error("invalid-check", "`row_count` is of the whole input", name, "remove `column`")
            return None
        if name is None:
            report.error("missing-key", f"`{metric}` needs `column`", metric, "add `column` below it")
            return None
        column = report.column(self.columns, name, of="the profile")
        offered = (*_COUNTS, *_OF_NUMBERS) if column.type in NUMERIC else _COUNTS
        if metric not in offered and self.columns.find(name):
            hint = did_you_mean(metric, offered) or f"it has {listed(offered)}"
            message = f"the profile has no number `{metric}` for `{column.name}`"
            report.error("invalid-check", message, metric, hint)
        return str(column.name)


class ProfileKind(Kind):
    on_demand = True

    def expand(self, spec: Json, expansion: Expansion) -> None:
        rows, report = expansion.input(spec["input"]), expansion.report
        columns = [formula_column(name, rows.schema, report) for name in spec["columns"]]
        if not columns:
            if rows.schema.open and not rows.schema.broken:
                help = "list them under `columns`, or declare them on the node whose data decides them"
                report.error("open-schema", "not all of the input's columns are known", ("input",), help)
            # No formula can read a name with a backtick, so such a column is only counted.
            usable = (column for column in rows.schema if column.type != "binary")
            columns = [Column(Name(name), "unknown" if "`" in name else type_) for name, type_ in usable]
        if cannot_build(expansion, rows):
            return
        numbered = dict(enumerate(dict.fromkeys(columns), start=1))
        assembly = Assembly(expansion, rows.schema.names)
        parts = _statistics(assembly, rows, numbered)
        common = {number: column for number, column in numbered.items() if column.type in _WITH_TOP_VALUES}
        if common and spec["max_top_values"]:
            parts.append(_top_values(assembly, rows, common, spec["max_top_values"]))
        _lay_out(assembly, parts, numbered)
        described = Schema(Column(str(name), type_) for name, type_ in numbered.values())
        expansion.shared = Profiled(split_reference(str(spec["input"]))[0], described)

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        names = [column.name for column in source.schema if "`" not in column.name] or ["Column"]
        return {"input": source.reference, "columns": {"columns": names} if source.schema.open else {}}


def _label(number: int, metric: str) -> str:
    """A statistic's name while it is a column. The digits say whose it is, and where it comes."""
    return f"{number * _PLACES + _METRICS.index(metric)} {metric}"


def _statistics(assembly: Assembly, rows: Stream, columns: Mapping[int, Column]) -> list[Stream]:
    """Rows of `Statistic` with `value`, and others with `detail`."""
    before, after = assembly.sheet(), assembly.sheet()
    total = Name(assembly.prefix + _label(0, "row_count"))
    aggregates = [Aggregate(str(total), "COUNT")]
    numbers = [str(total)]
    texts: list[str] = []
    for number, column in columns.items():
        ordered = ("min", "max") if column.type in (*TEMPORAL, "string") else ()
        arguments = dict.fromkeys(("null_count", "distinct_count", *ordered), column.name)
        if column.type in NUMERIC:
            arguments |= dict.fromkeys(_OF_NUMBERS, column.name) | _quartile_shares(before, number, column)
        for metric, argument in arguments.items():
            name = Name(assembly.prefix + _label(number, metric))
            calc = "SUM" if metric in _QUARTILES else _CALCS.get(metric, metric.upper())
            aggregates.append(Aggregate(str(name), calc, str(argument)))
            (texts if metric in ordered else numbers).append(str(name))
            if metric == "null_count":
                after.replace(name, f"{total} - {name}")
                numbers.append(str(after.add(_label(number, "null_percent"), f"100 * {name} / {total}")))
            elif metric in ordered:
                after.replace(name, f"TO_TEXT({name})")
    for name in map(Name, numbers):  # what an unpivot makes of mixed types is not stated
        after.replace(name, f"TO_NUMBER({name})")
    rows = assembly.calculate("weigh quartiles", before, rows)
    rows = assembly.add("measure columns", Summarize((), tuple(aggregates)), rows)
    rows = assembly.calculate("count nulls", after, rows)
    return [
        _turned(assembly, assembly.add("choose statistics", Edit(keep=tuple(names)), rows), names, into)
        for into, names in (("value", numbers), ("detail", texts))
        if names
    ]


def _quartile_shares(sheet: Worksheet, number: int, column: Column) -> dict[str, Name]:
    """Savant has no percentile. One lies between two rows, so each row gives it a share of its value."""
    name = Name(column.name)
    blank = sheet.add(f"{number} blank", f"{name} IS NULL")
    place = sheet.window(f"{number} place", "ROW_NUM", None, [blank], (SortKey(str(name)),))
    count = sheet.window(f"{number} count", "COUNT", name, ())
    shares = {}
    for metric, fraction in _QUARTILES.items():
        near = sheet.add(f"{number} near {metric}", f"1 - ABS({place} - 1 - ({count} - 1) * {fraction})")
        shares[metric] = sheet.add(f"{number} share of {metric}", f"{name} * {larger('0', f'{near}')}")
    return shares


def _turned(assembly: Assembly, rows: Stream, names: Sequence[str], into: str) -> Stream:
    return assembly.add(f"list each {into}", Unpivot(tuple(names), False, "Statistic", into), rows)


def _top_values(assembly: Assembly, rows: Stream, columns: Mapping[int, Column], most: int) -> Stream:
    sheet = assembly.sheet()
    names = [
        str(sheet.add(_label(number, "top_values"), f"TO_TEXT({column.name})"))
        for number, column in columns.items()
    ]
    # The input may have columns that are not known yet, so a summary leaves them behind.
    rows = assembly.calculate("write values as text", sheet, rows)
    repeats = f"{assembly.prefix}Rows"
    rows = assembly.add("count alike rows", Summarize(tuple(names), (Aggregate(repeats, "COUNT"),)), rows)
    rows = _turned(assembly, rows, names, "detail")
    rows = assembly.add("skip nulls", Filter("`detail` IS NOT NULL"), rows)
    counting = Summarize(("Statistic", "detail"), (Aggregate("value", "SUM", repeats),))
    rows = assembly.add("count values", counting, rows)
    commonest = Sample(most, ("Statistic",), (SortKey("value", True), SortKey("detail")))
    return assembly.add("keep top values", commonest, rows)


def _lay_out(assembly: Assembly, parts: Sequence[Stream], columns: Mapping[int, Column]) -> None:
    rows = assembly.add("stack statistics", Stack(), *parts) if len(parts) > 1 else parts[0]
    sheet = Worksheet()
    place = sheet.add("Place", 'TO_INTEGER(REGEX_EXTRACT(`Statistic`, " ([0-9]+) ", 1))')
    owner = sheet.add("Owner", f"TO_INTEGER(FLOOR({place} / {_PLACES}))")
    names = " ".join(f"WHEN {owner} = {n} THEN {literal(str(column.name))}" for n, column in columns.items())
    sheet.add("column_name", f"CASE {names} END" if names else "TO_TEXT(NULL)")
    sheet.add("metric", 'REGEX_REPLACE(`Statistic`, "^.+ ", "")')
    if not rows.schema.find("detail"):
        sheet.add("detail", "TO_TEXT(NULL)")
    rows = assembly.calculate("name statistics", sheet, rows)
    order = SortKey("Place"), SortKey("value", True), SortKey("detail")
    rows = assembly.add(
        "sort statistics", Summarize(("Place", *_RESULT), (Aggregate("Rows", "COUNT"),), order), rows
    )
    assembly.add("", Edit(keep=_RESULT), rows)


KIND = ProfileKind()
