"""`run_state.json`: how each node last ran, and what each written file was made from."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from savflow.core.files import write_atomically
from savflow.state.signing import signature

_FILE = "run_state.json"


class NodeState(TypedDict):
    row_count: int
    basis: dict[str, str]  # a hash of each thing that its rows come from


class FileState(TypedDict):
    sha256: str
    escaped: int


class OutputState(TypedDict):
    nodes: list[str]
    made_from: str  # a hash of its rows' cache keys and its settings
    clock: dict[str, str]  # the date or time that its rows depend on
    maker: str  # a hash of the engine and the savflow code that wrote it
    files: dict[str, FileState]
    companions: dict[str, str]  # the SHA-256 of what is kept with appended files
    has_batch: bool  # it appends, and had rows to add


class RunState:
    """One that is missing, damaged or someone else's counts as empty, so that everything is written again."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / _FILE
        self._stored = b""
        self.nodes: dict[str, NodeState] = {}
        self.outputs: dict[str, OutputState] = {}
        self.manifests: dict[str, str] = {}  # the SHA-256 of each that this user wrote
        with suppress(OSError, ValueError, RecursionError):
            self._stored = self._path.read_bytes() if self._path.is_file() else b""
            state = json.loads(self._stored)
            if isinstance(state, dict) and state.pop("signature", None) == _signature(state):
                self.nodes = state["nodes"]
                self.outputs = state["outputs"]
                self.manifests = state["manifests"]

    def save(self) -> None:
        state = {"nodes": self.nodes, "outputs": self.outputs, "manifests": self.manifests}
        content = json.dumps({**state, "signature": _signature(state)}, indent=2).encode() + b"\n"
        if content != self._stored:
            write_atomically(self._path, content)


def _signature(state: object) -> str:
    return signature("run state 1", json.dumps(state).encode())
