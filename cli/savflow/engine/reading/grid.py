"""One table of one file, whatever its format, as text that SQL can read."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from savflow.core.columns import NUMERIC, STRING, TEMPORAL, DataType
from savflow.core.decimals import EXACT
from savflow.core.diagnostics import Finding, SavflowError, failure
from savflow.core.dialect import duckdb_text
from savflow.engine.database import Database, path_literal
from savflow.engine.reading.formats.packages import Area
from savflow.steps.support.dataset import EXCEL_SERIAL, SourceColumn

EXCEL_EPOCH = datetime(1899, 12, 30)
LONGEST_ROW = 8_000_000  # bytes; DuckDB's buffers grow with it
_NO_CELL = "\uffff"  # Unicode keeps it out of text
_TWO_DIGIT_YEARS = range(1969, 2069)  # those that `%y` reads
_EXCEL_DIGITS, _LONGEST_ID = 1e15, 1e30

Record = tuple[int, Sequence[Any]]  # a row's number, as its own program shows it, and its cells


class FixedPoint:
    """Among `Grid.native`, stands for the cells of a column that the file itself declares as a decimal."""


class ShownCode(str):
    """A number as its cell's format shows it, such as `00042`."""


class Grid:
    """A subclass finds the header and gives the records under it."""

    laid_out = True  # people lay out such files, so blank rows in them are not data

    def __init__(self, path: Path, database: Database) -> None:
        self.path = path
        self.database = database
        self.sheet: str | None = None
        self.names: list[str] = []
        self.head: list[list[str]] = []  # the first rows, if the header is one of them
        self.header_index = 0
        self.types: dict[int, DataType] = {}  # of the columns that `relation` does not give as text
        self.native: dict[int, set[type]] = {}  # what each column's cells were, if the format has types

    @property
    def label(self) -> str:
        return f"`{self.path.name}`" + (f", sheet `{self.sheet}`" if self.sheet else "")

    def records(self) -> Iterator[Record]:
        """In a sheet, one blank record may stand for a long run of blank rows, so the numbers may jump."""
        raise NotImplementedError

    def relation(self, declared: Mapping[int, SourceColumn]) -> str:
        """What to select from, with the columns `t0`, `t1` and so on.

        A cell that the file stores as a number or a date is written as its column is declared to be.
        """
        columns = [declared.get(index) for index in range(len(self.names))]
        self.native = {index: set() for index in range(len(self.names))}
        kinds = list(self.native.values())

        def as_text(cells: Sequence[Any]) -> list[str]:
            texts = []
            for cell, column, seen in zip(cells, columns, kinds, strict=False):
                if cell != "":
                    seen.add(type(cell))
                texts.append(cell if type(cell) is str else cell_text(cell, column))
            return texts

        return self.rewritten(as_text(cells) for _, cells in self.records())

    def slower_relation(self) -> str | None:
        """Another way to read the file, if there is one, after DuckDB refused `relation`."""
        return None

    def cautions(self, positions: Collection[int]) -> list[tuple[str, str]]:
        """The message and help for each reason to doubt the values in these columns."""
        return []

    def findings(self) -> Iterator[Finding]:
        """What is doubtful about the file, once its rows were read. An error is an allowable stop."""
        return iter(())

    def unlike_savant(self, positions: Collection[int]) -> Iterator[str]:
        """Why Savant would read these columns otherwise, whatever the source's settings."""
        return iter(())

    def merged_ranges(self) -> list[Area]:
        """By the row numbers of `records`, and the positions of its cells. The first cell has the value."""
        return []

    def hidden_rows(self) -> set[int]:
        """By the row numbers of `records`. A row that a filter hides is among them."""
        return set()

    def counts_from_1904(self) -> bool:
        """Older Mac workbooks number their days from 1904."""
        return False

    def row_of(self, position: int, value: str, declared: SourceColumn) -> int | None:
        """The number of the first row that has this value in one column."""
        for number, cells in self.records():
            if position < len(cells) and cell_text(cells[position], declared) == value:
                return number
        return None

    def place_of(self, position: int, value: str, declared: SourceColumn) -> str:
        """Where a value first appears in one column, for a message."""
        row = self.row_of(position, value, declared)
        return self.label + (f", row {row}" if row else "") + f", column `{self.names[position]}`"

    def rewritten(self, rows: Iterable[Sequence[str]]) -> str:
        """The rows as a regular CSV file, which DuckDB reads far faster than it takes values from Python."""
        scratch, width = self.database.scratch(".csv"), len(self.names)
        with scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
            csv.writer(file).writerows([*row[:width], *[""] * (width - len(row))] for row in rows)
        return csv_relation(scratch, width, ",", line_end="\\r\\n")

    def unreadable(self, problem: str, help: str) -> SavflowError:
        return failure("unreadable-data", f"{self.label}: {problem}", help)


