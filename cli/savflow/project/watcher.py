"""Watches the project for saved files, and keeps their contents in memory.

File events only trigger a check. Changes are found by comparing each file's status with the previous
check, so it does not matter how an editor saves, or whether the system drops an event.
"""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple, Self

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from savflow.core.files import Stamp, stamp
from savflow.graph.model import NODES_FOLDER, SETTINGS_FILE
from savflow.project.drafts import draft_names
from savflow.project.folder import DRAFTS_FOLDER, defines_workflow
from savflow.state.paths import TARGET_FOLDER
from savflow.state.transaction import settled

# One save is a burst of events: truncate and write, or write and rename.
_QUIET_SECONDS = 0.012
_LONGEST_BURST_SECONDS = 0.3
# For file systems that send no events, such as network drives.
_POLL_SECONDS = 1.0
# A slow save can leave a file absent, empty or half-written for some tenths of a second.
SLOW_SAVE_SECONDS = 0.75
# Opening and reading a file must not trigger a check.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class FolderState(NamedTuple):
    """The project at one moment."""

    files: dict[str, bytes]
    drafts: dict[str, bytes]


class Stability:
    """Tells when something has stayed the same for longer than a slow save takes."""

    def __init__(self) -> None:
        self._state: object = None
        self._stable_at = 0.0

    def observe(self, state: object) -> bool:
        if state != self._state:
            self._state, self._stable_at = state, time.monotonic() + SLOW_SAVE_SECONDS
        return self.seconds_left() <= 0

    def seconds_left(self) -> float:
        return self._stable_at - time.monotonic()


class Watcher(events.FileSystemEventHandler):
    def __init__(self, root: Path) -> None:
        self.root = root
        self._observer = Observer()
        self._watches: dict[Path, tuple[int, ObservedWatch]] = {}
        self._events: SimpleQueue[str] = SimpleQueue()
        self._known: dict[str, tuple[Stamp, bytes]] = {}
        self._data_folders: set[Path] = set()
        self._sizes_when_closed: dict[str, int | None] = {}

    def __enter__(self) -> Self:
        self._observer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        file = os.fsdecode(event.dest_path or event.src_path)
        path = file.removeprefix(f"{self.root}{os.sep}").replace(os.sep, "/")
        if sys.platform == "linux":  # no other system says when a file is closed
            if isinstance(event, events.FileModifiedEvent):
                self._sizes_when_closed.setdefault(path, None)
            else:
                self._sizes_when_closed.pop(path, None)
            if isinstance(event, events.FileClosedEvent | events.FileMovedEvent):
                with suppress(OSError):
                    self._sizes_when_closed[path] = os.path.getsize(file)
        self._events.put(path)

    def wait(self, seconds: float | None = None) -> None:
        """Returns when a burst of events has ended, or else after `seconds` or a second."""
        with suppress(Empty):
            path = self._events.get(timeout=_POLL_SECONDS if seconds is None else max(seconds, 0))
            deadline = time.monotonic() + _LONGEST_BURST_SECONDS
            while True:
                # Two saves within one tick of the clock leave the same status.
                self._known.pop(path, None)
                if time.monotonic() > deadline:
                    return
                path = self._events.get(timeout=_QUIET_SECONDS)

    def read_state(self) -> FolderState:
        """Reads only the files whose status has changed, and never half of another command's change."""
        self._watch_folders()
        return settled(self.root, lambda _: self._read_state())

    def looks_unfinished(self, before: Mapping[str, bytes], now: Mapping[str, bytes]) -> bool:
        """Whether a save may be under way: a file is gone, is still open for writing, or is cut short."""
        return not before.keys() <= now.keys() or any(
            self._sizes_when_closed.get(path, len(content)) != len(content)
            or _is_truncated(before.get(path, b"\n"), content)
            for path, content in now.items()
            if content != before.get(path)
        )

    def data_status(self, files: Iterable[Path]) -> dict[Path, Stamp]:
        """Each file's stamp. Their folders are watched from now on."""
        stamps = {}
        for file in files:
            # A source may read the workflow's own output, which every run would then change again.
            if not file.is_relative_to(self.root / TARGET_FOLDER):
                with suppress(OSError):
                    stamps[file] = stamp(file)
        self._data_folders = {file.parent for file in stamps}
        self._watch_folders()
        return stamps

    def _read_state(self) -> FolderState:
        known: dict[str, tuple[Stamp, bytes]] = {}

        def contents(paths: Iterable[str]) -> dict[str, bytes]:
            found, root = {}, os.fspath(self.root)
            for path in paths:
                with suppress(FileNotFoundError):
                    now, last = stamp(f"{root}/{path}"), self._known.get(path)
                    known[path] = last if last and last[0] == now else (now, (self.root / path).read_bytes())
                    found[path] = known[path][1]
            return found

        drafts = (f"{DRAFTS_FOLDER}/{name}" for name in draft_names(self.root))
        state = FolderState(contents(self._definition_paths()), contents(drafts))
        self._known = known
        return state

    def _definition_paths(self) -> Iterator[str]:
        yield SETTINGS_FILE
        for folder, _, names in os.walk(self.root / NODES_FOLDER, followlinks=True):
            prefix = Path(folder).relative_to(self.root).as_posix()
            yield from filter(defines_workflow, (f"{prefix}/{name}" for name in names))

    def _watch_folders(self) -> None:
        """Watches the needed folders, not `.git` or `target`, and renews a watch on a recreated folder."""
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
            with suppress(OSError):  # past the system's limit on watches, polling still works
                watch = self._observer.schedule(
                    self, str(folder), recursive=folder == nodes, event_filter=_WRITES
                )
                self._watches[folder] = wanted[folder], watch


def just_written(stamps: Iterable[Stamp]) -> bool:
    return any(abs(time.time() - each.modified / 1e9) < SLOW_SAVE_SECONDS for each in stamps)


def _is_truncated(old: bytes, new: bytes) -> bool:
    """Whether a file seems to have lost its end. It may still be valid: `amount > 100` cut to `> 1`."""
    if old.startswith(new) or (old.endswith(b"\n") and not new.endswith(b"\n")):
        return True
    old_lines, new_lines = old.strip().splitlines(), new.strip().splitlines()
    return len(new_lines) < len(old_lines) and new_lines[-1:] != old_lines[-1:]
