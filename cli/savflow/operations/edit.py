"""`edit`."""

from pathlib import Path

from savflow.graph.model import SETTINGS_FILE
from savflow.operations.workspace import Workspace
from savflow.project.drafts import create_drafts, files_of, find_node
from savflow.project.editor_schemas import refresh_schemas


def edit(workspace: Workspace, node: str) -> list[Path]:
    files = workspace.files()
    wanted = [SETTINGS_FILE] if node == SETTINGS_FILE else files_of(find_node(node, files), files)
    drafts = create_drafts(workspace.root, {path: files[path] for path in wanted}, files)
    refresh_schemas(workspace.root)
    return [workspace.root / path for path in drafts]
