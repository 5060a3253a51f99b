"""Records the files that a node's process uses, so that its cached result expires when they change."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from savflow.core.files import Stamp, stamp
from savflow.engine.cache import Cache
from savflow.engine.reads import MISSING, Read, Reads
from savflow.runtime.protocol import MACHINE_FACTS, Observed

_VIRTUAL = ("/proc/", "/sys/", "/dev/")
# Compiled code reads these without Python's knowing.
_NATIVE_VARIABLES = ("HOME", "LANG", "LC_ALL", "LC_COLLATE", "LC_MONETARY", "LC_NUMERIC", "LC_TIME", "TZ")


class Recorder:
    """The process waits while a path's state is taken, so that is the state that the node then sees."""

    def __init__(self, root: Path, cache: Cache) -> None:
        self._root, self._real_root = root, os.path.join(os.path.realpath(root), "")
        self._cache = cache
        self._ignored: tuple[str, ...] = ()
        self._states: dict[Read, str] = {}
        self._stamps: dict[Read, Stamp | None] = {}  # these also show a change that was undone
        self._replaced: set[str] = set()  # files that the node wrote from scratch
        self._written: dict[str, str] = {}  # what else it wrote, each with a state from before that
        self._rerun_reason: str | None = None

    def ignore(self, paths: Iterable[str | Path]) -> None:
        """For files and folders that are not dependencies, or are in the cache key already."""
        self._ignored += tuple(os.path.join(path, "") for path in paths)

    def disable_cache(self, reason: str) -> None:
        self._rerun_reason = self._rerun_reason or reason

    def opened(self, path: str, flags: int) -> None:
        if not (path := self._tracked(path)):
            return
        replaces = flags & os.O_TRUNC and os.access(path, os.W_OK)
        if replaces or (
            flags & os.O_CREAT and flags & (os.O_TRUNC | os.O_EXCL) and not os.path.lexists(path)
        ):
            self._replaced.add(path)
        elif flags & (os.O_DIRECTORY | os.O_EXCL):
            self._add(Read("status", path))
        elif flags & os.O_WRONLY:
            self._written.setdefault(path, "written" if os.path.lexists(path) else MISSING)
        else:
            self._add(Read("content", path))

    def looked_at(self, path: str) -> None:
        if path := self._tracked(path):
            self._add(Read("status", path))

    def listed(self, path: str) -> None:
        if path := self._tracked(path):
            self._add(Read("listing", path))

    def made_folder(self, path: str) -> None:
        if (path := self._tracked(path)) and not os.path.lexists(path):
            self._written.setdefault(path, MISSING)

    def renamed(self, old: str, new: str) -> None:
        if self._tracked(old) in self._replaced:
            self._replaced.add(self._tracked(new))
        else:
            self.looked_at(old)

    def finish(self, observed: Observed, secrets: Collection[str], *, trusted: bool) -> Reads:
        """A `trusted` node is reused even if it did what cannot be checked."""
        reason = observed["rerun_reason"] or self._rerun_reason
        rerun_reason = f"{reason}, so it always runs" if reason and not trusted else None
        changed = [
            read
            for read, state in self._states.items()
            if self._stamps[read] != _stamp(read) or read.state(self._cache) != state
        ]
        if changed and not rerun_reason:
            rerun_reason = f"{changed[0].described(self._root)} changed while it ran"

        later = [Read("variable", name) for name in (*observed["variables"], *_NATIVE_VARIABLES)]
        later += [Read("variables", "")] if observed["reads_all_variables"] else []
        later += [Read("listing", folder) for folder in observed["packages"]]
        states = self._states | {read: read.state(self._cache) for read in later}
        # Some libraries try whether a key is a file's name. The names are stored, so that one must not be.
        for read in self._states:
            if not os.path.lexists(read.name) and any(secret in read.name for secret in secrets):
                return Reads({}, [], "it uses a secret as a file's name, so it always runs")
        return Reads(states, [read.name for read in changed], rerun_reason)

    def _tracked(self, path: str) -> str:
        """The normalized path, or an empty string if it is ignored."""
        before, parent, after = f"{path}/".rpartition("/../")
        if parent:  # after a link, `..` is the parent of the link's target
            path = f"{os.path.realpath(before + parent)}/{after}"
        path = os.path.normpath(path)
        if f"{path}/".startswith(self._ignored):
            return ""
        if f"{path}/".startswith(self._real_root):
            return str(self._root / os.path.relpath(path, self._real_root))
        return path

    def _add(self, read: Read) -> None:
        path = read.name
        if read in self._states or path in self._replaced or MACHINE_FACTS.fullmatch(path):
            return
        is_virtual = path.startswith(_VIRTUAL) and not path.startswith("/dev/shm/")
        is_stream = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
        if is_virtual or (is_stream and read.kind == "content"):
            self.disable_cache(f"it reads {read.described(self._root)}")
        elif path in self._written:  # fine if that was temporary, and so is missing again at the end
            self._stamps[read], self._states[read] = None, self._written[path]
        else:
            self._stamps[read], self._states[read] = _stamp(read), read.state(self._cache)


def _stamp(read: Read) -> Stamp | None:
    return stamp(Path(read.name)) if read.kind == "content" and os.path.isfile(read.name) else None
