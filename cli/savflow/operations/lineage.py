"""`lineage`."""

from savflow.core.diagnostics import Report
from savflow.graph.lineage import Lineage, Vertex, column_graph, node_graph, trace
from savflow.operations.ls import all_columns
from savflow.operations.workspace import Workspace


def lineage(workspace: Workspace, node: str, column: str | None) -> Lineage:
    workflow = workspace.compile()
    compiled = workflow.find(node)
    if column is None:
        return trace(node_graph(workflow), Vertex(compiled.node.id))
    report = Report()
    name = report.column(all_columns(compiled).of_node(compiled.node.id), column).name
    report.raise_errors()
    return trace(column_graph(workflow), Vertex(compiled.node.id, name))
