"""Tells when a file has changed, and writes one atomically, so that no reader sees half of it."""

import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple


class Stamp(NamedTuple):
    """Changes when a file is written to or replaced, so that its content need not be read to tell."""

    identity: tuple[int, int]  # the same under each of the file's names
    size: int
    modified: int  # in nanoseconds
    changed: int  # also moves with its permissions and its hard links, and cannot be set back


def stamp(path: Path | str) -> Stamp:
    status = os.stat(path)
    return Stamp((status.st_dev, status.st_ino), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[Path]:
    """A scratch file beside `path`, which takes its place if the block succeeds.

    It has the permissions `mode`, or else those of the file that it replaces.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        if mode is not None or path.exists():
            scratch.touch(0o600 if mode is None else mode)
        yield scratch
        if mode is None:
            copy_permissions(path, scratch)
        os.replace(scratch, path)
    except OSError as error:
        if error.filename == str(scratch):
            error.filename = str(path)  # the name that the user knows
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes, mode: int | None = None) -> None:
    with replacing(path, mode) as scratch:
        scratch.write_bytes(content)


def acquire_lock(path: Path, seconds: float = -1, nested: bool = False) -> AbstractContextManager[object]:
    """Raises `TimeoutError` after `seconds`. By default it waits for as long as it takes."""
    from filelock import FileLock  # slow to import, and most commands lock nothing

    return FileLock(path, is_singleton=nested).acquire(seconds, poll_interval=0.02)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def copy_permissions(old: Path, new: Path) -> None:
    """Gives `new` the mode of `old`, if that exists, and its group and owner where the system allows."""
    try:
        status = old.stat()
    except FileNotFoundError:
        return
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(PermissionError):  # a drive that has no modes
        os.chmod(new, stat.S_IMODE(status.st_mode) & 0o777)
