"""Caches the compiler, with its compiled nodes, on disk between commands."""

import os
import pickle
from contextlib import suppress
from pathlib import Path

from savflow.compiler.loop import Compiler
from savflow.core.version import code_fingerprint
from savflow.state.paths import CACHE_FOLDER, replaceable
from savflow.state.signing import read_signed, write_signed

_FILE = f"{CACHE_FOLDER}/compiler"


def load_compiler(root: Path) -> Compiler:
    """A new compiler, unless this user stored one with this version of savflow."""
    if not os.path.exists(root / _FILE):  # spares `_purpose` a look at each of savflow's files
        return Compiler()
    # Unpickling can run code, so nothing is unpickled before its signature has been checked.
    stored = read_signed(root / _FILE, _purpose())
    return pickle.loads(stored) if stored else Compiler()


def save_compiler(compiler: Compiler, root: Path) -> None:
    compiler.expansions = 0
    with suppress(OSError):  # a read-only project is only slower
        write_signed(replaceable(root, _FILE), _purpose(), pickle.dumps(compiler, pickle.HIGHEST_PROTOCOL))


def _purpose() -> str:
    return f"compiler {code_fingerprint()}"
