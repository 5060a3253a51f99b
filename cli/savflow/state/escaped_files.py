"""Tells which CSV files savflow wrote with escaped cells, so that reading one gives the true values."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from savflow.core.files import sha256_of, stamp, write_atomically
from savflow.state.manifest import MANIFEST_FILE, read_manifest
from savflow.state.signing import user_folder


def remember_escaped(path: Path, sha256: str) -> None:
    """For a copy of the file, which has no manifest beside it. Nothing of its content is stored."""
    with suppress(OSError):
        write_atomically(_same_size(path) / sha256, b"")


def was_escaped(path: Path) -> bool:
    """A manifest that came with a clone must not change how the user's own file reads, so it is checked."""
    if _same_size(path).is_dir() and (_same_size(path) / sha256_of(path)).exists():
        return True
    path = path.resolve()
    for folder in path.parents:
        with suppress(OSError):  # there is no manifest, or it is someone else's in a folder above
            if listed := _escaped_in(folder, stamp(folder / MANIFEST_FILE)).get(path):
                return listed == sha256_of(path) or _is_remembered(listed)
    return False


@lru_cache(maxsize=16)
def _escaped_in(folder: Path, manifest_version: object) -> dict[Path, str]:
    return {folder / file.path: file.sha256 for file in read_manifest(folder).files if file.escaped}


def _is_remembered(sha256: str) -> bool:
    """Whether this user wrote such a file, which may have been edited since."""
    return any(marker.name == sha256 for marker in Path(user_folder(), "escaped").glob("*/*"))


def _same_size(path: Path) -> Path:
    """Grouped by size, so that hardly any other file has to be hashed."""
    return Path(user_folder(), "escaped", str(path.stat().st_size))
