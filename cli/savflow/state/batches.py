"""The log of the batches of rows that were appended to a file. It is stored beside that file."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from savflow.state.signing import signature


class LoggedBatch(NamedTuple):
    tab: str  # empty in a CSV file
    rows: str  # a hash of all the destination's rows, in any order
    row_count: int  # of those that went to this file and tab
    parameters: Mapping[str, str]
    before: str | None = None  # the file's SHA-256 before it
    signature: str = ""

    def signed(self) -> LoggedBatch:
        return self._replace(signature=signature("batch", json.dumps(self[:-1]).encode()))

    @property
    def is_trusted(self) -> bool:
        """Whether this user added it. Any other counts only if its rows are found in the file."""
        return self == self.signed()


class BatchLog(NamedTuple):
    batches: tuple[LoggedBatch, ...] = ()
    escaped: int = 0  # cells, in the whole file
    replaced_tabs: Mapping[str, str] = {}  # a hash of each other tab that savflow writes, to notice edits

    def as_of(self, sha256: str) -> BatchLog:
        """Without the later batches, if the file has been put back to an earlier state."""
        states = [batch.before for batch in self.batches]
        return self._replace(batches=self.batches[: states.index(sha256)]) if sha256 in states else self

    def content(self) -> bytes:
        log = {"format": 1, **self._asdict(), "batches": [batch._asdict() for batch in self.batches]}
        return json.dumps(log, indent=2).encode() + b"\n"


def log_path(file: Path) -> Path:
    return file.with_name(f".{file.name}.batches")


def read_log(file: Path) -> BatchLog:
    """Empty if it is missing or damaged. The file's own rows then show which batches it has."""
    with suppress(OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError):
        if log_path(file).is_file():
            log = json.loads(log_path(file).read_bytes())
            batches = tuple(_validated(LoggedBatch(**entry)) for entry in log["batches"])
            return BatchLog(batches, int(log["escaped"]), dict(log["replaced_tabs"]))
    return BatchLog()


def _validated(batch: LoggedBatch) -> LoggedBatch:
    return batch._replace(row_count=int(batch.row_count), parameters=dict(batch.parameters))
