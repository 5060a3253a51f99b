"""Keeps a compiler's memory on disk between commands."""

from __future__ import annotations

import pickle
from contextlib import suppress
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any

from savflow.compiler.loop import Compiler
from savflow.core.files import write_atomically
from savflow.core.version import code_fingerprint

_MODEL_PACKAGES = tuple(
    f"savflow.{name}." for name in ("core", "formula", "steps", "graph", "kinds", "compiler")
)


class _ModelUnpickler(pickle.Unpickler):
    """Makes only savflow's own value classes: reading a project must run none of its code."""

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(_MODEL_PACKAGES) and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} has no place in the cache")


def load_compiler(path: Path) -> Compiler:
    """A compiler with the memory stored at `path`, or a new one if that is missing, damaged or old."""
    with suppress(OSError, pickle.UnpicklingError):
        stored = path.read_bytes()
        if stored[:32] == _seal(stored[32:]):
            compiler: Compiler = _ModelUnpickler(BytesIO(stored[32:])).load()
            return compiler
    return Compiler()


def save_compiler(compiler: Compiler, path: Path) -> None:
    compiler.expansions = 0
    payload = pickle.dumps(compiler, pickle.HIGHEST_PROTOCOL)
    with suppress(OSError):  # a read-only project is only slower
        write_atomically(path, _seal(payload) + payload)


def _seal(payload: bytes) -> bytes:
    return sha256(code_fingerprint().encode() + payload).digest()
