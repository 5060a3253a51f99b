"""CSV and its relatives."""

from __future__ import annotations

import csv
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from savflow.core.diagnostics import counted
from savflow.engine.database import Database
from savflow.engine.reading.grid import LONGEST_ROW, Grid, Record, csv_relation
from savflow.engine.reading.headers import HEAD, column_names, filled, find_header, is_worded
from savflow.engine.reading.text import BLOCK, encoding_of, open_text
from savflow.steps.dataset import Declared
from savflow.steps.source import Source

_DELIMITERS = (",", ";", "\t", "|")
_QUOTING = 'close the quote; inside a quoted value, write `"` as `""`'


class _Reading(NamedTuple):
    """The first rows under one delimiter."""

    delimiter: str
    head: list[list[str]]
    header_index: int
    found: int  # declared columns in that header

    @property
    def header(self) -> list[str]:
        return self.head[self.header_index] if self.header_index < len(self.head) else []

    def merit(self) -> tuple[int, bool, int, int]:
        """The declared columns decide, and otherwise how regular the table is."""
        index, width = self.header_index, len(self.header)
        regular = sum(len(row) == width for row in self.head[index:])
        # `Amount` over `1,5` is one column, and not a title over two.
        one_column = index == 1 and width > 0 and len(self.head[0]) == 1 and not is_worded(self.header)
        return (self.found, False, 0, 0) if one_column else (self.found, width > 1, regular, width)


class Delimited(Grid):
    def __init__(self, path: Path, source: Source, database: Database) -> None:
        super().__init__(path, database)
        csv.field_size_limit(LONGEST_ROW)
        self.encoding = encoding_of(path, source.file.encoding)
        best = max(self._readings(source), key=_Reading.merit)
        self.delimiter, self.head, self.header_index, _ = best
        if not any(map(filled, self.head[self.header_index :])):
            raise self.unreadable("it has no header row", "check that the export is whole, and `skip_rows`")
        self._above = self.header_index + source.file.header
        if source.file.header:
            self.names = column_names(best.header)
        else:
            self.names = column_names([""] * max(map(len, self.head[self.header_index :])))
        # As in `a, b, c`, where the spaces belong to the delimiter.
        self.spaced = len(best.header) > 1 and all(cell.startswith(" ") for cell in best.header[1:])

    def _readings(self, source: Source) -> Iterator[_Reading]:
        stated = source.file.delimiter
        others = () if stated and not source.columns else _DELIMITERS
        for delimiter in dict.fromkeys((stated or ",", *others)):
            with open_text(self.path, self.encoding) as file:
                try:
                    head = list(
                        islice(csv.reader(file, delimiter=delimiter), (source.file.skip_rows or 0) + HEAD)
                    )
                except csv.Error:
                    raise self.unreadable("a quote is never closed", _QUOTING) from None
            reading = _Reading(delimiter, head, *find_header(head, source))
            yield reading
            if len(reading.header) > 1 and reading.found == len(source.columns) > 0:
                return

    def relation(self, declared: Mapping[int, Declared]) -> str:
        if self.spaced:
            return self.rewritten(cells for _, cells in self.records())
        if not self.header_index and self.encoding == "utf-8":
            return csv_relation(self.path, len(self.names), self.delimiter, header=bool(self._above))
        scratch = self.database.scratch(".csv")
        with self._below_header() as file, scratch.open("w", encoding="utf-8", newline="") as copy:
            shutil.copyfileobj(file, copy, BLOCK)
        return csv_relation(scratch, len(self.names), self.delimiter)

    def slower_relation(self, error: Exception) -> str:
        """Python's reader takes short rows and mixed line endings, and can say which row is broken."""
        return self.rewritten(cells for _, cells in self.records())

    def records(self) -> Iterator[Record]:
        width, number = len(self.names), self._above
        with self._below_header() as file:
            try:
                for cells in csv.reader(
                    file, delimiter=self.delimiter, skipinitialspace=self.spaced, strict=True
                ):
                    number += 1
                    if len(cells) > width and filled(cells[width:]):
                        problem = (
                            f"row {number} has {counted(len(cells), 'cell')}, but the header has {width}"
                        )
                        raise self.unreadable(
                            problem, f"put a value that holds `{self.delimiter}` in double quotes"
                        )
                    yield number, cells
            except csv.Error:
                problem = f"row {number + 1} has a quote that does not end its cell"
                raise self.unreadable(problem, _QUOTING) from None

    @contextmanager
    def _below_header(self) -> Iterator[TextIO]:
        with open_text(self.path, self.encoding) as file:
            for _ in islice(csv.reader(file, delimiter=self.delimiter), self._above):
                pass
            yield file
