"""`ls` and `lineage`, and the selectors that they share with `run`."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from savflow.core.columns import Column, Schema
from savflow.core.diagnostics import Report
from savflow.graph.model import Compiled, Workflow
from savflow.operations.comparing import Comparing

if TYPE_CHECKING:
    from savflow.graph.lineage import Lineage


class NodeSummary(NamedTuple):
    id: str
    kind: str
    name: str
    title: str
    description: str | None
    group: str | None
    owner: str | None
    tags: list[str]
    file: str
    inputs: list[str]
    columns: tuple[Column, ...]
    open: bool  # the data may deliver more columns than these


class Browsing(Comparing):
    def select(self, selector: str, workflow: Workflow | None = None) -> list[str]:
        """The ids that a selector names, such as `+report`, `tag:month_end` or `changed:main+`."""
        from savflow.graph.selection import select

        return select(workflow or self.compile(), selector, lambda revision: self.diff(revision).touched)

    def nodes(
        self, selector: str | None = None, *, text: str | None = None, column: str | None = None
    ) -> list[NodeSummary]:
        """The nodes in order: those selected, whose file holds `text`, and that deliver `column`."""
        workflow = self.compile()
        found = [
            workflow.nodes[node_id]
            for node_id in (self.select(selector, workflow) if selector else workflow.nodes)
        ]
        if text:
            found = [compiled for compiled in found if text.casefold() in _searchable(compiled, workflow)]
        if column:
            found = [compiled for compiled in found if _all_columns(compiled).find(column)]
        return [_summary(compiled) for compiled in found]

    def lineage(self, node: str, column: str | None = None) -> Lineage:
        """What a node, or one of its columns, comes from and goes into."""
        from savflow.graph.lineage import Vertex, column_graph, node_graph, trace

        workflow = self.compile()
        compiled = workflow.find(node)
        if column is None:
            return trace(node_graph(workflow), Vertex(compiled.node.id))
        report = Report()
        name = report.column(_all_columns(compiled).of_node(compiled.node.id), column).name
        report.raise_errors()
        return trace(column_graph(workflow), Vertex(compiled.node.id, name))


def _searchable(compiled: Compiled, workflow: Workflow) -> str:
    node = compiled.node
    return (
        f"{node.id}\n{node.title}\n{workflow.files.get(node.file, b'').decode(errors='replace')}".casefold()
    )


def _all_columns(compiled: Compiled) -> Schema:
    return Schema(dict.fromkeys(column for stream in compiled.outputs.values() for column in stream.schema))


def _summary(compiled: Compiled) -> NodeSummary:
    node, schema = compiled.node, compiled.schema or Schema()
    description, group, owner = (node.spec.get(key) for key in ("description", "group", "owner"))
    tags, inputs = node.spec.get("tags", []), list(node.references)
    return NodeSummary(
        node.id,
        node.kind,
        node.name,
        node.title,
        description,
        group,
        owner,
        tags,
        node.file,
        inputs,
        schema.columns,
        schema.open,
    )
