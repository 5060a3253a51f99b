"""`query`."""

import re
from collections.abc import Sequence

from savflow.core.columns import Schema
from savflow.core.diagnostics import Report, SavflowError, did_you_mean, failure, listed, suggestion
from savflow.engine.session import RunOptions, errors_before
from savflow.graph.expansion import Expansion
from savflow.graph.ids import NodeId, join_node_id
from savflow.graph.model import Compiled, Node, Workflow
from savflow.kinds.semantic_model import SemanticModel
from savflow.kinds.support.metric_table import Metric, tabulate
from savflow.operations.session import open_session
from savflow.operations.workspace import Workspace
from savflow.results import Rows
from savflow.steps.support.sorting import Sort, SortKey


def query(
    workspace: Workspace,
    metrics: Sequence[str],
    dimensions: Sequence[str],
    filter: str | None,
    order_by: Sequence[str],
    limit: int,
    options: RunOptions | None,
) -> Rows:
    workflow = workspace.with_sources()
    question = _question(workflow, _metric_ids(workflow, metrics), dimensions, filter)
    sort = _sort(order_by, question.schema or Schema())
    asked = question.node.id
    with open_session(workspace, options, keep=True) as session:
        computed = session.compute(workflow._replace(nodes={**workflow.nodes, asked: question}), [asked])
        result = computed[asked].require()._replace(sort=sort)
        rows = result.fetch(session.connection, limit or None)
        return Rows(result.columns, rows, result.row_count, computed[asked].diagnostics)


def _metric_ids(workflow: Workflow, names: Sequence[str]) -> list[NodeId]:
    known = [compiled.node.name for compiled in workflow.nodes.values() if compiled.node.kind == "metric"]
    add_one = suggestion("add one with {command}", "draft", "metric", "NAME")
    choices = f"the metrics are {listed(known)}" if known else add_one
    if not names:
        raise failure("unknown-metric", "no metric is named", choices)
    ids = []
    for name in dict.fromkeys(name.removeprefix("metric.") for name in names):
        if name not in known:
            hint = _as_a_measure(workflow, name) or did_you_mean(name, known) or choices
            raise failure("unknown-metric", f"there is no metric `{name}`", hint)
        ids.append(join_node_id("metric", name))
    if errors := [error for node_id in ids for error in errors_before(workflow, node_id)]:
        raise SavflowError(*dict.fromkeys(errors))
    return ids


def _as_a_measure(workflow: Workflow, name: str) -> str | None:
    for node_id, compiled in workflow.nodes.items():
        if (model := compiled.export_of(SemanticModel)) and model.measure(name, Report()):
            return f"it is a measure, so add a metric with `model: {node_id}` and `measure: {name}`"
    return None


def _question(
    workflow: Workflow, ids: Sequence[NodeId], dimensions: Sequence[str], where: str | None
) -> Compiled:
    """A temporary node for the query. It has no file, and is expanded like a metric."""
    node, report = Node("query", "result", "", {}, tuple(ids)), Report(workflow.settings.parameters)
    expansion = Expansion(node, {}, workflow.settings, workflow.files, report)
    metrics = [metric for node_id in ids if (metric := workflow.nodes[node_id].export_of(Metric))]
    tabulate(expansion, metrics, dimensions, where)
    report.raise_errors()
    return Compiled(node, tuple(expansion.steps), expansion.outputs, ())


def _sort(order_by: Sequence[str], schema: Schema) -> Sort:
    report, keys = Report(), []
    for typed in order_by:
        name, direction = re.split(r"(?i)(?:[\s:]+(asc|desc))?\Z", typed, maxsplit=1)[:2]
        if schema.find(typed):
            name, direction = typed, None
        column = report.column(schema, name.removeprefix("metric."), of="the result")
        keys.append(SortKey(column.name, (direction or "").lower() == "desc"))
    report.raise_errors()
    return tuple(keys)
