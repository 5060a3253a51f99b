"""`run_state.json`: how each node last ran, and what each written file was made from."""

from __future__ import annotations

import json
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from savflow.core.files import write_atomically

STATE_FILE = "run_state.json"


class Ledger:
    """One that is missing, damaged or edited counts as empty, so that everything is written again."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / STATE_FILE
        self.nodes: dict[str, dict[str, Any]] = {}
        self.written: dict[str, dict[str, Any]] = {}
        with suppress(OSError, ValueError):
            match json.loads(self.path.read_bytes()):
                case {"nodes": nodes, "written": written, "checksum": sum_} if sum_ == _checksum(
                    nodes, written
                ):
                    self.nodes, self.written = nodes, written

    def save(self) -> None:
        state = {
            "nodes": self.nodes,
            "written": self.written,
            "checksum": _checksum(self.nodes, self.written),
        }
        write_json(self.path, state)


def write_json(path: Path, value: object) -> None:
    """Leaves a file that already says this untouched."""
    content = json.dumps(value, indent=2).encode() + b"\n"
    if not path.is_file() or path.read_bytes() != content:
        write_atomically(path, content)


def _checksum(*values: object) -> str:
    return sha256(json.dumps(values).encode()).hexdigest()[:16]
