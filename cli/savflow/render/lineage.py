"""A lineage as a tree, a Mermaid chart or JSON."""

from collections.abc import Mapping, Sequence

from savflow.graph.lineage import Lineage, Vertex, edges
from savflow.render.mermaid import flowchart
from savflow.render.text import Lines, Styled


def lineage_as_json(lineage: Lineage) -> dict[str, object]:
    return lineage.start._asdict() | {
        "upstream": [vertex for vertex in lineage.upstream if vertex != lineage.start],
        "downstream": [vertex for vertex in lineage.downstream if vertex != lineage.start],
        "edges": [{"from": source, "to": target} for source, target in edges(lineage)],
    }


def lineage_chart(lineage: Lineage) -> str:
    links = list(edges(lineage))
    vertices = (lineage.start, *(end for link in links for end in link))
    return flowchart({vertex: _label(vertex) for vertex in vertices}, links, {lineage.start: "start"})


def lineage_lines(lineage: Lineage) -> Lines:
    for heading, graph in (("Comes from", lineage.upstream), ("\nGoes into", lineage.downstream)):
        yield Styled(heading, bold=True)
        yield "\n".join(_tree(graph, lineage.start))


def _label(vertex: Vertex) -> str:
    return vertex.node if vertex.column is None else f"{vertex.node}: {vertex.column}"


def _tree(graph: Mapping[Vertex, Sequence[Vertex]], start: Vertex) -> list[str]:
    """Each vertex is expanded only once, since the number of paths can grow exponentially."""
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
