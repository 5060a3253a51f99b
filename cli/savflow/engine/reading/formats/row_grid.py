"""A grid whose file is read row by row in Python."""

from collections.abc import Iterator
from itertools import islice

from savflow.engine.reading.grid import Grid, Record, cell_text
from savflow.engine.reading.headers import HEAD, filled, find_header
from savflow.steps.source import Source
from savflow.steps.support.naming import column_names


class RowGrid(Grid):
    """A subclass gives `all_rows`, and calls `find_table` once it can."""

    def all_rows(self) -> Iterator[Record]:
        """From the file's first row, with none left out among those where the header may be."""
        raise NotImplementedError

    def find_table(self, source: Source) -> None:
        self._has_header = source.file.header
        first_rows = islice(self.all_rows(), (source.file.skip_rows or 0) + HEAD)
        self.head = [[cell_text(cell) for cell in cells] for _, cells in first_rows]
        self.header_index, _ = find_header(self.head, source)
        if self.header_index >= len(self.head) or not any(map(filled, self.head)):
            raise self.unreadable(
                "it has no header row", f"check `{'sheet' if self.sheet else 'path'}` and `skip_rows`"
            )
        cells = self.head[self.header_index]
        self.names = column_names(cells if self._has_header else [""] * len(cells))

    def records(self) -> Iterator[Record]:
        return islice(self.all_rows(), self.header_index + self._has_header, None)
