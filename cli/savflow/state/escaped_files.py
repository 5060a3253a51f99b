"""Tells which CSV files savflow wrote with escaped cells, so that reading one gives the true values."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from savflow.core.files import sha256_of, write_atomically
from savflow.state.manifest import read_manifest
from savflow.state.signing import user_folder


def remember_escaped(path: Path, sha256: str) -> None:
    """For a copy of the file, which has no manifest beside it. Nothing of its content is stored."""
    with suppress(OSError):
        write_atomically(_same_size(path) / sha256, b"")


def was_escaped(path: Path) -> bool:
    if _same_size(path).is_dir() and (_same_size(path) / sha256_of(path)).exists():
        return True
    for folder in path.absolute().parents:
        with suppress(OSError):  # someone else's manifest, in a folder above
            for file in read_manifest(folder).files:
                if file.escaped and folder / file.path == path.absolute():
                    return True
    return False


def _same_size(path: Path) -> Path:
    """Grouped by size, so that hardly any other file has to be hashed."""
    return Path(user_folder(), "escaped", str(path.stat().st_size))
