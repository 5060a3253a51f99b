"""Where a node's rows, or one of its columns, come from and where they go."""

from collections.abc import Iterator
from typing import NamedTuple

from savflow.graph.ids import NodeId, StepKey
from savflow.graph.model import Workflow
from savflow.graph.order import reachable, reversed_graph

_Spot = tuple[StepKey, str, str]  # step, branch, column


class Vertex(NamedTuple):
    node: NodeId
    column: str | None = None


class Lineage(NamedTuple):
    start: Vertex
    upstream: dict[Vertex, list[Vertex]]  # each vertex that leads to the start, with those that it reads
    downstream: dict[Vertex, list[Vertex]]  # each vertex that the start leads to, with those that read it


def node_graph(workflow: Workflow) -> dict[Vertex, list[Vertex]]:
    return {
        Vertex(node_id): [*map(Vertex, dict.fromkeys(inputs))] for node_id, inputs in workflow.graph().items()
    }


def column_graph(workflow: Workflow) -> dict[Vertex, list[Vertex]]:
    """Each column that a node delivers, with the columns of other nodes that it is computed from."""
    graph: dict[Vertex, dict[Vertex, None]] = {}
    owners = {step_node.key: step_node.node for step_node in workflow.steps()}
    for node_id, compiled in workflow.nodes.items():
        # A node can be many steps; what passes between those is folded away.
        inside: dict[_Spot, dict[Vertex, None]] = {}
        for step_node in compiled.steps:
            schemas = [stream.schema for stream in step_node.inputs]
            for branch, schema in step_node.outputs.items():
                origins = step_node.step.origins(schemas, branch)
                for name in schema.names:
                    sources: dict[Vertex, None] = {}
                    inside[step_node.key, branch, name] = sources
                    passed_on = ((index, name) for index in range(len(schemas)))
                    for index, source_name in origins.get(name, passed_on):
                        stream = step_node.inputs[index]
                        if (column := stream.schema.find(source_name)) is None:
                            continue
                        if owners[stream.step] == node_id:
                            sources |= inside[stream.step, stream.branch, column.name]
                        else:
                            sources[Vertex(owners[stream.step], column.name)] = None
        delivered = compiled.outputs.values() if compiled.steps else ()
        for stream in delivered:
            for name in stream.schema.names:
                own = inside.get((stream.step, stream.branch, name))
                if own is None and stream.step in owners:  # the node hands on one of its inputs as it is
                    own = {Vertex(owners[stream.step], name): None}
                graph.setdefault(Vertex(node_id, name), {}).update(own or {})
    return {vertex: list(sources) for vertex, sources in graph.items()}


def trace(graph: dict[Vertex, list[Vertex]], start: Vertex) -> Lineage:
    readers = reversed_graph(graph)
    above, below = reachable(graph, [start]), reachable(readers, [start])
    return Lineage(
        start,
        {vertex: sources for vertex, sources in graph.items() if vertex in above},
        {vertex: targets for vertex, targets in readers.items() if vertex in below},
    )


def edges(lineage: Lineage) -> Iterator[tuple[Vertex, Vertex]]:
    """Every link, in the direction of flow."""
    for vertex, sources in lineage.upstream.items():
        yield from ((source, vertex) for source in sources)
    for vertex, targets in lineage.downstream.items():
        yield from ((vertex, target) for target in targets)
