"""Changes several files as one: after any failure or crash, all of them are changed or none.

The old and new contents are staged first, then a journal names them, then the files are swapped in by
renaming. Deleting the journal commits. While it exists, the next command undoes what it lists.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from savflow.core.diagnostics import Diagnostic, failure, listed
from savflow.core.files import Stamp, copy_permissions, sha256_of, stamp
from savflow.state.notices import notify
from savflow.state.paths import STATE_FOLDER, confined, replaceable, shown_name
from savflow.state.signing import read_signed, signed

STAGING_PREFIX = ".savflow-"
_PURPOSE = "journal"


class _Change(NamedTuple):
    """Paths start at the project's root where they can, so that a moved project is still recovered."""

    path: str
    old: str | None  # the SHA-256 before; None if there was no file
    new: str | None  # and after; None if it is deleted
    staged: str  # the two contents are `<staged>.old` and `<staged>.new`
    belongs_to: str | None  # it is undone only if that file is, or all those in that folder


class Journal:
    """One of a project's journals. Whoever calls `undo` or starts a `Transaction` holds its lock."""

    def __init__(self, root: Path, name: str) -> None:
        self.root = root
        self.file = confined(root, STATE_FOLDER) / f"{name}.json"
        self.staging_list = self.file.with_suffix(".staging")

    def is_pending(self) -> bool:
        return os.path.lexists(self.file) or os.path.lexists(self.staging_list)

    def undo(self) -> None:
        """Only renames and deletes, so it works on a full disk, and again if it is killed itself."""
        if os.path.lexists(self.file):
            left_changed: set[str] = set()
            mixed: list[str] = []  # those that are still there, beside files that were put back
            for change in reversed(self._changes()):
                owner = change.belongs_to
                if owner and (owner in left_changed or any(self._is_in(path, owner) for path in mixed)):
                    left_changed.add(change.path)
                elif not self._undo(change):
                    left_changed.add(change.path)
                    mixed += [change.path] if self.locate(change.path).exists() else []
            if mixed:
                notify(_not_undone(sorted(set(mixed))))
            self.file.unlink()
        self.clear_staging()

    def clear_staging(self) -> None:
        if os.path.lexists(self.staging_list):
            for folder in json.loads(read_signed(self.staging_list, _PURPOSE) or "[]"):
                shutil.rmtree(self.locate(folder), ignore_errors=True)
            self.staging_list.unlink()

    def locate(self, name: str) -> Path:
        """An absolute path was named on this user's command line; any other must stay in the project."""
        return Path(name) if os.path.isabs(name) else replaceable(self.root, name)

    def _is_in(self, name: str, folder: str) -> bool:
        return (self.root / name).is_relative_to(self.root / folder)

    def _changes(self) -> list[_Change]:
        file = shown_name(self.file, self.root)
        content = read_signed(self.file, _PURPOSE)
        if content is None:
            message = "a command was interrupted, but its journal is damaged or was not written by you"
            help = (
                "if it came with a clone, delete it. Otherwise have its author run `savflow check` here, or"
                " check the files that it lists against git or `savflow history` and then delete it"
            )
            raise failure("untrusted-journal", message, help, file=file)
        changes = [_Change(*entry) for entry in json.loads(content)]
        for change in changes:
            folder = self.locate(change.staged).parent.parent
            if os.path.isabs(change.staged) and not folder.is_dir():
                message = f"a run was interrupted while it wrote to `{folder}`, which is no longer there"
                help = "bring the folder back; or delete this journal, and run again wherever it now is"
                raise failure("interrupted-run", message, help, file=file)
        return changes

    def _undo(self, change: _Change) -> bool:
        """False if the file was swapped and must stay: it has been edited since, or its old copy is gone."""
        path, old = self.locate(change.path), self.locate(f"{change.staged}.old")
        now = _digest_if_there(path)
        if now == change.old or self.locate(f"{change.staged}.new").exists():
            return True
        if now != change.new or _digest_if_there(old) != change.old:
            return False
        _put(path, old if change.old else None)
        return True


