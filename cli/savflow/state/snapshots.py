"""Snapshots of the files that define a workflow. docs/reference/lifecycle.md describes the format.

A snapshot stores what differs from a base, a full copy that later snapshots share. None depends on
another snapshot, and each base is stored twice, so one damaged file costs at most one snapshot.
"""

import json
import os
import re
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TypedDict

from savflow.core.diagnostics import Diagnostic, SavflowError, failure, listed
from savflow.core.files import write_atomically
from savflow.core.registry import Json
from savflow.state.paths import STATE_FOLDER, replaceable

Files = Mapping[str, bytes]

FORMAT_VERSION = 1
SNAPSHOTS_FOLDER = f"{STATE_FOLDER}/snapshots"
BUILT = "built"

_BASES_FOLDER = f"{STATE_FOLDER}/bases"
_BASE_COPIES = ("base", "spare")
_FILE_NAME = re.compile(r"\d{8}-[a-z-]+-[0-9a-f]{12}\.snapshot")
_ID_LENGTH = 12
_SHORTEST_PREFIX = 4
_DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError, zlib.error)


class Snapshot(NamedTuple):
    id: str  # a hash of its files, so the same files always have the same id
    time: str  # UTC, as in 2025-01-31T09:30:00Z
    action: str  # init, import, apply, build, restore, mv, rm, bind, or one of them after `before-`
    environment: str
    summary: str
    details: Json  # what the action wants remembered, such as a build's parameters
    file: str


class _Header(TypedDict):
    """The first line of a snapshot's file. A base's has only `files`."""

    id: str
    time: str
    action: str
    environment: str
    summary: str
    details: Json
    base: str
    removed: list[str]
    spent: int
    files: dict[str, int]  # the size of each


class _Stored(NamedTuple):
    snapshot: Snapshot
    base: str
    changed: dict[str, bytes]
    removed: list[str]
    spent: int  # bytes of differences stored against this base so far


