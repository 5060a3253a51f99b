"""Knows which of a run's files are still as they were written, and writes the others."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from savflow.core.diagnostics import failure
from savflow.core.version import code_fingerprint
from savflow.engine.backend import QueryError, duckdb_errors
from savflow.engine.deliveries import Delivery, Folders
from savflow.engine.execution import Execution
from savflow.engine.ledger import Ledger
from savflow.engine.session import Session
from savflow.engine.tasks import Tasks, fingerprint
from savflow.state.paths import shown_name


class Courier:
    """For each delivery the ledger has its `files` with their hashes, and the `parts` that went into them."""

    def __init__(self, session: Session, tasks: Tasks, ledger: Ledger, folders: Folders, full: bool) -> None:
        self._session = session
        self._tasks = tasks
        self._ledger = ledger
        self._folders = folders
        self._full = full
        self._inputs = [file for files in tasks.files.values() for file in files]
        self._maker = fingerprint(code_fingerprint(), session.options.engine)

    def why_due(self, delivery: Delivery) -> str | None:
        """None if its files are up to date."""
        record, files = self._record(delivery), self.files(delivery)
        if not record:
            return "not written yet"
        if not all(path.is_file() for path in files):
            return "its file was deleted"
        if not len(self._unchanged_parts(delivery)) == len(delivery.ports) == len(record["parts"]):
            return "its rows or its settings changed"
        if delivery.only_appends:  # the same rows are never added twice
            return None
        if any(self._session.cache.digest(path) != digest for path, digest in files.items()):
            return "its file was edited"
        if self._full:
            return "--full"
        return None if record["maker"] == self._maker else "written by another engine or version"

    def files(self, delivery: Delivery) -> dict[Path, str]:
        """The SHA-256 of each file as it was written."""
        files = self._record(delivery).get("files", {})
        return {self._session.root / name: digest for name, digest in files.items()}

    def deliver(self, delivery: Delivery, execution: Execution) -> None:
        self._session.progress(f"writing {delivery.place.name}")
        self._require_no_input_at(delivery.place)
        earlier = self.files(delivery)
        # Where only some of the files are gone, the others must still not get their rows again.
        delivered = self._unchanged_parts(delivery) if any(path.is_file() for path in earlier) else set()
        try:
            with duckdb_errors():
                results = [execution.results[port] for port in delivery.ports]
                paths = delivery.write(results, delivered, self._session)
        except QueryError as error:
            raise error.of(f"`{delivery.place.name}` could not be written") from None
        if delivery.appends:
            paths = list(dict.fromkeys([*filter(Path.is_file, earlier), *paths]))
        clocks = (dict(execution.entries[port].clock) for port in delivery.ports)
        self._ledger.written[self._name(delivery.place)] = {
            "parts": dict(zip(self._keys(delivery), clocks, strict=True)),
            "maker": self._maker,
            "files": {
                self._name(path): self._session.cache.digest(path, just_written=True) for path in paths
            },
        }
        if delivery.appends:  # if the run is killed now, the next must not add these rows again
            self._ledger.save()
        self._remove_leftovers({path: earlier[path] for path in earlier.keys() - set(paths)})

    def clear_half_written(self) -> None:
        """What a killed run left beside the files that it was about to replace."""
        for folder in (self._folders.state / "outputs", self._folders.upload, self._folders.intermediate):
            for path in folder.rglob(".*.tmp"):
                path.unlink(missing_ok=True)

    def _require_no_input_at(self, place: Path) -> None:
        for file in self._inputs if place.exists() else ():
            if file.path.samefile(place):
                message = f"`{file.name}` is read by this run, and writing there would destroy it"
                raise failure("output-clash", message, "choose another `--out` folder, or another `file`")

    def _remove_leftovers(self, files: Mapping[Path, str]) -> None:
        """Files for values that the data no longer has. Outside `target/` they may be someone's archive."""
        for path, digest in files.items():
            ours = path.is_relative_to(self._folders.state) and path.is_file()
            claimed = any(self._name(path) in record["files"] for record in self._ledger.written.values())
            if ours and not claimed and self._session.cache.digest(path) == digest:
                path.unlink()

    def _record(self, delivery: Delivery) -> dict[str, Any]:
        return self._ledger.written.get(self._name(delivery.place), {})

    def _unchanged_parts(self, delivery: Delivery) -> set[int]:
        parts = self._record(delivery).get("parts", {})
        keys = enumerate(self._keys(delivery))
        return {index for index, key in keys if key in parts and self._session.cache.is_current(parts[key])}

    def _keys(self, delivery: Delivery) -> list[str]:
        pairs = zip(delivery.ports, delivery.settings, strict=True)
        return [fingerprint(self._tasks.by_port[port].key, settings) for port, settings in pairs]

    def _name(self, path: Path) -> str:
        return shown_name(path, self._session.root)
