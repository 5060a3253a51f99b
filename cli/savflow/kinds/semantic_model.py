"""`kind: semantic_model`: what a node's rows can be measured by, and what they can be split by."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from savflow.core.columns import (
    FRACTIONAL,
    INTEGER,
    STRING,
    TEMPORAL,
    UNKNOWN,
    Column,
    DataType,
    Schema,
    name_key,
)
from savflow.core.diagnostics import Report, listed
from savflow.core.specs import (
    SemanticModelDimensionsKeys,
    SemanticModelDimensionsSpec,
    SemanticModelMeasuresKeys,
    SemanticModelMeasuresSpec,
    SemanticModelSpec,
)
from savflow.formula import Formula, col, lit
from savflow.formula.tree import Name
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.model import Stream
from savflow.kinds.base import Kind, TemplateValues
from savflow.kinds.support.measuring import check_agg
from savflow.kinds.support.validation import (
    cannot_build,
    checked_formula,
    condition,
    draft_column,
    formula_column,
    formula_columns,
)
from savflow.relational import StepBuilder, Table, result
from savflow.steps.support.naming import plain_column

_EntryT = TypeVar("_EntryT", SemanticModelDimensionsSpec, SemanticModelMeasuresSpec)


class Dimension(NamedTuple):
    name: str  # also a column of the model
    type: DataType
    grain: str | None  # the default one, of a date or datetime


class Measure(NamedTuple):
    """It keeps `Formula`s, not trees, so that retyping a formula in another way rebuilds the metrics."""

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
            message, help = f"`{self.node}` has no measure `{name}`", f"its measures are {listed(names)}"
            report.unknown("unknown-measure", message, name, names, help)
        return found


class SemanticModelKind(Kind[SemanticModelSpec, None]):
    on_demand = True

    def expand(self, spec: SemanticModelSpec, expansion: Expansion) -> None:
        source, report = expansion.input(spec["input"]), expansion.report
        entries: list[SemanticModelDimensionsSpec] = [
            {"name": entry} if isinstance(entry, str) else entry for entry in spec["dimensions"]
        ]
        schema, dimensions, columns, measures = source.schema, [], [], []
        # Later dimensions, and the measures, can read each dimension.
        for number, entry in _without_repeats(entries, "dimension", report):
            with report.within("dimensions", number):
                dimension, column = _dimension(entry, schema, report)
            dimensions.append(dimension)
            columns.append(column)
            schema = schema.with_columns(dict.fromkeys([*schema, Column(dimension.name, dimension.type)]))
        for number, measure in _without_repeats(spec["measures"], "measure", report):
            with report.within("measures", number):
                measures.append(_measure(measure, schema, report))
        time = _time_dimension(spec.get("default_time_dimension"), dimensions, report)
        if cannot_build(expansion, source):
            return
        rows = Table.read(StepBuilder(expansion), source).finish(first=columns)
        expansion.export(SemanticModel(expansion.node.id, rows, tuple(dimensions), tuple(measures), time))

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        category, time = draft_column(source.schema, STRING), draft_column(source.schema, *TEMPORAL)
        dimensions: list[SemanticModelDimensionsKeys | str] = [category] if category else []
        dimensions += [{"name": time, "time_granularity": "month"}] if time else []
        measures: list[SemanticModelMeasuresKeys] = [{"name": "rows", "agg": "count"}]
        if amount := draft_column(source.schema, *FRACTIONAL, INTEGER):
            measures.insert(0, {"name": "total", "agg": "sum", "expr": plain_column(amount)})
        return {"input": source.reference, "dimensions": {"dimensions": dimensions}, "measures": measures}


def _without_repeats(entries: Sequence[_EntryT], noun: str, report: Report) -> list[tuple[int, _EntryT]]:
    """The first entry of each name, with its position in the list. Reports the others."""
    first: dict[str, int] = {}
    for number, entry in enumerate(entries):
        name = entry["name"]
        if first.setdefault(name_key(name), number) != number:
            message = f"there is already a {noun} `{name}`"
            report.error("column-exists", message, (f"{noun}s", number, "name"), "rename or remove one")
    return [(number, entries[number]) for number in first.values()]


def _dimension(entry: SemanticModelDimensionsSpec, schema: Schema, report: Report) -> tuple[Dimension, Name]:
    name = entry["name"]
    if "expr" in entry:
        with report.within("expr"):
            expr, data_type = checked_formula(entry["expr"], schema, report)
        column: Name = result(name, expr)
        if schema.find(name):
            help = "give the dimension another name, or remove `expr` to use that column"
            report.error("column-exists", f"the input already has a column `{name}`", ("name",), help)
    else:
        name, data_type = formula_column(name, schema, report)
        column = col(name)
    grain = entry.get("time_granularity")
    if grain and data_type not in (*TEMPORAL, UNKNOWN):
        message = f"`{name}` is of the type {data_type}, so it has no {grain}"
        report.error(
            "type-mismatch", message, ("time_granularity",), "make it a date, or remove `time_granularity`"
        )
    return Dimension(name, data_type, grain or ("day" if data_type in TEMPORAL else None)), column


def _measure(entry: SemanticModelMeasuresSpec, schema: Schema, report: Report) -> Measure:
    name, agg = entry["name"], entry["agg"]
    argument: DataType | None = None
    if "expr" in entry:
        with report.within("expr"):
            value, argument = checked_formula(entry["expr"], schema, report)
    elif agg != "count" and (schema.open or schema.find(name)):
        [column] = formula_columns("name", name, schema, report)
        value, argument = col(column.name), column.type
    else:
        value = lit(1)
    conditions = []
    for number, text in enumerate(entry["filters"]):
        with report.within("filters", number):
            conditions.append(Formula.of(condition(text, schema, report)))
    with report.within("agg"):
        data_type = check_agg(agg, argument, report, "expr")
    return Measure(name, agg, Formula.of(value), tuple(conditions), data_type)


def _time_dimension(name: str | None, dimensions: Sequence[Dimension], report: Report) -> str | None:
    times = [dimension.name for dimension in dimensions if dimension.grain]
    if name is None:
        return times[0] if len(times) == 1 else None
    found = next((each for each in dimensions if name_key(each.name) == name_key(name)), None)
    if found is None or not (found.grain or found.type == UNKNOWN):
        message, help = (
            f"there is no time dimension `{name}`",
            f"the dimensions that are dates: {listed(times)}",
        )
        report.unknown("unknown-dimension", message, name, times, help, ("default_time_dimension",))
    return found.name if found else None


KIND = SemanticModelKind()
