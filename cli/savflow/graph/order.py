"""Order and reach in a graph, given as each vertex with the vertices that it reads."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

V = TypeVar("V", bound=Hashable)
Graph = Mapping[V, Sequence[V]]


def in_order(inputs: Graph[V], cycles: list[list[V]] | None = None) -> list[V]:
    """Every vertex after its inputs as far as cycles allow, and otherwise as given.

    Each cycle found is added to `cycles`, in the direction of flow. Inputs that are not in the graph
    are passed over.
    """
    ordered: list[V] = []
    finished: set[V] = set()
    for start in inputs:
        if start in finished:
            continue
        # A dict as the stack: it keeps the path, and a chain can be deeper than Python's recursion limit.
        path = {start: iter(inputs[start])}
        while path:
            vertex = next(reversed(path))
            for upstream in path[vertex]:
                if upstream in path:
                    if cycles is not None:
                        walked = list(path)
                        cycles.append(walked[walked.index(upstream) :][::-1])
                elif upstream not in finished and upstream in inputs:
                    path[upstream] = iter(inputs[upstream])
                    break
            else:
                path.popitem()
                finished.add(vertex)
                ordered.append(vertex)
    return ordered


def reversed_graph(inputs: Graph[V]) -> dict[V, list[V]]:
    """Each vertex with the vertices that read it."""
    readers: dict[V, list[V]] = {vertex: [] for vertex in inputs}
    for vertex, upstream in inputs.items():
        for source in dict.fromkeys(upstream):
            readers.setdefault(source, []).append(vertex)
    return readers


def reachable(graph: Graph[V], starts: Iterable[V]) -> set[V]:
    """`starts`, and everything that the graph leads to from them."""
    found = set(starts)
    pending = list(found)
    while pending:
        for neighbour in graph.get(pending.pop(), ()):
            if neighbour not in found:
                found.add(neighbour)
                pending.append(neighbour)
    return found
