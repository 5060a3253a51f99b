"""`savflow lineage`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import typer

from savflow.commands import output
from savflow.commands.options import Env, NodeArgument, open_project
from savflow.graph.lineage import Vertex, edges
from savflow.view.mermaid import flowchart


def command(
    node: NodeArgument,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="Trace this column alone.")] = None,
    env: Env = None,
    format: Annotated[
        Literal["text", "mermaid", "json"], typer.Option(help="How to print the result.")
    ] = "text",
) -> None:
    """Show what a node, or one of its columns, comes from and what it goes into."""
    lineage = open_project(env).lineage(node, column)
    start = lineage.start
    if format == "json":
        result = {
            "upstream": [vertex for vertex in lineage.upstream if vertex != start],
            "downstream": [vertex for vertex in lineage.downstream if vertex != start],
            "edges": [{"from": source, "to": target} for source, target in edges(lineage)],
        }
        output.finish(True, start._asdict() | result)
    if format == "mermaid":
        links = list(edges(lineage))
        labels = {vertex: _label(vertex) for vertex in (start, *(end for link in links for end in link))}
        output.say(flowchart(labels, links, {start: "start"}))
        return
    for heading, graph in (("Comes from", lineage.upstream), ("\nGoes into", lineage.downstream)):
        output.say(heading, bold=True)
        output.say("\n".join(_tree(graph, start)))
    output.suggest("inspect", start.node)


def _label(vertex: Vertex) -> str:
    return vertex.node if vertex.column is None else f"{vertex.node}: {vertex.column}"


def _tree(graph: Mapping[Vertex, Sequence[Vertex]], start: Vertex) -> list[str]:
    """Each vertex is opened once: a graph with diamonds has exponentially many paths."""
    lines: list[str] = []
    opened: set[Vertex] = set()
    pending = [(start, "", "")]
    while pending:
        vertex, own_margin, margin = pending.pop()
        children = graph.get(vertex, ())
        lines.append(own_margin + _label(vertex) + (" (see above)" if children and vertex in opened else ""))
        if vertex not in opened:
            opened.add(vertex)
            for index, child in enumerate(reversed(children)):
                pending.append(
                    (child, margin + ("├─ " if index else "└─ "), margin + ("│  " if index else "   "))
                )
    return lines
