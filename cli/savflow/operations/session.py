"""Opens an engine session on a project."""

import os

from savflow.engine.session import RunOptions, Session
from savflow.operations.workspace import Workspace
from savflow.state.paths import CACHE_FOLDER, confined


def open_session(workspace: Workspace, options: RunOptions | None, keep: bool) -> Session:
    for part in ("results", "work"):
        confined(workspace.root, f"{CACHE_FOLDER}/{part}")
    folder = workspace.root / CACHE_FOLDER
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    writable = keep and os.access(nearest, os.W_OK)
    return Session(workspace.root, folder, options or RunOptions(), writable=writable)
