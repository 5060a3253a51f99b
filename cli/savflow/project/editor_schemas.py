"""Sets up completion in editors: copies of the JSON Schemas, and the setting that points at them."""

import json
from contextlib import suppress
from pathlib import Path

from savflow.core import registry
from savflow.core.diagnostics import SavflowError
from savflow.core.files import write_atomically
from savflow.core.version import VERSION
from savflow.graph.model import NODES_FOLDER, SETTINGS_FILE
from savflow.project.folder import CASE_FILE, CASES_FOLDER, DRAFTS_FOLDER, SCHEMAS_FOLDER
from savflow.state.paths import confined
from savflow.state.transaction import content_of

EDITOR_SETTINGS = ".vscode/settings.json"

# The copies depend on the installed version, so git ignores them. The comment records that version.
_IGNORE_ALL = f"# Written by savflow {VERSION}\n*\n".encode()


def editor_settings() -> bytes:
    patterns = {"savflow": [SETTINGS_FILE], "case": [f"{CASES_FOLDER}/*/{CASE_FILE}"]}
    for kind in registry.kind_names():
        patterns[kind] = [f"{NODES_FOLDER}/{kind}s/*.yml", f"{DRAFTS_FOLDER}/draft_{kind}_*.yml"]
    return _json({"yaml.schemas": {f"./{SCHEMAS_FOLDER}/{name}.json": own for name, own in patterns.items()}})


def refresh_schemas(root: Path) -> None:
    """Writes the copies in a fresh clone, and again after an upgrade."""
    with suppress(OSError, SavflowError):  # completion is not worth failing a command for
        folder = confined(root, SCHEMAS_FOLDER)
        wanted = folder.is_dir() or (root / EDITOR_SETTINGS).exists()
        if not wanted or content_of(folder / ".gitignore") == _IGNORE_ALL:
            return
        schemas = {"savflow": registry.settings_schema(), "case": registry.case_schema()}
        schemas |= {kind: registry.kind_schema(kind) for kind in registry.kind_names()}
        for name, schema in schemas.items():
            write_atomically(folder / f"{name}.json", _json(schema))
        write_atomically(folder / ".gitignore", _IGNORE_ALL)


def _json(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()
