"""Chooses the sheet or the table that a draft reads, and says what else the workbook has."""

from collections.abc import Iterator
from pathlib import Path

from savflow.core.columns import name_key
from savflow.core.diagnostics import counted, listed
from savflow.engine.reading.drafting.guessing import Note
from savflow.engine.reading.formats.packages import NamedRange, WorkbookParts
from savflow.engine.reading.formats.sheets import SheetCells
from savflow.engine.reading.formats.workbooks import SheetGrid, first_table, sheets_named, visible_sheets
from savflow.steps.support.dataset import DataFile, is_pattern


def choose_sheet(path: Path, file: DataFile, is_new: bool) -> tuple[DataFile, list[Note]]:
    """`file.sheet` may be the name of a table. Only a new source is given a `range` unasked."""
    if file.range:
        return file, []
    sheets, ranges, notes = visible_sheets(path), list(WorkbookParts(path).named_ranges()), []
    wanted = name_key(file.sheet or "")
    if wanted in (name_key(each.name) for each in ranges) and wanted not in map(name_key, sheets):
        return file._replace(sheet=None, range=file.sheet), []
    if file.sheet is None:
        file = file._replace(sheet=first_table(path, sheets_named(path, "*")))
        if len(sheets) > 1:
            advice = f"The workbook has {len(sheets)} sheets; `--sheet` chooses another."
            notes.append(Note(advice, f"They are {listed(sheets, 30)}."))
    if is_new and not is_pattern(file.sheet or ""):
        own = [each for each in ranges if name_key(each.sheet) == name_key(file.sheet or "")]
        tables = sorted((each for each in own if each.is_table), key=lambda each: each.area[::2])
        names = f"It has {listed((each.name for each in own), 30)}."
        if tables and (len(tables) > 1 or _has_cells_beside(path, tables[0])):
            file = file._replace(range=tables[0].name)
            advice = (
                "The sheet has more than its table, so `range` reads only that. `--sheet` can name another."
            )
            notes.append(Note(advice, names))
        elif own:
            notes.append(
                Note("The whole sheet is read. For one table or named range, give `--sheet` its name.", names)
            )
    return file, notes


def same_headers(grid: SheetGrid, file: DataFile) -> Iterator[Note]:
    others = [] if file.range or is_pattern(file.sheet or "") else visible_sheets(grid.path)
    if same := [name for name in others if name != grid.sheet and grid.has_same_header(name)]:
        sheets = counted(len(same), "other sheet has", "other sheets have")
        advice = f'{sheets} the same header, but only this one is read. To read them all, set `sheet: "*"`.'
        yield Note(advice, f"See {listed(same, 30)}.")


def _has_cells_beside(path: Path, table: NamedRange) -> bool:
    """Past an empty column. A column that touches the table may belong to it."""
    area = table.area
    filled = SheetCells(path, table.sheet).filled_columns(area.first_row)
    outside = filled.difference(range(area.first_column, area.last_column + 1))
    return bool(outside) and outside.isdisjoint((area.first_column - 1, area.last_column + 1))
