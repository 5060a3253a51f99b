"""Notices saves, and keeps the project's files in memory.

File events only say when to look. What changed is found by comparing each file's status with the last
look, so it does not matter how an editor saves, or whether the system drops an event.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple, Self

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from savflow.graph.model import NODES_FOLDER, SETTINGS_FILE
from savflow.project.drafts import draft_names
from savflow.project.folder import DRAFTS_FOLDER, defines_workflow
from savflow.state.paths import TARGET_FOLDER
from savflow.state.transaction import settled

# One save is a burst of events: truncate and write, or write and rename.
_QUIET_SECONDS = 0.012
_LONGEST_BURST_SECONDS = 0.3
# For file systems that send no events, such as network drives.
_SECONDS_BETWEEN_LOOKS = 1.0
# Not opening and closing: reading a file must start nothing.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]

Stamp = tuple[int, int, int, int]


class Look(NamedTuple):
    """The project at one moment."""

    files: dict[str, bytes]
    drafts: dict[str, bytes]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, root: Path) -> None:
        self.root = root
        self._observer = Observer()
        self._watches: dict[Path, tuple[int, ObservedWatch]] = {}
        self._events: SimpleQueue[str] = SimpleQueue()
        self._known: dict[str, tuple[Stamp, bytes]] = {}
        self._data_folders: set[Path] = set()

    def __enter__(self) -> Self:
        self._observer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._events.put(os.fsdecode(event.dest_path or event.src_path))

    def wait(self) -> None:
        """Returns when a burst of events has ended, or else after a second."""
        with suppress(Empty):
            path = self._events.get(timeout=_SECONDS_BETWEEN_LOOKS)
            deadline = time.monotonic() + _LONGEST_BURST_SECONDS
            while True:
                # Two saves within one tick of the clock leave the same status.
                self._known.pop(path.removeprefix(f"{self.root}{os.sep}").replace(os.sep, "/"), None)
                if time.monotonic() > deadline:
                    return
                path = self._events.get(timeout=_QUIET_SECONDS)

    def look(self) -> Look:
        """Reads only the files whose status has changed, and never half of another command's change."""
        self._watch_folders()
        return settled(self.root, lambda _: self._look())

    def data_status(self, files: Iterable[Path]) -> dict[Path, Stamp]:
        """Something that changes when one of these files does. Their folders are watched from now on."""
        stamps = {}
        for file in files:
            # A source may read the workflow's own output, which every run would then change again.
            if not file.is_relative_to(self.root / TARGET_FOLDER):
                with suppress(OSError):
                    stamps[file] = _stamp(file.stat())
        self._data_folders = {file.parent for file in stamps}
        self._watch_folders()
        return stamps

    def _look(self) -> Look:
        known: dict[str, tuple[Stamp, bytes]] = {}

        def contents(paths: Iterable[str]) -> dict[str, bytes]:
            found, root = {}, os.fspath(self.root)
            for path in paths:
                with suppress(FileNotFoundError):
                    stamp, last = _stamp(os.stat(f"{root}/{path}")), self._known.get(path)
                    known[path] = (
                        last if last and last[0] == stamp else (stamp, (self.root / path).read_bytes())
                    )
                    found[path] = known[path][1]
            return found

        drafts = (f"{DRAFTS_FOLDER}/{name}" for name in draft_names(self.root))
        look = Look(contents(self._definition_paths()), contents(drafts))
        self._known = known
        return look

    def _definition_paths(self) -> Iterator[str]:
        yield SETTINGS_FILE
        for folder, _, names in os.walk(self.root / NODES_FOLDER, followlinks=True):
            prefix = Path(folder).relative_to(self.root).as_posix()
            yield from filter(defines_workflow, (f"{prefix}/{name}" for name in names))

    def _watch_folders(self) -> None:
        """Only those that matter, not `.git` or `target`; and again whenever one is deleted and made anew."""
        nodes, drafts = self.root / NODES_FOLDER, self.root / DRAFTS_FOLDER
        wanted = {}
        for folder in {self.root, nodes, drafts.parent, drafts, *self._data_folders}:
            with suppress(OSError):
                wanted[folder] = folder.stat().st_ino
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
        for folder, (inode, watch) in list(self._watches.items()):
            if wanted.get(folder) != inode or watch not in alive:
                self._observer.unschedule(self._watches.pop(folder)[1])
        for folder in wanted.keys() - self._watches.keys():
            with suppress(OSError):  # past the system's limit on watches, the regular looks remain
                watch = self._observer.schedule(
                    self, str(folder), recursive=folder == nodes, event_filter=_WRITES
                )
                self._watches[folder] = wanted[folder], watch


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
