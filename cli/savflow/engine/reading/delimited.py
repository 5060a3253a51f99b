"""CSV and its relatives."""

import csv
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from savflow.core.diagnostics import SavflowError, counted
from savflow.core.escaping import unescaped
from savflow.engine.database import Database
from savflow.engine.reading.grid import LONGEST_ROW, Grid, Record, csv_relation
from savflow.engine.reading.headers import HEAD, filled, find_header, is_worded
from savflow.engine.reading.text import BLOCK, blocks, encoding_of, open_text
from savflow.state.escaped_files import was_escaped
from savflow.steps.source import Source
from savflow.steps.support.dataset import SourceColumn
from savflow.steps.support.naming import column_names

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

    def score(self) -> tuple[int, bool, int, int]:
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
        self.escape: str | None = None
        self.has_escaped_formulas = was_escaped(database.project, path)
        best = max(self._readings(source), key=_Reading.score)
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
                    rows = map(self._true_values, csv.reader(file, delimiter=delimiter))
                    head = list(islice(rows, (source.file.skip_rows or 0) + HEAD))
                except csv.Error:
                    raise self.unreadable("a quote is never closed", _QUOTING) from None
            reading = _Reading(delimiter, head, *find_header(head, source))
            yield reading
            if len(reading.header) > 1 and reading.found == len(source.columns) > 0:
                return

    def relation(self, declared: Mapping[int, SourceColumn]) -> str:
        if self.spaced or self.has_escaped_formulas:
            return self._through_python()
        path, header = self.path, bool(self._above)
        if self.header_index or self.encoding != "utf-8":
            path, header = self.database.scratch(".csv"), False
            with self._below_header() as file, path.open("w", encoding="utf-8", newline="") as copy:
                shutil.copyfileobj(file, copy, BLOCK)
        return csv_relation(path, len(self.names), self.delimiter, header, escape=self.escape or '"')

    def slower_relation(self) -> str:
        """Python's reader takes short rows and mixed line endings, and can say which row is broken."""
        try:
            return self._through_python()
        except SavflowError:
            if not self.has_backslash_quote():
                raise
        self.escape = "\\"  # as Savant itself writes a quote
        return self.relation({})

    def _through_python(self) -> str:
        """An empty line is no row at all, as for DuckDB."""
        return self.rewritten(cells for _, cells in self.records() if cells)

    def has_backslash_quote(self) -> bool:
        return any(b"\\" in block and b'\\"' in block for block in blocks(self.path))

    def records(self) -> Iterator[Record]:
        width, number = len(self.names), self._above
        # Some programs end every row with a delimiter. In one row alone, it means that cells have shifted.
        lengths = sorted(len(row) for row in self.head[number:] if filled(row) > 1 and len(row) >= width)
        longest = lengths[(len(lengths) - 1) // 2] if lengths else width
        with self._below_header() as file:
            reader = csv.reader(
                file,
                delimiter=self.delimiter,
                escapechar=self.escape,
                skipinitialspace=self.spaced,
                strict=True,
            )
            try:
                for cells in reader:
                    number += 1
                    if len(cells) > width and (
                        filled(cells[width:]) or (len(cells) > longest and filled(cells) > 1)
                    ):
                        problem = (
                            f"row {number} has {counted(len(cells), 'cell')}, but the header has {width}"
                        )
                        help = (
                            f"put a value that contains `{self.delimiter}` in double quotes, "
                            "or if the table starts lower down, set `skip_rows`"
                        )
                        raise self.unreadable(problem, help)
                    yield number, self._true_values(cells)
            except csv.Error:
                problem = f"row {number + 1} has a quote that does not end its cell"
                raise self.unreadable(problem, _QUOTING) from None

    def _true_values(self, cells: list[str]) -> list[str]:
        return list(map(unescaped, cells)) if self.has_escaped_formulas else cells

    @contextmanager
    def _below_header(self) -> Iterator[TextIO]:
        with open_text(self.path, self.encoding) as file:
            for _ in islice(csv.reader(file, delimiter=self.delimiter), self._above):
                pass
            yield file
