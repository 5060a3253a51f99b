"""Caches results by a hash of what they come from. Files are written atomically, so no lock is needed.

Each record is signed, and has the hash of its rows, which is checked when they are read.
"""

import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from savflow.core.columns import Column, type_named
from savflow.core.files import sha256_of, stamp
from savflow.core.version import code_fingerprint
from savflow.engine.results import Result
from savflow.engine.row_counts import RowCounts
from savflow.state.signing import read_signed, write_signed

RESULTS_FOLDER = "results"  # in the project's cache folder

# How much is kept beside what the latest run used.
MOST_BYTES = 2 * 1024**3
MOST_RECORDS = 10_000

_LARGE_FILE_BYTES = 16 * 1024**2  # smaller files are hashed every time
_COARSEST_CLOCK = 2  # seconds; FAT records file times no more exactly
_GRACE_SECONDS = 60  # a new file is kept this long, since another process may be about to use it


class CachedWarning(NamedTuple):
    """A warning, without its node: two nodes with the same logic share a cache entry."""

    code: str
    message: str
    help: str | None


class CacheEntry(NamedTuple):
    """What is known of one branch of one step."""

    clock: Mapping[str, str]  # the date or time that it, or any step before it, used
    row_count: int | None = None
    warnings: tuple[CachedWarning, ...] | None = None  # None: not looked for
    stored: Mapping[str, Any] | None = None
    scores: Mapping[str, float] | None = None  # a model's
    stops: tuple[CachedWarning, ...] | None = None  # as `warnings`; the node decides which it allows
    file_rows: Sequence[RowCounts] = ()  # a source's
    dropped_columns: Sequence[str] = ()  # likewise


class Cache:
    def __init__(self, folder: Path, engine: str, clock: Mapping[str, str], *, writable: bool) -> None:
        self.folder = folder
        self.clock = clock
        self.writable = writable
        self._engine = engine
        self._used: set[str] = set()
        self._intact: set[Path] = set()  # stored rows that were checked already
        self._grown = False

    def entry(self, key: str) -> CacheEntry | None:
        record = self._read(f"{self._engine} {key}")
        if record is None or not self.is_current(record["clock"]):
            return None
        for key in ("warnings", "stops"):
            if record[key] is not None:
                record[key] = tuple(CachedWarning(*warning) for warning in record[key])
        return CacheEntry(**record)

    def has_expired(self, key: str) -> bool:
        record = self._read(f"{self._engine} {key}")
        return record is not None and not self.is_current(record["clock"])

    def is_current(self, readings: Mapping[str, str]) -> bool:
        return readings.items() <= self.clock.items()

    def remember(self, key: str, entry: CacheEntry) -> None:
        self._write(f"{self._engine} {key}", entry._asdict())

    def reads(self, key: str) -> dict[str, Any] | None:
        return self._read(f"reads {key}")

    def remember_reads(self, key: str, record: Mapping[str, Any]) -> None:
        self._write(f"reads {key}", record)

    def result(self, entry: CacheEntry) -> Result | None:
        """The entry's rows, if they were stored and are as they were left."""
        if entry.stored and entry.row_count is not None:
            path = self.folder / entry.stored["file"]
            with suppress(OSError):
                if path in self._intact or _file_version(path) == entry.stored["seal"]:
                    self._intact.add(path)
                    columns = tuple(
                        Column(name, type_named(type_)) for name, type_ in entry.stored["columns"]
                    )
                    return Result(
                        path, columns, entry.row_count, entry.stored["keys"], tuple(entry.stored["header"])
                    )
        return None

    def keep(self, entry: CacheEntry, result: Result) -> tuple[CacheEntry, Result]:
        """Moves a scratch result into the cache."""
        entry = entry._replace(row_count=result.row_count)
        if not self.writable:
            return entry, result
        path = result.path
        if path.parent != self.folder:
            path = self.folder / f"{os.urandom(12).hex()}.parquet"
            self.folder.mkdir(parents=True, exist_ok=True)
            os.replace(result.path, path)
        stored = {
            "file": path.name,
            "seal": _file_version(path),
            "columns": result.columns,
            "keys": result.keys,
            "header": result.header,
        }
        return entry._replace(stored=stored), result._replace(path=path)

    def digest(self, path: Path) -> str:
        """A file's SHA-256. A large one is read again only once the system says that it was touched."""
        status = path.stat()
        # No program can set the change time back, but Windows keeps the creation time in its place.
        if status.st_size < _LARGE_FILE_BYTES or os.name == "nt":
            return sha256_of(path)
        subject = f"digest {stamp(path)}"
        if record := self._read(subject):
            return str(record["sha256"])
        # Within one tick of the file system's clock, someone else's second write would leave no trace.
        settled = time.time() - status.st_ctime > _COARSEST_CLOCK
        digest = sha256_of(path)
        if settled and subject == f"digest {stamp(path)}":
            self._write(subject, {"sha256": digest})
        return digest

    def remember_digest(self, path: Path, sha256: str) -> None:
        """Saves hashing a large file that savflow has just written."""
        if path.stat().st_size >= _LARGE_FILE_BYTES:
            self._write(f"digest {stamp(path)}", {"sha256": sha256})

    def trim(self) -> None:
        """If the cache is over its limits, drops the least recently used results."""
        if not self._grown:
            return
        with suppress(OSError):  # another process is trimming too
            files = {entry.name: entry.stat() for entry in os.scandir(self.folder)}
            records = [name for name in files if name.endswith(".json")]
            if sum(status.st_size for status in files.values()) > MOST_BYTES or len(records) > MOST_RECORDS:
                records.sort(key=lambda name: (name in self._used, files[name].st_mtime), reverse=True)
                self._evict(files, records)

    def _evict(self, files: Mapping[str, os.stat_result], records: list[str]) -> None:
        kept: set[str] = set()
        dropped: set[str] = set()
        size = 0
        for position, name in enumerate(records, start=1 - len(self._used)):
            stored = (self._load(name) or {}).get("stored")
            names = {name, stored["file"]} & files.keys() if stored else {name}
            extra = 0 if name in self._used else sum(files[each].st_size for each in names)
            # Half, so that the next few runs have nothing to trim.
            if size + extra <= MOST_BYTES // 2 and position <= MOST_RECORDS // 2:
                kept |= names
                size += extra
            else:
                dropped |= names
        for name in files.keys() - kept:
            if name in dropped or time.time() - files[name].st_mtime > _GRACE_SECONDS:
                (self.folder / name).unlink(missing_ok=True)

    def _read(self, subject: str) -> dict[str, Any] | None:
        name = _record_name(subject)
        record = self._load(name)
        if record is not None and self.writable:
            self._used.add(name)
            with suppress(OSError):
                os.utime(self.folder / name)
        return record

    def _load(self, name: str) -> dict[str, Any] | None:
        body = read_signed(self.folder / name, f"result {name}")
        return dict(json.loads(body)) if body else None

    def _write(self, subject: str, record: Mapping[str, Any]) -> None:
        if self.writable:
            name, body = _record_name(subject), json.dumps(record).encode()
            write_signed(self.folder / name, f"result {name}", body)
            self._used.add(name)
            self._grown = True


def _file_version(path: Path) -> str:
    """Changes if the file does. Hashing a large one on every run would be slow."""
    return sha256_of(path) if path.stat().st_size < _LARGE_FILE_BYTES else str(stamp(path))


def _record_name(subject: str) -> str:
    return sha256(f"{code_fingerprint()} {subject}".encode()).hexdigest()[:32] + ".json"
