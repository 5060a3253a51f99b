"""Reads data files as people save them, and gives the steps the table that Savant's dataset would have."""

from __future__ import annotations

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from savflow.core.columns import Column
from savflow.core.diagnostics import Report, did_you_mean, failure
from savflow.engine.row_counts import RowCounts
from savflow.steps.source import Source
from savflow.steps.support.dataset import DataFile, file_type, is_pattern

if TYPE_CHECKING:
    from savflow.engine.database import Database


class Loaded(NamedTuple):
    columns: Sequence[Column]
    rows: list[RowCounts]  # of each file
    dropped_columns: list[str]


def files_at(root: Path, typed: str) -> list[Path]:
    """The file that a path names, or the files that a pattern does."""
    path = root / typed.replace("\\", "/")
    if path.is_file():
        return [path]
    if is_pattern(typed):
        names = glob.glob(_any_case(typed.replace("\\", "/")), root_dir=root, recursive=True)
        # Excel keeps `~$name.xlsx` beside a workbook that is open.
        found = [root / name for name in sorted(names) if not Path(name).name.startswith("~$")]
        if files := [file for file in found if file.is_file()]:
            return files
        raise failure("missing-data", f"no file matches `{typed}`", "put the files there, or change the path")
    if path.is_dir():
        help = f"name a file, or several with a pattern such as `{typed.rstrip('/')}/*.csv`"
        raise failure("missing-data", f"`{typed}` is a folder", help)
    beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    help = did_you_mean(path.name, beside) or "put the file there, or change the path"
    raise failure("missing-data", f"there is no file `{typed}`", help)


def _any_case(pattern: str) -> str:
    """From the name with the first wildcard on, a pattern ignores case, as it does on Windows."""
    # Brackets are common in folder names, so only `*` and `?` are wildcards.
    pattern = pattern.replace("[", "[[]")
    start = pattern.rfind("/", 0, pattern.replace("?", "*").index("*")) + 1
    cases = (
        f"[{letter}{other}]" if (other := letter.swapcase()) != letter and len(other) == 1 else letter
        for letter in pattern[start:]
    )
    return pattern[:start] + "".join(cases)


def has_rows(step: Source, database: Database, path: Path) -> bool:
    from savflow.engine.database import read_parquet
    from savflow.engine.reading.reports.lines import open_lines

    if step.documents or file_type(path.name) == "parquet":
        return step.documents or bool(database.fetch(f"SELECT 1 FROM {read_parquet(path)} LIMIT 1"))
    rows = (cells for lines in open_lines(path, step, database) for _, cells in lines.grid.records())
    return any(str(cell).strip() for cells in rows for cell in cells)


def load_source(
    step: Source, files: Sequence[Path], database: Database, to: Path, report: Report, infer: bool = True
) -> Loaded:
    """Writes the dataset's rows, in the files' order, as Parquet with the columns `c0`, `c1` and so on.

    Fails at a value that does not fit its column, and warns where Savant would read the file otherwise.
    Without `infer`, undeclared columns stay text.
    """
    from savflow.engine.reading.loading import Loader

    loader = Loader(step, database, infer)
    columns = loader.load(files, to, report)
    return Loaded(columns, [loader.rows[file] for file in files], list(dict.fromkeys(loader.dropped)))


def load_file(path: Path, database: Database, to: Path, infer: bool) -> Sequence[Column]:
    """As `load_source`, for a file with no declaration."""
    step = Source(path.name, file=DataFile(str(path), skip_rows=0))
    report = Report()
    columns = load_source(step, files_at(Path(), str(path)), database, to, report, infer).columns
    report.raise_errors()
    return columns
