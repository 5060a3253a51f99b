"""Makes and splits node ids, references and step keys. At run time all three are plain strings."""

from collections.abc import Mapping
from typing import NewType

Reference = NewType("Reference", str)  # `filter.large.false`: a node's id, and perhaps one of its branches
NodeId = NewType("NodeId", Reference)  # `filter.large`, which is also the reference to its main branch
StepKey = NewType("StepKey", str)  # `filter.large/round`: a node's id, and perhaps one of its parts

WORKFLOW = NodeId(Reference("workflow"))  # used in place of a node's id for savflow.yml


def parse_node_id(text: str) -> NodeId:
    """For an id that comes from a file or from a user. The node may not exist."""
    return NodeId(Reference(text))


def join_node_id(kind: str, name: str) -> NodeId:
    return NodeId(Reference(f"{kind}.{name}"))


def split_node_id(node_id: NodeId) -> tuple[str, str]:
    """The node's kind and name."""
    kind, _, name = node_id.partition(".")
    return kind, name


def kind_of(reference: Reference) -> str:
    return reference.partition(".")[0]


def join_reference(node_id: NodeId, branch: str) -> Reference:
    return Reference(f"{node_id}.{branch}") if branch else node_id


def split_reference(reference: Reference) -> tuple[NodeId, str]:
    """The node's id and the branch. The branch is empty for the main one."""
    parts = reference.split(".", 2)
    return (join_node_id(parts[0], parts[1]), parts[2]) if len(parts) == 3 else (NodeId(reference), "")


def renamed_reference(reference: Reference, renames: Mapping[NodeId, NodeId]) -> Reference:
    node_id, branch = split_reference(reference)
    return join_reference(renames[node_id], branch) if node_id in renames else reference


def join_step_key(owner: NodeId | StepKey, part: str = "") -> StepKey:
    return StepKey(f"{owner}/{part}" if part else owner)


def split_step_key(key: StepKey) -> tuple[NodeId, str]:
    """The node's id and the step's part. The part is empty for the node's main step."""
    node_id, _, part = key.partition("/")
    return parse_node_id(node_id), part
