"""Which nodes draw on the same data, so that a rule on one says something about the others."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path

from savflow.core.diagnostics import SavflowError
from savflow.core.files import stamp
from savflow.engine.tasks import files_read_by
from savflow.graph.ids import NodeId
from savflow.graph.model import Workflow
from savflow.graph.order import reachable, reversed_graph
from savflow.steps.programs import ProgramStep


def sharing_data(nodes: Iterable[NodeId], workflow: Workflow, root: Path) -> set[NodeId]:
    """The nodes that have a node or a file upstream in common with these."""
    graph = workflow.graph()
    shared = set(reachable(graph, nodes))
    files: dict[NodeId, set[Hashable]] = {}
    unknown = set()  # Python sources that have not been seen to read a file, and so may read any
    for step_node in workflow.steps():
        with suppress(SavflowError, OSError):  # it has no file to share
            paths = files_read_by(step_node.step, root)
            if paths:
                files.setdefault(step_node.node, set()).update(stamp(path).identity for path in paths)
            elif isinstance(step_node.step, ProgramStep) and not step_node.inputs:
                unknown.add(step_node.node)
    read = {file for node in shared for file in files.get(node, ())}
    if not unknown.isdisjoint(shared):
        shared |= {*files, *unknown}
    elif read:
        shared |= {node for node in files if not read.isdisjoint(files[node])} | unknown
    return set(reachable(reversed_graph(graph), shared))
