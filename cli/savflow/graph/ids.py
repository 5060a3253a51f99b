"""The parts of a node's id (`source.orders`) and of a step's key (`source.orders/adapter`)."""

from typing import NamedTuple


class NodeId(NamedTuple):
    kind: str
    name: str


def split_node_id(node_id: str) -> NodeId:
    kind, _, name = node_id.partition(".")
    return NodeId(kind, name)


def split_step_key(key: str) -> tuple[str, str]:
    """The node's id and the step's part. The part is empty for the node's main step."""
    node_id, _, part = key.partition("/")
    return node_id, part


def join_step_key(node_id: str, part: str) -> str:
    return f"{node_id}/{part}" if part else node_id