class Transaction:
    """Collects changes for `commit`. Leaving the block without one changes nothing.

    A file is staged in the first of `folders` that contains it, or else under `.seeknal/state/`, since a
    rename cannot cross to another drive.
    """

    def __init__(
        self, journal: Journal, folders: Iterable[Path] = (), digest: Callable[[Path], str] = sha256_of
    ) -> None:
        self._journal = journal
        self._digest = digest
        self._folders = [*folders, journal.file.parent]
        self._staging_name = STAGING_PREFIX + os.urandom(6).hex()
        self._numbers = count()
        self._seen: dict[Path, Stamp | None] = {}
        self._changes: list[tuple[Path, Path | None, str | None, Path | None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with suppress(OSError):  # the journal stays, so the next command tries again
            self._journal.undo()

    def scratch(self, path: Path) -> Path:
        """Where to write what may become `path`. If `path` changes from now on, `commit` fails."""
        self._seen.setdefault(path, _status(path))
        return self._staged(path).with_suffix(".new")

    def put(self, path: Path, scratch: Path, sha256: str, belongs_to: Path | None = None) -> None:
        """`belongs_to` is a later file of this transaction, or their folder, which this one is about."""
        copy_permissions(path, scratch)
        self._changes.append((path, scratch, sha256, belongs_to))

    def write(self, path: Path, content: bytes, belongs_to: Path | None = None) -> None:
        scratch = self.scratch(path)
        _write_durably(scratch, content)
        self.put(path, scratch, hashlib.sha256(content).hexdigest(), belongs_to)

    def copy(self, path: Path, source: Path, sha256: str, belongs_to: Path | None = None) -> None:
        scratch = self.scratch(path)
        _link_or_copy(source, scratch)
        self._changes.append((path, scratch, sha256, belongs_to))

    def delete(self, path: Path, belongs_to: Path | None = None) -> None:
        self._seen.setdefault(path, _status(path))
        self._changes.append((path, None, None, belongs_to))

    def commit(self) -> None:
        """Makes every change, in the order given."""
        if not self._changes:
            return
        entries, latest = [], dict[Path, tuple[Path | None, str | None]]()
        for path, scratch, new, belongs_to in self._changes:
            source, old = latest.get(path) or (path, self._digest(path) if path.exists() else None)
            staged = scratch.with_suffix("") if scratch else self._staged(path)
            if source and old:
                _link_or_copy(source, staged.with_suffix(".old"))
            latest[path] = scratch, new
            owner = self._name(belongs_to) if belongs_to else None
            entries.append(_Change(self._name(path), old, new, self._name(staged), owner))
        draft = self._staged(self._journal.file)
        _write_durably(draft, signed(_PURPOSE, json.dumps(entries).encode()))
        for path in latest:
            if _status(path) != self._seen[path]:
                message = f"`{self._name(path)}` changed while savflow was working, so nothing was written"
                raise failure("file-changed", message, "run the command again")
        os.replace(draft, self._journal.file)
        for path, scratch, _, _ in self._changes:
            _put(path, scratch)
        self._journal.file.unlink()

    def _staged(self, path: Path) -> Path:
        number = next(self._numbers)
        if number == 0:  # so that the next command knows what a killed one left, and where
            names = [self._name(folder / self._staging_name) for folder in self._folders]
            self._journal.staging_list.write_bytes(signed(_PURPOSE, json.dumps(names).encode()))
        folder = next((folder for folder in self._folders if path.is_relative_to(folder)), self._folders[-1])
        staging = folder / self._staging_name
        if not staging.exists():
            folder.mkdir(parents=True, exist_ok=True)
            staging.mkdir(0o700)
            (staging / ".gitignore").write_bytes(b"*\n")
        return staging / str(number)

    def _name(self, path: Path) -> str:
        return shown_name(path, self._journal.root)


def _not_undone(names: list[str]) -> Diagnostic:
    message = (
        f"an interrupted command was undone, except for {listed(names)}, changed since,"
        " so the files may not belong together"
    )
    help = "compare them with the others, and repeat that command; until then, a run's manifest is not `ok`"
    return Diagnostic("warning", "partly-undone", message, help)


def _put(file: Path, staged: Path | None) -> None:
    if staged is None:
        file.unlink(missing_ok=True)
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        os.replace(staged, file)


def _link_or_copy(source: Path, to: Path) -> None:
    try:
        os.link(source, to, follow_symlinks=False)
    except (OSError, NotImplementedError):  # another drive, or one that has no hard links
        shutil.copy2(source, to, follow_symlinks=False)


def _write_durably(path: Path, content: bytes) -> None:
    with open(path, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _digest_if_there(path: Path) -> str | None:
    return sha256_of(path) if path.is_file() else None


def _status(path: Path) -> Stamp | None:
    with suppress(FileNotFoundError):
        return stamp(path)._replace(changed=0)  # the transaction's own hard link moves that time
    return None
