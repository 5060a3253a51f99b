"""`kind: semantic_model`: what a node's rows can be measured by, and what they can be split by."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from savflow.core.columns import (
    INTEGER,
    NUMBER,
    STRING,
    TEMPORAL,
    UNKNOWN,
    Column,
    DataType,
    Schema,
    name_key,
)
from savflow.core.diagnostics import Report, did_you_mean, listed
from savflow.core.registry import Json
from savflow.formula import Formula, col, lit
from savflow.formula.tree import Name
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.model import Stream
from savflow.kinds.base import Kind
from savflow.kinds.support.measuring import check_agg
from savflow.kinds.support.validation import (
    cannot_build,
    checked_formula,
    condition,
    draft_column,
    formula_column,
)
from savflow.relational import StepBuilder, Table, result
from savflow.steps.support.naming import plain_column


class Dimension(NamedTuple):
    name: str  # also a column of the model
    type: DataType
    grain: str | None  # the default one, of a date or datetime


class Measure(NamedTuple):
    """Unlike trees, two `Formula`s differ if their spelling does, so the metrics are rebuilt."""

    name: str
    agg: str
    value: Formula
    conditions: tuple[Formula, ...]
    type: DataType  # of the result


class SemanticModel(NamedTuple):
    """What a semantic model tells its metrics."""

    node: str
    rows: Stream
    dimensions: tuple[Dimension, ...]
    measures: tuple[Measure, ...]
    time: str | None  # the dimension that running totals follow

    def dimension(self, name: str) -> Dimension | None:
        return next((each for each in self.dimensions if name_key(each.name) == name_key(name)), None)

    def measure(self, name: str, report: Report) -> Measure | None:
        found = next((each for each in self.measures if name_key(each.name) == name_key(name)), None)
        if found is None:
            names = [each.name for each in self.measures]
            hint = did_you_mean(name, names) or f"its measures are {listed(names)}"
            report.error("unknown-measure", f"`{self.node}` has no measure `{name}`", name, hint)
        return found


class SemanticModelKind(Kind):
    on_demand = True

    def expand(self, spec: Json, expansion: Expansion) -> None:
        source, report = expansion.input(spec["input"]), expansion.report
        entries = [{"name": entry} if isinstance(entry, str) else entry for entry in spec["dimensions"]]
        entries = _each_once(entries, "dimension", report)
        schema, dimensions, columns = source.schema, [], []
        for entry in entries:  # each can be read by the later ones, and by the measures
            dimension, column = _dimension(entry, schema, report)
            dimensions.append(dimension)
            columns.append(column)
            schema = schema.with_columns(dict.fromkeys([*schema, Column(dimension.name, dimension.type)]))
        measures = tuple(
            _measure(entry, schema, report) for entry in _each_once(spec["measures"], "measure", report)
        )
        time = _time_dimension(spec.get("default_time_dimension"), dimensions, report)
        if cannot_build(expansion, source):
            return
        rows = Table.read(StepBuilder(expansion), source).finish(first=columns)
        expansion.shared = SemanticModel(expansion.node.id, rows, tuple(dimensions), measures, time)

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        category, time = draft_column(source.schema, STRING), draft_column(source.schema, *TEMPORAL)
        dimensions: list[Json | str] = [category] if category else []
        dimensions += [{"name": time, "time_granularity": "month"}] if time else []
        measures: list[Json] = [{"name": "rows", "agg": "count"}]
        if amount := draft_column(source.schema, NUMBER, INTEGER):
            measures.insert(0, {"name": "total", "agg": "sum", "expr": plain_column(amount)})
        return {"input": source.reference, "dimensions": {"dimensions": dimensions}, "measures": measures}


def _each_once(entries: Sequence[Json], noun: str, report: Report) -> list[Json]:
    by_name: dict[str, Json] = {}
    for entry in entries:
        name = entry["name"]
        if by_name.setdefault(name_key(name), entry) is not entry:
            report.error("column-exists", f"there is already a {noun} `{name}`", name, "rename or remove one")
    return list(by_name.values())


def _dimension(entry: Json, schema: Schema, report: Report) -> tuple[Dimension, Name]:
    name = entry["name"]
    if "expr" in entry:
        expr, data_type = checked_formula(entry["expr"], schema, report)
        column: Name = result(name, expr)
        if schema.find(name):
            help = "give the dimension another name, or remove `expr` to use that column"
            report.error("column-exists", f"the input already has a column `{name}`", name, help)
    else:
        name, data_type = formula_column(name, schema, report)
        column = col(name)
    grain = entry.get("time_granularity")
    if grain and data_type not in (*TEMPORAL, "unknown"):
        message = f"`{name}` is of the type {data_type}, so it has no {grain}"
        report.error("type-mismatch", message, grain, "make it a date, or remove `time_granularity`")
    return Dimension(str(name), data_type, grain or ("day" if data_type in TEMPORAL else None)), column


def _measure(entry: Json, schema: Schema, report: Report) -> Measure:
    name, agg = entry["name"], entry["agg"]
    argument: DataType | None = None
    if "expr" in entry:
        value, argument = checked_formula(entry["expr"], schema, report)
    elif agg != "count" and (schema.open or schema.find(name)):
        column = formula_column(name, schema, report)
        value, argument = col(column.name), column.type
    else:
        value = lit(1)
    conditions = tuple(Formula.of(condition(text, schema, report)) for text in entry["filters"])
    return Measure(name, agg, Formula.of(value), conditions, check_agg(agg, argument, report, "expr"))


def _time_dimension(name: str | None, dimensions: Sequence[Dimension], report: Report) -> str | None:
    times = [dimension.name for dimension in dimensions if dimension.grain]
    if name is None:
        return times[0] if len(times) == 1 else None
    found = next((each for each in dimensions if name_key(each.name) == name_key(name)), None)
    if found is None or not (found.grain or found.type == UNKNOWN):
        hint = did_you_mean(name, times) or f"the dimensions that are dates: {listed(times)}"
        report.error("unknown-dimension", f"there is no time dimension `{name}`", name, hint)
    return found.name if found else None


KIND = SemanticModelKind()
