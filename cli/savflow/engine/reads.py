"""The files and variables that a Python node read as it ran, and whether they have changed since."""

from __future__ import annotations

import json
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from savflow.core.files import stamp
from savflow.engine.cache import Cache
from savflow.state.paths import shown_name
from savflow.state.signing import signature

MISSING = "missing"
_SYSTEM_FOLDERS = ("/etc/", "/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/share/", "/usr/local/lib/")


class Read(NamedTuple):
    # A file's content, a folder's names, what `stat` says of a path, one variable, or all variables.
    kind: Literal["content", "listing", "status", "variable", "variables"]
    name: str

    def state(self, cache: Cache) -> str:
        """A text that changes whenever the step would read something different."""
        if self.kind in ("variable", "variables"):
            value = os.environ.get(self.name) if self.kind == "variable" else sorted(os.environ.items())
            return _hashed(value)
        try:
            if self.kind == "listing":
                with os.scandir(self.name) as entries:
                    return _hashed(
                        sorted((it.name, it.is_dir()) for it in entries if it.name != "__pycache__")
                    )
            return self._path_state(cache)
        except (FileNotFoundError, NotADirectoryError):
            return "broken link" if os.path.islink(self.name) else MISSING
        except OSError as error:
            return f"error {error.errno}"

    def described(self, root: Path) -> str:
        if self.kind == "variables":
            return "an environment variable"
        return f"`{self.name if self.kind == 'variable' else shown_name(Path(self.name), root)}`"

    def _path_state(self, cache: Cache) -> str:
        path = Path(self.name)
        mode = path.stat().st_mode
        if self.kind == "content" and stat.S_ISREG(mode):
            return f"sha256 {cache.digest(path)}"
        link = os.readlink(path) if path.is_symlink() else ""
        # A folder's own times move with each file that is made in it, by anyone.
        return f"status {stamp(path) if stat.S_ISREG(mode) else mode} {link}"


class Reads(NamedTuple):
    states: Mapping[Read, str]
    changed: Sequence[str]  # the paths that changed while the step ran
    rerun_reason: str | None  # why the result cannot be reused, even if the states stay the same

    @classmethod
    def stored(cls, cache: Cache, key: str) -> Reads | None:
        record = cache.reads(key)
        if record is None:
            return None
        states = {Read(kind, name): state for kind, name, state in record["states"]}
        return cls(states, record["changed"], record["rerun_reason"])

    def store(self, cache: Cache, key: str) -> None:
        states = [(*read, state) for read, state in self.states.items()]
        cache.remember_reads(key, self._asdict() | {"states": states})

    def now(self, cache: Cache) -> Reads:
        return self._replace(states={read: read.state(cache) for read in self.states})

    def data_files(self, root: Path) -> Iterator[tuple[Path, str]]:
        """Each file whose content was read, with its SHA-256. Libraries and time zones are left out."""
        for read, state in sorted(self.states.items()):
            if state.startswith("sha256 "):
                path = Path(read.name)
                is_system = read.name.startswith(_SYSTEM_FOLDERS) or ".so" in path.suffixes
                if path.is_relative_to(root) or not is_system:
                    yield path, state.removeprefix("sha256 ")


def _hashed(value: object) -> str:
    """With the user's key, so that a secret cannot be guessed from it."""
    return signature("read", json.dumps(value).encode())
