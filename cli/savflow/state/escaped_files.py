"""Tells which CSV files savflow wrote with escaped cells, so that reading one gives the true values."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from savflow.core.files import Stamp, sha256_of, stamp, write_atomically
from savflow.state.manifest import MANIFEST_FILE, ListedFile, read_manifest
from savflow.state.paths import STATE_FOLDER, confined
from savflow.state.signing import user_folder

# An empty file for each hash. The user's says who wrote those bytes, and the project's says where.
_MARKERS = "escaped"


def remember_escaped(root: Path, path: Path, sha256: str) -> None:
    """For a copy of the file, which has no manifest beside it. Nothing of its content is stored."""
    with suppress(OSError):
        marker = f"{_MARKERS}/{path.stat().st_size}/{sha256}"
        write_atomically(Path(user_folder(), marker), b"")
        write_atomically(confined(root, f"{STATE_FOLDER}/{marker}"), b"")


def was_escaped(root: Path | None, path: Path) -> bool:
    """A manifest that came with a clone must not change how the user's own file reads, so it is checked."""
    listed = listing_of(path.resolve())
    if listed and listed.escaped:
        return listed.sha256 == sha256_of(path) or _is_remembered(listed.sha256)
    if root is None or not _is_copy(root, path):
        return False
    return not (listed and listed.sha256 == sha256_of(path))  # another output may have the same bytes


def _is_copy(root: Path, path: Path) -> bool:
    """Of this project's own output. Another project's could equal an input whose `'` is real."""
    same_size = root / STATE_FOLDER / _MARKERS / str(path.stat().st_size)  # so that few files are hashed
    return (
        same_size.is_dir() and (same_size / (sha256 := sha256_of(path))).exists() and _is_remembered(sha256)
    )


def listing_of(path: Path) -> ListedFile | None:
    for folder in path.parents:
        with suppress(OSError):  # there is no manifest, or it is someone else's in a folder above
            if listed := _listed_in(folder, stamp(folder / MANIFEST_FILE)).get(path):
                return listed
    return None


@lru_cache(maxsize=16)
def _listed_in(folder: Path, manifest_version: Stamp) -> dict[Path, ListedFile]:
    return {folder / file.path: file for file in read_manifest(folder).files}


def _is_remembered(sha256: str) -> bool:
    """Whether this user wrote such a file, which may have been edited since."""
    return any(marker.name == sha256 for marker in Path(user_folder(), _MARKERS).glob("*/*"))
