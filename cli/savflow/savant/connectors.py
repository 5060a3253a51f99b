"""Reads a workflow file's connectors. Each is stored at both of its ends, and the halves must agree."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from savflow.savant.reading import FileNode, FileProblem, mapping, sequence

FIRST_INLET, FIRST_OUTLET = "in_0", "out_0"
_RECONNECT = "connect the two steps again on the canvas"


class Connector(NamedTuple):
    source: str
    outlet: str
    target: str
    inlet: str


def port_number(port: str) -> int | None:
    """The n of `in_n` or `out_n`."""
    match = re.fullmatch(r"(?:in|out)_([0-9]{1,3})", port)
    return int(match[1]) if match else None


def ports(node: FileNode, side: str) -> list[dict[str, Any]]:
    return [port for port in sequence(node.raw.get(side)) if isinstance(port, dict)]


def read_connectors(nodes: Mapping[str, FileNode], problems: list[FileProblem]) -> list[Connector]:
    """Every connector between two nodes that either end knows of, in the order that receivers list them."""
    received = [half for node in nodes.values() for half in _received(node)]
    sent = dict.fromkeys(half for node in nodes.values() for half in _sent(node))
    inlets, outlets = (
        {(node.id, str(port.get("id"))) for node in nodes.values() for port in ports(node, side)}
        for side in ("inlets", "outlets")
    )
    for node in nodes.values():
        problems += _port_problems(node)

    def report(code: str, message: str, node: FileNode) -> None:
        problems.append(FileProblem("error", code, message, _RECONNECT, node))

    connectors = []
    for half in received:
        receiver, sender = nodes[half.target], nodes.get(half.source)
        if sender is None:
            report("dangling-connector", f"its input is `{half.source}`, which is not in the file", receiver)
            continue
        connectors.append(half)
        if (half.source, half.outlet) not in outlets:
            message = f"it reads the outlet `{half.outlet}` of `{sender.label}`, which has no such outlet"
            report("dangling-connector", message, receiver)
        elif half not in sent:
            message = f"it names `{sender.label}` as its input, but that does not list it as a target"
            report("half-connector", message, receiver)
    whole, linked = set(received), {(half.source, half.target) for half in received}
    for half in (half for half in sent if half not in whole):
        sender = nodes[half.source]
        if half.target not in nodes:
            report("dangling-connector", f"it feeds `{half.target}`, which is not in the file", sender)
            continue
        if (half.target, half.inlet) not in inlets:
            message = f"`{sender.label}` feeds its inlet `{half.inlet}`, but it has no such inlet"
            report("dangling-connector", message, nodes[half.target])
        else:
            message = (
                f"`{sender.label}` lists it as a target, but `{half.inlet}` does not name that as its input"
            )
            report("half-connector", message, nodes[half.target])
        # Halves that disagree only about a port are one connector.
        if (half.source, half.target) not in linked:
            connectors.append(half)
    return connectors


def _received(node: FileNode) -> Iterator[Connector]:
    for inlet in ports(node, "inlets"):
        links = [
            _link(link, "source", "sourceOutlet", "outletId", FIRST_OUTLET)
            for link in (inlet, *sequence(inlet.get("sources")))
        ]
        # An inlet may repeat its one source in `sources`, while a stack may take one input twice.
        for source, outlet in filter(None, links[1:] if links[0] in links[1:] else links):
            yield Connector(source, outlet, node.id, str(inlet.get("id")))


def _sent(node: FileNode) -> Iterator[Connector]:
    for outlet in ports(node, "outlets"):
        for target in sequence(outlet.get("targets")):
            if link := _link(target, "target", "targetInlet", "inletId", FIRST_INLET):
                yield Connector(node.id, str(outlet.get("id")), *link)


def _link(link: Any, node_key: str, port_key: str, other_port_key: str, first: str) -> tuple[str, str] | None:
    """A node and its port. Savant's toolkit also reads a bare id, and `{nodeId, outletId, inletId}`."""
    fields = {node_key: link} if isinstance(link, str) else mapping(link)
    node_id = fields.get(node_key) or fields.get("nodeId")
    return (
        (str(node_id), str(fields.get(port_key) or fields.get(other_port_key) or first)) if node_id else None
    )


def _port_problems(node: FileNode) -> Iterator[FileProblem]:
    for side in ("inlets", "outlets"):
        if node.raw.get(side) not in (None, ports(node, side)):
            yield FileProblem(
                "error", "invalid-port", f"`{side}` must be a list of objects", _RECONNECT, node
            )
    for outlet in ports(node, "outlets"):
        if not re.fullmatch("out_[0-9]+", str(outlet.get("id"))):
            message = f"its outlet is named `{outlet.get('id')}`, so the step after it fails"
            yield FileProblem("error", "invalid-port", message, "name it `out_0`, at both ends", node)
