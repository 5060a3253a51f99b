"""The one selector syntax: `+node`, `node+`, `tag:x`, `kind:x`, `group:x`, `changed:REV`, and commas."""

from collections.abc import Callable, Iterable

from savflow.core import registry
from savflow.core.diagnostics import did_you_mean, failure, listed
from savflow.graph.controls import controls_of
from savflow.graph.ids import NodeId
from savflow.graph.model import Node, Workflow
from savflow.graph.order import reachable, reversed_graph

_LABELS: dict[str, Callable[[Node], list[str]]] = {
    "kind": lambda node: [node.kind],
    "tag": lambda node: node.spec.get("tags", []),
    "group": lambda node: [node.spec["group"]] if "group" in node.spec else [],
}


def select(
    workflow: Workflow, selector: str, changed_since: Callable[[str], Iterable[NodeId]]
) -> list[NodeId]:
    """The ids that a selector names, in the workflow's order."""
    graph = workflow.graph()
    chosen: set[NodeId] = set()
    for term in filter(None, map(str.strip, selector.split(","))):
        named = _named(workflow, term.strip("+"), changed_since)
        chosen |= reachable(graph, named) if term.startswith("+") else named
        if term.endswith("+"):
            chosen |= reachable(reversed_graph(graph), named)
    return [node_id for node_id in workflow.nodes if node_id in chosen]


def outputs_of(workflow: Workflow) -> list[NodeId]:
    """The destinations or, until there is one, the nodes whose rows nothing reads."""
    read = {source for sources in workflow.graph().values() for source in sources}
    destinations = [node for node, compiled in workflow.nodes.items() if compiled.node.kind == "destination"]
    return destinations or [
        node
        for node, compiled in workflow.nodes.items()
        if node not in read and compiled.schema is not None and not controls_of(compiled)
    ]


def _named(workflow: Workflow, term: str, changed_since: Callable[[str], Iterable[NodeId]]) -> set[NodeId]:
    prefix, colon, value = term.partition(":")
    if not colon:
        return {workflow.find(term).node.id}
    if prefix == "changed":
        return set(changed_since(value))
    if prefix not in _LABELS:
        prefixes = listed(f"{name}:" for name in (*_LABELS, "changed"))
        hint = f"a selector is a node, or starts with one of {prefixes}"
        raise failure("unknown-selector", f"there is no selector `{prefix}:`", hint)
    labels = {node_id: _LABELS[prefix](compiled.node) for node_id, compiled in workflow.nodes.items()}
    known = sorted({label for own in labels.values() for label in own})
    if value not in (registry.kind_names() if prefix == "kind" else known):
        hint = did_you_mean(value, known) or (
            f"in use are {listed(known)}" if known else f"no node has a {prefix}"
        )
        raise failure("unknown-selector", f"no node has the {prefix} `{value}`", hint)
    return {node_id for node_id, own in labels.items() if value in own}
