"""`kind: metric`: one named figure of a semantic model. Its rows are that figure by its `dimensions`."""

from collections.abc import Sequence

from savflow.core.columns import NUMBER, NUMERIC, UNKNOWN, Column, Schema, name_key
from savflow.core.diagnostics import Finding, Report, failure, listed, suggestion
from savflow.core.positions import KEY
from savflow.core.specs import MetricKeys, MetricSpec
from savflow.formula import Formula, col
from savflow.formula.reading import names_in
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference, join_node_id, kind_of
from savflow.graph.model import ExportT
from savflow.kinds.base import Kind, TemplateValues
from savflow.kinds.semantic_model import SemanticModel
from savflow.kinds.support.metric_table import Metric, Term, filtered, tabulate
from savflow.kinds.support.validation import checked_formula, give_up
from savflow.steps.support.naming import plain_column

# The keys that each type needs, and those that it may have.
_KEYS = {
    "simple": (("model", "measure"), ()),
    "ratio": (("model", "numerator", "denominator"), ()),
    "cumulative": (("model", "measure"), ("grain_to_date",)),
    "derived": (("inputs", "expr"), ()),
}
_EXAMPLES = {
    "model": "semantic_model.NAME",
    **dict.fromkeys(("measure", "numerator", "denominator"), "MEASURE"),
    "inputs": "[metric.a, metric.b]",
    "expr": "a - b",
}
_TYPED_KEYS = tuple(dict.fromkeys(key for groups in _KEYS.values() for group in groups for key in group))


class MetricKind(Kind[MetricSpec, None]):
    reference_keys = ("model", "inputs")
    draft_takes_more = True
    on_demand = True

    def expand(self, spec: MetricSpec, expansion: Expansion) -> None:
        metric = None
        if _has_its_keys(spec, expansion.report):
            metric = _derived(spec, expansion) if spec["type"] == "derived" else _measured(spec, expansion)
        if metric is None:
            give_up(expansion)
            return
        if "filter" in spec:
            with expansion.report.within("filter"):
                metric = filtered(metric, spec["filter"], expansion.report)
        tabulate(expansion, [metric], spec["dimensions"])
        if not expansion.report.failed:
            expansion.export(metric)

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        source = inputs[0]
        keys: MetricKeys = {
            "model": join_node_id("semantic_model", "choose_one"),
            "type": "simple",
            "measure": "total",
        }
        dimensions: Sequence[str] = []
        if model := source.export_of(SemanticModel):
            keys |= {"model": source.reference, "measure": model.measures[0].name}
            dimensions = [dimension.name for dimension in model.dimensions[:1]]
        elif metric := source.export_of(Metric):
            keys = {"type": "derived", "inputs": [each.reference for each in inputs]}
            keys["expr"] = plain_column(metric.name)
        elif source.compiled and not source.schema.broken:
            help = suggestion(
                "make one with {command}", "draft", "semantic_model", "NAME", "--input", f"{source.reference}"
            )
            raise failure("invalid-value", f"a metric reads a semantic model, not `{source.reference}`", help)
        return {"keys": keys, "dimensions": dimensions}


def _has_its_keys(spec: MetricSpec, report: Report) -> bool:
    needed, optional = _KEYS[spec["type"]]
    stray = [key for key in _TYPED_KEYS if key in spec and key not in (*needed, *optional)]
    if stray:
        meant = next(name for name, groups in _KEYS.items() if any(stray[0] in group for group in groups))
        message = f"`{stray[0]}` does not apply to a {spec['type']} metric"
        report.error("invalid-value", message, (stray[0], KEY), f"remove it, or set `type: {meant}`")
    elif missing := [key for key in needed if key not in spec]:
        message = f"a {spec['type']} metric needs {listed(missing)}"
        help = f"add {listed(f'{key}: {_EXAMPLES[key]}' for key in missing)}"
        report.error("missing-key", message, ("type",), help)
    return not report.failed


def _definition(
    reference: Reference, kind: str, wanted: type[ExportT], expansion: Expansion
) -> ExportT | None:
    """What a semantic model or a metric exported. None after a mistake in either node."""
    if kind_of(reference) == kind:
        return expansion.upstream(reference, wanted)
    if not expansion.input(reference).schema.broken:
        help = suggestion("name one, or make one with {command}", "draft", f"{kind}", "NAME")
        expansion.report.error("invalid-value", f"`{reference}` is not a {kind}", reference, help)
    return None


def _measured(spec: MetricSpec, expansion: Expansion) -> Metric | None:
    report, name = expansion.report, expansion.node.name
    with report.within("model"):
        model = _definition(spec["model"], "semantic_model", SemanticModel, expansion)
    if model is None:
        return None
    is_ratio, terms = spec["type"] == "ratio", {}
    names = (
        {"numerator": spec["numerator"], "denominator": spec["denominator"]}
        if is_ratio
        else {"measure": spec["measure"]}
    )
    for key, typed in names.items():
        with report.within(key):
            if measure := model.measure(typed, report):
                terms[key] = Term(model, measure)
    if report.failed:
        return None
    if is_ratio:
        for key, term in terms.items():
            if term.measure.type not in (*NUMERIC, UNKNOWN):
                message = f"a ratio needs numbers, but `{names[key]}` is of the type {term.measure.type}"
                report.error("type-mismatch", message, (key,), "name another measure")
        ratio = Formula.of(col("numerator") / col("denominator"))
        return Metric(name, ratio, tuple(terms.items()), NUMBER)
    term = terms["measure"]
    if spec["type"] == "cumulative":
        if term.measure.agg not in ("sum", "count"):
            message = f"`{term.measure.name}` is a {term.measure.agg}, which does not add up over time"
            report.error("invalid-value", message, ("measure",), "use a measure that is a sum or a count")
        if model.time is None:
            help = "give the model a date as a dimension, and name it as `default_time_dimension`"
            report.error("unknown-dimension", f"`{model.node}` has no time to add up over", ("type",), help)
        term = term._replace(cumulative=True, restarts=spec.get("grain_to_date"))
    itself = Formula.of(col("measure"))
    return None if report.failed else Metric(name, itself, (("measure", term),), term.measure.type)


def _derived(spec: MetricSpec, expansion: Expansion) -> Metric | None:
    report = expansion.report
    with report.within("inputs"):
        inputs = [_definition(reference, "metric", Metric, expansion) for reference in spec["inputs"]]
    found = [metric for metric in inputs if metric]
    if len(found) < len(inputs):
        return None
    metrics = Schema(Column(each.name, each.type) for each in found)
    with report.capture() as findings, report.within("expr"):
        expr, data_type = checked_formula(spec["expr"], metrics, report)
    report.add(
        *(_unknown_metric(each, metrics) if each.code == "unknown-column" else each for each in findings)
    )
    used = {name_key(each.name) for each in names_in(expr)}
    if not used and not report.failed:
        report.error("invalid-value", "the formula reads no metric", ("expr",), "use one of `inputs`")
    parts = tuple((name_key(each.name), each) for each in found if name_key(each.name) in used)
    return None if report.failed else Metric(expansion.node.name, Formula.of(expr), parts, data_type)


def _unknown_metric(finding: Finding, metrics: Schema) -> Finding:
    """Rewords an unknown column: the formula's checker was given the metrics as its columns."""
    message = f"`inputs` has no metric `{finding.subject}`"
    reworded = finding._replace(code="unknown-metric", message=message, help="add it to `inputs`")
    return reworded.suggesting(metrics.names)


KIND = MetricKind()
