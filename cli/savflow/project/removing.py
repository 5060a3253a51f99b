"""Works out the file changes that remove nodes."""

import re
from collections.abc import Collection

from savflow.core.diagnostics import failure
from savflow.graph.ids import NodeId
from savflow.graph.model import CANVAS_FILE, SETTINGS_FILE, Files, Node, Workflow
from savflow.project.drafts import files_of
from savflow.project.node_entries import canvas_with, settings_with


def node_with_file(name: str, workflow: Workflow) -> Node:
    """The node with this id or name, which must have a file."""
    node = workflow.find(name).node
    if node.generated:
        help = f"`controls: true` in {SETTINGS_FILE} adds it, and `controls: false` removes it"
        raise failure("cannot-edit", f"`{node.id}` has no file", help)
    return node


def removal(node_ids: Collection[NodeId], workflow: Workflow, files: Files) -> dict[str, bytes | None]:
    """The writes that remove nodes from `files`, with their bindings and their places on the canvas."""
    staying = (compiled for node_id, compiled in workflow.nodes.items() if node_id not in node_ids)
    shared = {path for compiled in staying for path in compiled.companions}
    settings, canvas = files[SETTINGS_FILE], files.get(CANVAS_FILE)
    writes: dict[str, bytes | None] = {}
    for node_id in node_ids:
        own = (workflow.nodes[node_id].node.file, *files_of(node_id, files))
        writes |= dict.fromkeys(path for path in own if path not in shared)
        settings = settings_with(settings, node_id, None)
        canvas = canvas and canvas_with(canvas, node_id, None)
    writes |= {SETTINGS_FILE: settings, CANVAS_FILE: canvas}
    return {path: content for path, content in writes.items() if content != files.get(path)}


def readers_of(node_id: NodeId, workflow: Workflow) -> list[NodeId]:
    """The nodes that read this one, and unreadable node files that mention it."""
    mention = re.compile(rf"\b{re.escape(node_id)}\b".encode())
    return [
        node.id
        for node in (compiled.node for compiled in workflow.nodes.values())
        if node.id != node_id
        and not node.generated
        and (node_id in node.inputs or (not node.readable and mention.search(workflow.files[node.file])))
    ]
