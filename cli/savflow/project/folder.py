"""Where things are in a project's folder, and the files that define its workflow."""

import os
from pathlib import Path

from savflow.core.diagnostics import failure
from savflow.graph.model import NODE_ENDINGS, NODES_FOLDER, SETTINGS_FILE
from savflow.state.paths import TARGET_FOLDER

DRAFTS_FOLDER = ".seeknal/drafts"
SCHEMAS_FOLDER = ".seeknal/schemas"
CASES_FOLDER = "tests"
CASE_FILE = "case.yml"
TEMPLATES_FOLDER = f"{NODES_FOLDER}/templates"

_DEFINITION_ENDINGS = (*NODE_ENDINGS, ".json")


def find_root(start: Path) -> Path:
    start = start.resolve()
    for folder in (start, *start.parents):
        if (folder / SETTINGS_FILE).is_file():
            return folder
    help = "start a project with `savflow init`, or name one with `savflow -C DIR`"
    raise failure("no-project", f"there is no {SETTINGS_FILE} in `{start}` or above it", help)


def repository_top(path: Path) -> Path | None:
    """The folder of the git repository or worktree that contains an absolute path."""
    return next((folder for folder in (path, *path.parents) if (folder / ".git").exists()), None)


def defines_workflow(path: str) -> bool:
    """Whether a path from the root is one of the workflow's files. Editors' temporary files are not."""
    return path == SETTINGS_FILE or (
        path.startswith(NODES_FOLDER + "/")
        and path.endswith(_DEFINITION_ENDINGS)
        and not path.startswith(TEMPLATES_FOLDER + "/")
        and not any(scratch in path for scratch in ("/.", "/#", "/~"))
    )


def read_files(root: Path) -> dict[str, bytes]:
    files = {SETTINGS_FILE: (root / SETTINGS_FILE).read_bytes()}
    folders = [NODES_FOLDER] if (root / NODES_FOLDER).is_dir() else []
    while folders:
        folder = folders.pop()
        for entry in os.scandir(root / folder):
            path = f"{folder}/{entry.name}"
            if entry.is_dir():
                folders.append(path)
            elif defines_workflow(path):
                with open(entry.path, "rb", buffering=0) as file:
                    files[path] = file.read()
    return files


def project_roots(start: Path) -> list[Path]:
    """Every project in the git repository that contains `start`; outside one, every project below `start`."""
    start = start.resolve()
    top = repository_top(start) or start
    roots = []
    for folder, subfolders, names in os.walk(top):
        ours = (NODES_FOLDER, TARGET_FOLDER, "data") if SETTINGS_FILE in names else ()
        subfolders[:] = [
            name for name in subfolders if name[0] != "." and name not in (*ours, "node_modules")
        ]
        if ours:
            roots.append(Path(folder))
    return sorted(roots) or [find_root(start)]
