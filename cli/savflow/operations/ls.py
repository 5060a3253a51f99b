"""`ls`, and the selectors that it shares with `run`."""

from collections.abc import Iterable

from savflow import operations
from savflow.core.columns import Schema
from savflow.graph import selection
from savflow.graph.ids import NodeId
from savflow.graph.model import Compiled, Workflow
from savflow.operations.workspace import Workspace
from savflow.results import NodeSummary


def select(workspace: Workspace, selector: str, workflow: Workflow | None) -> list[NodeId]:
    def changed_since(revision: str) -> Iterable[NodeId]:
        return operations.diff.compare_sides(workspace, revision, None).diff.touched

    return selection.select(workflow or workspace.compile(), selector, changed_since)


def nodes(
    workspace: Workspace, selector: str | None, text: str | None, column: str | None
) -> list[NodeSummary]:
    workflow = workspace.compile()
    selected = select(workspace, selector, workflow) if selector else workflow.nodes
    found = [workflow.nodes[node_id] for node_id in selected]
    if text:
        found = [compiled for compiled in found if text.casefold() in _searchable(compiled, workflow)]
    if column:
        found = [compiled for compiled in found if all_columns(compiled).find(column)]
    return [_summary(compiled) for compiled in found]


def _searchable(compiled: Compiled, workflow: Workflow) -> str:
    node = compiled.node
    text = workflow.files.get(node.file, b"").decode(errors="replace")
    return f"{node.id}\n{node.title}\n{text}".casefold()


def all_columns(compiled: Compiled) -> Schema:
    return Schema(dict.fromkeys(column for stream in compiled.outputs.values() for column in stream.schema))


def _summary(compiled: Compiled) -> NodeSummary:
    node, schema = compiled.node, compiled.schema or Schema()
    return NodeSummary(
        node.id,
        node.kind,
        node.name,
        node.title,
        node.spec.get("description"),
        node.spec.get("group"),
        node.spec.get("owner"),
        node.spec.get("tags", []),
        node.file,
        list(node.references),
        schema.columns,
        schema.open,
    )
