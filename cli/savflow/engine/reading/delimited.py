"""CSV and its relatives."""

from __future__ import annotations

import csv
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from savflow.core.diagnostics import SavflowError, counted, failure
from savflow.engine.database import Database
from savflow.engine.reading.grid import LONGEST_ROW, Grid, Record, csv_relation
from savflow.engine.reading.headers import HEAD, column_names, filled, find_header
from savflow.steps.dataset import Declared
from savflow.steps.source import Source

_DELIMITERS = (",", ";", "\t", "|")
_LIKELY_ENCODINGS = (
    "cp1252",
    "cp1250",
    "cp1251",
    "cp932",
    "gb18030",
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
)
_BLOCK = 1 << 20


class Delimited(Grid):
    delimiter: str

    def __init__(self, path: Path, source: Source, database: Database) -> None:
        super().__init__(path, database)
        csv.field_size_limit(LONGEST_ROW)
        self.encoding = source.file.encoding
        # A file that was saved again as UTF-8 would decode without complaint, and with every accent wrong.
        if self.encoding != "utf-8" and is_utf8(path):
            self.encoding = "utf-8"
        self.has_header = source.file.header
        self.skipped = source.file.skip_rows or 0
        self.delimiter, self.head, self.header_index = self._best_reading(source)
        if self.header_index >= len(self.head) or not any(map(filled, self.head)):
            raise self.unreadable("it has no header row", "check that the export is whole, and `skip_rows`")
        cells = self.head[self.header_index]
        self.names = column_names(
            cells if self.has_header else [""] * max(map(len, self.head[self.header_index :]))
        )

    def _best_reading(self, source: Source) -> tuple[str, list[list[str]], int]:
        """By the delimiter that shows the most declared columns, or else the most regular table."""
        stated = source.file.delimiter
        readings = []
        for delimiter in (
            [stated] if stated and not source.columns else dict.fromkeys((stated or ",", *_DELIMITERS))
        ):
            with self._text() as file:
                head = list(
                    islice(csv.reader(_without_nul(file, self), delimiter=delimiter), self.skipped + HEAD)
                )
            index, found = find_header(head, source)
            width = len(head[index]) if index < len(head) else 0
            rows = [row for row in head[index:] if row]
            regular = (
                sum(len(row) == width for row in rows)
                if width > 1 or all(len(row) == 1 for row in rows)
                else 0
            )
            split = width > 1 and regular > 0
            readings.append(((found, split, regular, width), (delimiter, head, index)))
            if width > 1 and found and found == len(source.columns):
                break
        return max(readings, key=lambda reading: reading[0])[1]

    def relation(self, declared: Mapping[int, Declared]) -> str:
        path, header = self.path, self.has_header
        if self.header_index or self.encoding != "utf-8":
            path, header = self.database.scratch(".csv"), False
            with self._text() as file, path.open("w", encoding="utf-8", newline="") as copy:
                for _ in islice(
                    csv.reader(file, delimiter=self.delimiter), self.header_index + self.has_header
                ):
                    pass
                shutil.copyfileobj(file, copy, _BLOCK)
        return csv_relation(path, len(self.names), self.delimiter, header)

    def slower_relation(self, error: Exception) -> str:
        """Python's reader takes short rows and mixed line endings, and can say which row is broken."""
        return self.rewritten(cells for _, cells in self.records())

    def records(self) -> Iterator[Record]:
        width, number = len(self.names), self.header_index + self.has_header
        with self._text() as file:
            for _ in islice(csv.reader(file, delimiter=self.delimiter), number):
                pass
            try:
                for cells in csv.reader(file, delimiter=self.delimiter, strict=True):
                    number += 1
                    if len(cells) > width and filled(cells[width:]):
                        problem = (
                            f"row {number:,} has {counted(len(cells), 'cell')}, but the header has {width}"
                        )
                        raise self.unreadable(
                            problem, f"put a value that holds `{self.delimiter}` in double quotes"
                        )
                    yield number, cells
            except csv.Error:
                help = 'close the quote; inside a quoted value, write `"` as `""`'
                raise self.unreadable(
                    f"row {number + 1:,} has a quote that does not end its cell", help
                ) from None

    def is_ascii(self) -> bool:
        return all(block.isascii() for block in _blocks(self.path))

    def holds(self, sought: bytes) -> bool:
        return any(sought[:1] in block and sought in block for block in _blocks(self.path))

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        with open_text(self.path, self.encoding) as file:
            try:
                yield file
            except csv.Error:
                raise self.unreadable(
                    "a quote is never closed", "close it, or export the file again"
                ) from None


def _without_nul(file: TextIO, grid: Delimited) -> Iterator[str]:
    for line in file:
        if "\0" in line:
            raise wrong_encoding(grid.path, grid.encoding)
        yield line


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    with path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="") as file:
        try:
            yield file
        except UnicodeError:
            raise wrong_encoding(path, encoding) from None


def is_utf8(path: Path) -> bool:
    return _first_foreign_block(path) is None


def likely_encoding(path: Path) -> str | None:
    """A guess, for a draft or a message to show; None for a file that is not text."""
    from charset_normalizer import from_bytes

    block = _first_foreign_block(path)
    if block is None:
        return "utf-8"
    matches = from_bytes(block, cp_isolation=list(_LIKELY_ENCODINGS))
    best = matches.best()
    if best is None:
        return None
    # Where it cannot tell two encodings apart, the commoner is the better bet.
    tied = {name for match in matches if match.chaos <= best.chaos for name in match.could_be_from_charset}
    name = next((name for name in _LIKELY_ENCODINGS if name in tied), best.encoding)
    return name.replace("cp125", "windows-125").replace("_", "-")


def wrong_encoding(path: Path, encoding: str) -> SavflowError:
    likely = likely_encoding(path)
    if likely in (None, encoding):
        help = "if it is a workbook, end its name in `.xlsx`; otherwise save it again as CSV in UTF-8"
    else:
        help = f"it looks like {likely}: set `encoding: {likely}` in the source, or save the file as UTF-8"
    return failure("data-encoding", f"`{path.name}` is not text in the encoding {encoding}", help)


def _first_foreign_block(path: Path) -> bytes | None:
    return next((block for block in _blocks(path) if not _is_utf8_text(block)), None)


def _is_utf8_text(block: bytes) -> bool:
    try:
        return "\0" not in block.decode()
    except UnicodeDecodeError:
        return False


def _blocks(path: Path) -> Iterator[bytes]:
    """The file in pieces that end where a line does."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            yield block + file.readline()
