"""Sheets of Excel and OpenDocument workbooks."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from savflow.core.columns import name_key
from savflow.core.diagnostics import did_you_mean, failure, listed
from savflow.engine.database import Database
from savflow.engine.reading.grid import Grid, Record, cell_text
from savflow.engine.reading.headers import HEAD, filled, find_header
from savflow.engine.reading.packages import Area, Package, hidden_rows, merged_areas
from savflow.steps.source import Source
from savflow.steps.support.dataset import cell_position, is_pattern
from savflow.steps.support.naming import column_names


class SheetGrid(Grid):
    def __init__(self, path: Path, name: str, source: Source, database: Database) -> None:
        super().__init__(path, database)
        self.sheet = name
        with open_workbook(path) as workbook:
            self._cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
        self._package = Package(path)
        self._xml = self._package.part(self._package.sheet_parts.get(name, ""))
        self._has_header = source.file.header
        first_rows = islice(self._rows(), (source.file.skip_rows or 0) + HEAD)
        self.head = [[cell_text(cell) for cell in cells] for _, cells in first_rows]
        self.header_index, _ = find_header(self.head, source)
        if self.header_index >= len(self.head) or not any(map(filled, self.head)):
            raise self.unreadable("it has no header row", "check `sheet` and `skip_rows`")
        cells = self.head[self.header_index]
        self.names = column_names(cells if self._has_header else [""] * len(cells))

    def records(self) -> Iterator[Record]:
        return islice(self._rows(), self.header_index + self._has_header, None)

    def cautions(self, positions: Collection[int]) -> list[tuple[str, str]]:
        left = self._cells.start[1] if self._cells.start else 0
        for cell in self._package.uncalculated_cells(self._xml):
            row, column = cell_position(cell)
            if row > self.header_index and column - left in positions:
                message = f"{self.label} has formulas with no saved result, first in {cell}"
                return [(message, "open the workbook in Excel, and save it")]
        return []

    def counts_from_1904(self) -> bool:
        return self._package.counts_from_1904()

    def merged_ranges(self) -> list[Area]:
        areas = list(merged_areas(self._xml))
        if not self._xml:
            with open_workbook(self.path) as workbook, suppress(MergedCellsNotSupported):
                ranges = workbook.get_sheet_by_name(
                    str(self.sheet), load_merged_cells=True
                ).merged_cell_ranges
                areas = [Area(top + 1, bottom + 1, left, right) for (top, left), (bottom, right) in ranges]
        left = self._cells.start[1] if self._cells.start else 0
        return [
            area._replace(first_column=area.first_column - left, last_column=area.last_column - left)
            for area in areas
            if area.first_column >= left
        ]

    def hidden_rows(self) -> set[int]:
        return set(hidden_rows(self._xml))

    def _rows(self) -> Iterator[Record]:
        if self._cells.start is not None:
            yield from enumerate(self._cells.iter_rows(preserve_errors=True), 1)


@contextmanager
def open_workbook(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        # From the open file, its contents decide the format: exports often end in `.xls` whatever they are.
        with (
            path.open("rb") as file,
            CalamineWorkbook.from_filelike(file) as workbook,
        ):
            yield workbook
    except PasswordError:
        raise failure("unreadable-data", f"`{path.name}` has a password", "save a copy without one") from None
    except CalamineError as error:
        help = "open it in Excel and save it again; if it is really CSV, end its name in `.csv`"
        raise failure(
            "unreadable-data", f"`{path.name}` is not a workbook that can be read ({error})", help
        ) from None


def first_table(path: Path, names: list[str]) -> str:
    """The first of these sheets with more than a line or a column of notes."""
    with open_workbook(path) as workbook:
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        best, most = names[0], 0
        for sheet in sheets:
            size = min(sheet.height, 2) * min(sheet.width, 2)
            if size > most:
                best, most = sheet.name, size
            if most == 4:
                break
    return best


def sheets_named(path: Path, wanted: str | None) -> list[str]:
    """The sheet with this name, or the visible ones that a pattern matches; by default the first visible."""
    sheets = _sheets(path)
    visible = [name for name in sheets if sheets[name]]
    if wanted is None:
        found = visible[:1]
    elif is_pattern(wanted):
        found = [name for name in visible if fnmatchcase(name_key(name), name_key(wanted))]
    else:
        found = (
            [wanted]
            if wanted in sheets
            else [name for name in sheets if name_key(name) == name_key(wanted)][:1]
        )
    if not found:
        hint = did_you_mean(wanted or "", sheets) or f"its sheets are {listed(sheets, 30)}"
        missing = f"sheet `{wanted}`" if wanted else "visible sheet"
        raise failure("missing-data", f"`{path.name}` has no {missing}", hint)
    return found


def _sheets(path: Path) -> dict[str, bool]:
    with open_workbook(path) as workbook:
        return {
            sheet.name: sheet.visible == SheetVisibleEnum.Visible
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
