"""Changes several files as one: after any failure or crash, all of them are changed or none.

The old and new contents are staged first, then a journal names them, then the files are swapped in by
renaming. Deleting the journal commits. While it exists, the next command undoes what it lists.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from savflow.core.diagnostics import failure
from savflow.state.paths import STATE_FOLDER

# New contents by POSIX path from the project's root; None deletes the file.
Writes = Mapping[str, bytes | None]
_Result = TypeVar("_Result")

_LOCK = f"{STATE_FOLDER}/lock"
_JOURNAL = f"{STATE_FOLDER}/journal.json"
_STAGING = f"{STATE_FOLDER}/staging"
_PATIENCE_SECONDS = 120


@contextmanager
def locked(root: Path) -> Iterator[None]:
    """Keeps other writers out, and first undoes what a killed one left. May be nested."""
    from filelock import FileLock, Timeout

    (root / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(root / _LOCK, timeout=_PATIENCE_SECONDS, is_singleton=True).acquire(
            poll_interval=0.02
        )
    except Timeout:
        message = f"another savflow command has been changing the project for {_PATIENCE_SECONDS} seconds"
        raise failure("project-locked", message, "let it finish, or end it, and try again") from None
    with held:
        _undo(root)
        yield


def settled(root: Path, read: Callable[[Path], _Result]) -> _Result:
    """`read(root)`, never in the middle of a transaction. Takes no lock unless one got in the way."""
    before = _last_activity(root)
    if not os.path.exists(root / _JOURNAL):
        with suppress(FileNotFoundError):  # deleted between listing and reading
            result = read(root)
            if _last_activity(root) == before and not os.path.exists(root / _JOURNAL):
                return result
    with locked(root):
        return read(root)


def write_together(root: Path, writes: Writes) -> None:
    """Makes every change, in the order given, or none."""
    with locked(root):
        try:
            _stage(root, writes)
            for number, (path, content) in enumerate(writes.items()):
                _put(root / path, None if content is None else root / _STAGING / f"{number}.new")
            (root / _JOURNAL).unlink()
        except BaseException:
            with suppress(OSError):  # the journal stays, so the next command tries again
                _undo(root)
            raise
        _clear_staging(root)


def content_of(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def _stage(root: Path, writes: Writes) -> None:
    staging = root / _STAGING
    staging.mkdir(exist_ok=True)
    entries = []
    for number, (path, new) in enumerate(writes.items()):
        old = content_of(_inside(root, path))
        for ending, content in (("old", old), ("new", new)):
            if content is not None:
                _write_durably(staging / f"{number}.{ending}", content)
                if old is not None:
                    os.chmod(staging / f"{number}.{ending}", (root / path).stat().st_mode)
        entries.append({"path": path, "old": _digest(old), "new": _digest(new)})
    _write_durably(staging / "journal", json.dumps(entries).encode())
    os.replace(staging / "journal", root / _JOURNAL)


def _undo(root: Path) -> None:
    """Only renames and deletes, so it works on a full disk, and again if it is killed itself."""
    journal = content_of(root / _JOURNAL)
    if journal is not None:
        try:
            entries = [(entry["path"], entry["old"], entry["new"]) for entry in json.loads(journal)]
        except (ValueError, KeyError, TypeError):
            help = f"check your files against the `.old` copies in `{_STAGING}`, then delete the journal"
            message = "a command was interrupted, and its journal is damaged"
            raise failure("damaged-journal", message, help, file=_JOURNAL) from None
        for number, (path, old, new) in reversed(list(enumerate(entries))):
            # A file that holds anything else was never reached, or has been edited by hand since.
            if old != new and _digest(content_of(_inside(root, path))) == new:
                _put(root / path, root / _STAGING / f"{number}.old" if old else None)
        (root / _JOURNAL).unlink()
    _clear_staging(root)


def _put(file: Path, staged: Path | None) -> None:
    if staged is None:
        file.unlink(missing_ok=True)
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        os.replace(staged, file)


def _clear_staging(root: Path) -> None:
    with suppress(OSError):
        for file in (root / _STAGING).iterdir():
            file.unlink()
        (root / _STAGING).rmdir()


def _write_durably(path: Path, content: bytes) -> None:
    with open(path, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _inside(root: Path, path: str) -> Path:
    if Path(path).anchor or ".." in Path(path).parts:
        raise failure("file-system", f"`{path}` lies outside the project, so nothing was written")
    return root / path


def _digest(content: bytes | None) -> str | None:
    return None if content is None else sha256(content).hexdigest()


def _last_activity(root: Path) -> int | None:
    """Every transaction adds and removes entries of this folder, which moves its time."""
    try:
        return (root / STATE_FOLDER).stat().st_mtime_ns
    except OSError:
        return None
