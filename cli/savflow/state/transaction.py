"""Locks that keep commands out of each other's way, and recovery from one that was killed.

A run has a lock and a journal of its own, so that the workflow can be read and changed while it lasts.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from savflow.core.diagnostics import failure
from savflow.core.files import acquire_lock
from savflow.state.journal import Journal, Transaction
from savflow.state.paths import STATE_FOLDER, confined, replaceable

# New contents by POSIX path from the project's root; None deletes the file.
Writes = Mapping[str, bytes | None]
_Result = TypeVar("_Result")

_WAIT_SECONDS = 120


@contextmanager
def locked(root: Path) -> Iterator[Journal]:
    """Keeps other writers of the workflow out, and first undoes what a killed one left. May be nested."""
    try:
        lock = _acquire(root, "lock", _WAIT_SECONDS, nested=True)
    except TimeoutError:
        message = f"another savflow command has been changing the project for {_WAIT_SECONDS} seconds"
        raise failure("project-locked", message, "let it finish, or end it, and try again") from None
    with lock:
        journal = Journal(root, "journal")
        journal.undo()
        yield journal


@contextmanager
def locked_for_run(root: Path, seconds: float = -1) -> Iterator[Journal]:
    """Waits for any other run, by default for as long as it takes, and undoes what a killed one left."""
    with _acquire(root, "run.lock", seconds):
        journal = Journal(root, "run-journal")
        journal.undo()
        yield journal


def recover(root: Path) -> None:
    """Undoes what killed commands left. A run that is still going is left to finish."""
    if Journal(root, "journal").is_pending():
        with locked(root):
            pass
    if Journal(root, "run-journal").is_pending():
        with suppress(TimeoutError), locked_for_run(root, 0):
            pass


def settled(root: Path, read: Callable[[Path], _Result]) -> _Result:
    """`read(root)`, never in the middle of a transaction. Takes no lock unless one got in the way."""
    journal, before = Journal(root, "journal"), _last_activity(root)
    if not journal.is_pending():
        with suppress(FileNotFoundError):  # deleted between listing and reading
            result = read(root)
            if _last_activity(root) == before and not journal.is_pending():
                return result
    with locked(root):
        return read(root)


def write_together(root: Path, writes: Writes) -> None:
    """Makes every change, in the order given, or none."""
    files = {replaceable(root, path): content for path, content in writes.items()}
    with locked(root) as journal, Transaction(journal) as transaction:
        for file, content in files.items():
            if content is None:
                transaction.delete(file)
            else:
                transaction.write(file, content)
        transaction.commit()


def content_of(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def _acquire(root: Path, name: str, seconds: float, nested: bool = False) -> AbstractContextManager[object]:
    file = confined(root, f"{STATE_FOLDER}/{name}")
    file.parent.mkdir(parents=True, exist_ok=True)
    return acquire_lock(file, seconds, nested)


def _last_activity(root: Path) -> int | None:
    """Every transaction adds and removes entries of this folder, which moves its time."""
    try:
        return (root / STATE_FOLDER).stat().st_mtime_ns
    except OSError:
        return None