class Snapshots:
    """A project's snapshots. Those that cannot be read are ignored, and named in `skipped`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.skipped: list[Diagnostic] = []
        self._unwritten: dict[str, bytes] = {}
        self._last_base: tuple[str, dict[str, bytes], int] | None = None

    def __iter__(self) -> Iterator[Snapshot]:
        """Newest first."""
        return self._readable(self._paths())

    def take(
        self,
        files: Files,
        action: str,
        environment: str = "dev",
        summary: str = "",
        details: Json | None = None,
    ) -> Snapshot:
        """Stores a snapshot, unless the newest one already says the same."""
        snapshot, writes = self.prepare(files, action, environment, summary, details)
        for path, content in writes.items():
            write_atomically(replaceable(self.root, path), content)
        self._unwritten.clear()
        return snapshot

    def prepare(
        self, files: Files, action: str, environment: str, summary: str = "", details: Json | None = None
    ) -> tuple[Snapshot, dict[str, bytes]]:
        """A snapshot, and the files that store it together with those prepared before it."""
        paths, whole = self._paths(), _pack({}, files)
        snapshot_id = _hash(whole)
        number = int(paths[0].rpartition("/")[2][:8]) + 1 if paths else 1
        path = f"{SNAPSHOTS_FOLDER}/{number:08}-{action}-{snapshot_id}.snapshot"
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        snapshot = Snapshot(snapshot_id, now, action, environment, summary, details or {}, path)

        stored = None
        with suppress(SavflowError):  # then it starts a base of its own
            newest = self._load(paths[0]) if paths else None
            is_same = newest and newest.snapshot._replace(time=now, summary=summary, file=path) == snapshot
            if newest and is_same and self.files(newest.snapshot) == files:
                return newest.snapshot, dict(self._unwritten)
            stored = newest and self._sharing_base(snapshot, files, newest)
        if stored is None:
            stored = _Stored(snapshot, snapshot_id, {}, [], 0)
            self._unwritten |= dict.fromkeys(_base_paths(snapshot_id), _compressed(whole))
        header = snapshot._asdict() | {"base": stored.base, "removed": stored.removed, "spent": stored.spent}
        del header["file"]
        self._unwritten[path] = _compressed(_pack(header, stored.changed))
        return snapshot, dict(self._unwritten)

    def is_newest(self, files: Files) -> bool:
        """Whether the newest snapshot has exactly these files."""
        with suppress(SavflowError):
            return any(self.files(newest) == files for newest in self._readable(self._paths()[:1]))
        return False

    def latest(self, action: str, environment: str | None = None) -> Snapshot | None:
        """The newest snapshot of an action, such as the last `apply`."""
        found = self._readable([path for path in self._paths() if _action_in(path) == action])
        return next((snapshot for snapshot in found if environment in (None, snapshot.environment)), None)

    def earliest(self) -> Snapshot | None:
        return next(self._readable(self._paths()[::-1]), None)

    def actions_since(self, action: str) -> list[str] | None:
        """Those of the snapshots after the newest of this action; None if there is none of it."""
        actions = list(map(_action_in, self._paths()))
        return actions[: actions.index(action)] if action in actions else None

    def find(self, name: str, environment: str | None = None) -> Snapshot | None:
        """By id, by the start of one, or `built`: the last build, for this environment if it has one."""
        if name == BUILT:
            return self.latest("build", environment) or self.latest("build")
        if len(name) < _SHORTEST_PREFIX:
            return None
        paths = [path for path in self._paths() if _id_in(path).startswith(name.lower())]
        if len(ids := set(map(_id_in, paths))) > 1:
            message = f"several snapshots start with `{name}`"
            raise failure("unknown-snapshot", message, f"use one of {listed(sorted(ids))}")
        if not paths:
            return None
        # With no readable one, loading the newest says why.
        return next(self._readable(paths), None) or self._load(paths[0]).snapshot

    def files(self, snapshot: Snapshot) -> dict[str, bytes]:
        """A snapshot's id is the hash of its files, so one that was tampered with counts as damaged."""
        stored = self._load(snapshot.file)
        files = self._base(stored.base)[0] | stored.changed
        for path in stored.removed:
            files.pop(path, None)
        if _hash(_pack({}, files)) != snapshot.id:
            raise _damaged(snapshot.file)
        return files

    def _sharing_base(self, snapshot: Snapshot, files: Files, newest: _Stored) -> _Stored | None:
        """None once the differences from the base have taken more room than a new base would."""
        base, size = self._base(newest.base)
        changed = {path: content for path, content in files.items() if base.get(path) != content}
        removed = sorted(base.keys() - files.keys())
        spent = newest.spent + len(zlib.compress(_pack({"removed": removed}, changed), 1))
        if changed and spent > size * len(_BASE_COPIES):
            return None
        return _Stored(snapshot, newest.base, changed, removed, spent)

    def _paths(self) -> list[str]:
        folder = self.root / SNAPSHOTS_FOLDER
        names = {*(os.listdir(folder) if folder.is_dir() else ()), *map(os.path.basename, self._unwritten)}
        return [
            f"{SNAPSHOTS_FOLDER}/{name}" for name in sorted(filter(_FILE_NAME.fullmatch, names), reverse=True)
        ]

    def _readable(self, paths: list[str]) -> Iterator[Snapshot]:
        for path in paths:
            try:
                yield self._load(path).snapshot
            except SavflowError as error:
                warning = error.diagnostics[0]._replace(severity="warning")
                if warning not in self.skipped:
                    self.skipped.append(warning)

    def _load(self, path: str) -> _Stored:
        try:
            header, changed = _unpack(self._decompressed(path))
            fields = itemgetter(*Snapshot._fields[:-1])(header)  # all but `file`
            if header["id"] != _id_in(path) or not _is_well_formed(header):
                raise _damaged(path)
            self._base(header["base"])
            return _Stored(
                Snapshot._make((*fields, path)), header["base"], changed, header["removed"], header["spent"]
            )
        except _DAMAGE:
            raise _damaged(path) from None

    def _base(self, base_id: str) -> tuple[dict[str, bytes], int]:
        """Its files, and the room that one copy takes."""
        for path in _base_paths(base_id):
            if self._last_base and self._last_base[0] == base_id:
                break
            with suppress(*_DAMAGE):
                whole = self._decompressed(path)
                if _hash(whole) == base_id:
                    self._last_base = base_id, _unpack(whole)[1], len(self._bytes(path))
        if not self._last_base or self._last_base[0] != base_id:
            raise ValueError(f"no readable copy of base {base_id}")
        return self._last_base[1:]

    def _bytes(self, path: str) -> bytes:
        file = self.root / path
        return self._unwritten.get(path) or (file.read_bytes() if file.is_file() else b"")

    def _decompressed(self, path: str) -> bytes:
        first_line, _, body = self._bytes(path).partition(b"\n")
        version = int(first_line.removeprefix(b"savflow snapshot "))
        if version > FORMAT_VERSION:
            message = f"the snapshot has format {version}, and this savflow reads only up to {FORMAT_VERSION}"
            raise failure("newer-snapshot", message, "upgrade savflow", file=path)
        return zlib.decompress(body)


def _is_well_formed(header: _Header) -> bool:
    texts = [header["time"], header["action"], header["environment"], header["summary"], header["base"]]
    typed = isinstance(header["details"], dict) and isinstance(header["spent"], int)
    return typed and all(isinstance(text, str) for text in (*texts, *header["removed"]))


def _damaged(path: str) -> SavflowError:
    message = f"the snapshot {_id_in(path)} is damaged"
    return failure("damaged-snapshot", message, "use another, and delete this one", file=path)


def _pack(header: Mapping[str, object], files: Files) -> bytes:
    paths = sorted(files)
    index = json.dumps({**header, "files": {path: len(files[path]) for path in paths}}, separators=(",", ":"))
    return b"".join([index.encode(), b"\n", *(files[path] for path in paths)])


def _unpack(packed: bytes) -> tuple[_Header, dict[str, bytes]]:
    index, _, contents = packed.partition(b"\n")
    header, files, start = json.loads(index), {}, 0
    for path, size in header["files"].items():
        files[path] = contents[start : start + size]
        start += size
    return header, files


def _compressed(packed: bytes) -> bytes:
    return b"savflow snapshot %d\n" % FORMAT_VERSION + zlib.compress(packed)


def _hash(packed: bytes) -> str:
    return sha256(packed).hexdigest()[:_ID_LENGTH]


def _base_paths(base_id: str) -> list[str]:
    return [f"{_BASES_FOLDER}/{base_id}.{ending}" for ending in _BASE_COPIES]


def _id_in(path: str) -> str:
    return path.removesuffix(".snapshot")[-_ID_LENGTH:]


def _action_in(path: str) -> str:
    return path.partition("-")[2].rpartition("-")[0]