def csv_relation(
    path: Path, width: int, delimiter: str, header: bool = False, line_end: str = "", escape: str = '"'
) -> str:
    """Unless told, DuckDB takes the first line break for the line end, even one inside quotes.

    It also ignores extra cells if they are null, and so would take `1,234.50,` for two amounts.
    So `nullstr` is a character that no cell contains.
    """
    cells = ", ".join(f"nullif(t{index}, '') AS t{index}" for index in range(width))
    columns = ", ".join(f"'t{index}': 'VARCHAR'" for index in range(width))
    return (
        f"(SELECT {cells} FROM read_csv({path_literal(path)}, auto_detect = false, header = {header},"
        f" columns = {{{columns}}}, nullstr = '{_NO_CELL}',"
        f" delim = {duckdb_text(delimiter)}, quote = '\"', escape = '{escape}', compression = 'none',"
        f" hive_partitioning = false, max_line_size = {LONGEST_ROW}, buffer_size = {2 * LONGEST_ROW}"
        + (f", new_line = '{line_end}'))" if line_end else "))")
    )


def cell_text(cell: Any, column: SourceColumn | None = None) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, int | float | Decimal):
        return _number_text(cell, column)
    if isinstance(cell, date):
        return _date_text(cell, column)
    if isinstance(cell, time):
        cell = datetime.combine(EXCEL_EPOCH, cell) - EXCEL_EPOCH
    if isinstance(cell, timedelta):
        if column and column.type in NUMERIC:
            return _number_text(cell / timedelta(days=1), column)
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' if cell < timedelta() else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(getattr(cell, "value", cell))  # a workbook's error, such as #N/A, has a value


def _number_text(number: float | Decimal, column: SourceColumn | None) -> str:
    if isinstance(number, float) and column and column.type.scale is not None:
        shown = f"{Decimal(f'{number:.15g}'):f}"  # as Excel shows it: 0.1 + 0.2 is 0.3
    elif isinstance(number, float) and number.is_integer() and _EXCEL_DIGITS <= abs(number) < _LONGEST_ID:
        shown = f"{Decimal(repr(number)):f}".removesuffix(".0")  # an id, which an exponent would cut short
    elif isinstance(number, float):
        # As text it has the 15 digits that Excel shows; as a number, all that Excel stores.
        shown = f"{number:.15g}" if column and column.type == STRING else repr(number).removesuffix(".0")
    else:
        shown = str(number)
    if column and column.type in NUMERIC and column.parsing.marks_numbers:
        percent = column.parsing.percent
        shown = f"{Decimal(shown).scaleb(2 * percent, EXACT):f}".replace(".", column.parsing.decimal)
        shown += "%" * percent
    return shown


def _date_text(day: date, column: SourceColumn | None) -> str:
    written = column.parsing.format if column and column.type in TEMPORAL else None
    if written is None or written == EXCEL_SERIAL:
        return str(day)
    written = re.sub("%[-#]?(.)", r"%\1", written)  # each system has its own flag for no padding
    if "%y" in written and day.year not in _TWO_DIGIT_YEARS:
        return str(day)  # which then does not fit, where two digits would move it by a century
    return day.strftime(written)
