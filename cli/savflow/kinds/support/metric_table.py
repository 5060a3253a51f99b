"""Metrics side by side, by some dimensions. A metric's own rows and `savflow query` both come from here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from savflow.core.columns import DataType, name_key
from savflow.core.diagnostics import Report
from savflow.formula import parse
from savflow.formula.reading import names_in
from savflow.graph.expansion import Expansion
from savflow.graph.model import Stream
from savflow.kinds.semantic_model import Measure, SemanticModel
from savflow.kinds.support.assembly import Assembly, cannot_build, condition, only_where
from savflow.kinds.support.dimensions import Axis, fits_within, period_start, read_axes
from savflow.kinds.support.measuring import Measurements
from savflow.kinds.support.worksheet import Name, Worksheet, ascending, plain_names
from savflow.steps.edit import Calculate, Edit, Rename
from savflow.steps.filter import Filter
from savflow.steps.stack import Stack
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import Aggregate


class Term(NamedTuple):
    """A measure, as one metric takes it."""

    model: SemanticModel
    measure: Measure
    cumulative: bool = False
    restarts: str | None = None  # the period with which a running total starts again


class Metric(NamedTuple):
    """A formula over terms and other metrics. It is computed last, so a ratio is a ratio of sums."""

    name: str
    formula: str
    parts: tuple[tuple[str, Term | Metric], ...]  # by the `name_key` that the formula gives each
    type: DataType

    def terms(self) -> Iterator[Term]:
        for _, part in self.parts:
            yield from [part] if isinstance(part, Term) else part.terms()


def narrowed(metric: Metric, where: str, report: Report) -> Metric:
    """The metric over only the rows that meet a condition."""
    test = _common_condition(where, _models([metric]), report)

    def narrow(part: Term | Metric) -> Term | Metric:
        if isinstance(part, Metric):
            return part._replace(parts=tuple((name, narrow(each)) for name, each in part.parts))
        return part._replace(measure=part.measure._replace(conditions=(*part.measure.conditions, test)))

    return metric._replace(parts=tuple((name, narrow(part)) for name, part in metric.parts))


def tabulate(
    expansion: Expansion, metrics: Sequence[Metric], dimensions: Sequence[str], where: str | None = None
) -> None:
    """Adds the steps that give a column for each dimension, and then one for each metric."""
    report, models = expansion.report, _models(metrics)
    axes = read_axes(dimensions, models, report)
    if where:
        _common_condition(where, models, report)
    if not report.failed:
        for metric in metrics:
            _check_fit(metric, axes, report)
    if cannot_build(expansion):
        return
    names = [*(axis.name for axis in axes), *(metric.name for metric in metrics)]
    assembly = Assembly(expansion, [*names, *(name for model in models for name in model.rows.schema.names)])
    keys = {axis: Name(f"{assembly.prefix}By {number}") for number, axis in enumerate(axes, start=1)}
    terms = list(dict.fromkeys(term for metric in metrics for term in metric.terms()))
    rows, values = _measured(assembly, models, terms, keys, where)

    sheet = assembly.sheet()
    known: dict[Term | Metric, str] = {
        term: _running_total(sheet, number, term, values[term], keys) if term.cumulative else values[term]
        for number, term in enumerate(terms, start=1)
    }

    def formula_of(metric: Metric) -> str:
        for _, part in metric.parts:
            if isinstance(part, Metric) and part not in known:
                text = formula_of(part)
                known[part] = f"{sheet.add(f'Metric {len(known) + 1}', text)}"
        return with_names(metric.formula, {name: known[part] for name, part in metric.parts})

    results = [Calculate(metric.name, formula_of(metric)) for metric in metrics]
    renames = [Rename(str(key), axis.name) for axis, key in keys.items()]
    assembly.add("", Edit((*sheet.step().edits, *results, *renames), keep=plain_names(names)), rows)


def _models(metrics: Sequence[Metric]) -> list[SemanticModel]:
    return list({term.model.node: term.model for metric in metrics for term in metric.terms()}.values())


def _common_condition(where: str, models: Sequence[SemanticModel], report: Report) -> str:
    """A condition that each of the models can test. Only the first that cannot is reported."""
    own = Report(report.parameters)
    for model in models:
        own = Report(report.parameters)
        test = condition(where, model.rows.schema.of_node(model.node), own)
        if own.failed:
            break
    report.findings += own.findings
    return test


def _check_fit(metric: Metric, axes: Sequence[Axis], report: Report) -> None:
    for axis in axes:
        if name_key(axis.name) == name_key(metric.name):
            message = f"`{axis.name}` names both a metric and a dimension"
            report.error("column-exists", message, axis.typed, "rename one of them")
    for term in metric.terms():
        if term.restarts and not _restarting_axis(term, axes):
            message = (
                f"`{metric.name}` starts again each {term.restarts}, so it must be split by such periods"
            )
            help = f"add the dimension `{term.model.time}__{term.restarts}`, or one by a period within that"
            report.error("missing-dimension", message, ("dimensions",), help)
            return


def _time_axes(term: Term, axes: Sequence[Axis]) -> list[Axis]:
    return [axis for axis in axes if name_key(axis.dimension) == name_key(term.model.time or "")]


def _restarting_axis(term: Term, axes: Sequence[Axis]) -> Axis | None:
    return next((axis for axis in _time_axes(term, axes) if fits_within(axis.grain, term.restarts)), None)


def _measured(
    assembly: Assembly,
    models: Sequence[SemanticModel],
    terms: Sequence[Term],
    keys: Mapping[Axis, Name],
    where: str | None,
) -> tuple[Stream, dict[Term, str]]:
    """A row for each group that any of the models has, and the formula that reads each term there."""
    summaries, aggregates, values = [], [], {}
    for number, model in enumerate(models, start=1):
        measurements = Measurements(assembly, f"Model {number} " if len(models) > 1 else "")
        for axis, key in keys.items():
            measurements.sheet.add(key.removeprefix(assembly.prefix), axis.formula)
        for term in (term for term in terms if term.model.node == model.node):
            _, agg, value, conditions, data_type = term.measure
            values[term] = measurements.add(agg, only_where(conditions, value), data_type)
        rows = assembly.add("filter", Filter(where), model.rows) if where else model.rows
        summaries.append(measurements.summarize(rows, list(keys.values())))
        aggregates += [Aggregate(each.name, "MAX", each.name) for each in measurements.aggregates.values()]
    if len(summaries) == 1:
        return summaries[0], values
    # A blend would lose the groups whose key is null. A summary keeps them.
    rows = assembly.add("stack models", Stack(), *summaries)
    return assembly.add(
        "line up models", Summarize(plain_names(keys.values()), tuple(aggregates)), rows
    ), values


def _running_total(sheet: Worksheet, number: int, term: Term, value: str, keys: Mapping[Axis, Name]) -> str:
    times = [keys[axis] for axis in _time_axes(term, list(keys))]
    if not times:
        return value
    # Rows with no date belong to no period, so they stand apart instead of opening every total.
    run = f"{times[0]} IS NULL"
    if term.restarts and (axis := _restarting_axis(term, list(keys))):
        run = period_start(f"{keys[axis]}", term.restarts)
    over = [*(key for key in keys.values() if key not in times), sheet.add(f"Run {number}", run)]
    step = sheet.add(f"Step {number}", value)
    return f"{sheet.window(f'Total {number}', 'CUM_SUM', step, over, ascending(*times))}"


def with_names(text: str, formulas: Mapping[str, str]) -> str:
    """Puts each formula in the place of its name. They are columns or calls, so need no parentheses."""
    for (start, end), name in sorted(
        ((each.span, each.name) for each in names_in(parse(text))), reverse=True
    ):
        text = text[:start] + formulas.get(name_key(name), text[start:end]) + text[end:]
    return text
