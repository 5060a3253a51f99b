"""Writes destinations as CSV files and workbooks: atomically, repeatably, and inside the output folder."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from savflow.core.columns import name_key
from savflow.steps.destination import PLAIN_CSV, Destination, Layout, Naming
from savflow.steps.source import Source

if TYPE_CHECKING:
    from savflow.engine.database import Database
    from savflow.steps.query import Table


def output_name(step: Destination) -> str:
    """The same for destinations that share a workbook, which are written together or not at all."""
    return name_key(step.local_path)


def write_outputs(items: Sequence[tuple[Destination, Table]], database: Database, folder: Path) -> list[Path]:
    """Writes every file in full before it replaces any. A table's `name` must be one that DuckDB can read."""
    from savflow.engine.writing.files import write_files

    return write_files(items, database, folder)


def needs_upload_copy(step: Source, warning_codes: Collection[str] = ()) -> bool:
    """`warning_codes` are those that reading the source gave."""
    return bool(step.upload().clean_copy) or "upload-differs" in warning_codes


def upload_copy(step: Source, name: str, table: Table, database: Database, folder: Path) -> Path:
    """A file from which Savant gets the source's table, under the settings of `Source.upload`."""
    upload = step.upload()
    sheet = upload.sheet.replace("*", "_").replace("?", "_") if upload.sheet else ""
    layout = Layout(
        step.connector == "excel",
        Naming(sheet),
        start_cell=f"A{upload.skip_rows + 1}",
        delimiter=upload.delimiter or ",",
        charset=upload.charset or "UTF_8",
    )
    return upload_dataset(name, table, database, folder, layout)


def upload_dataset(
    name: str, table: Table, database: Database, folder: Path, layout: Layout = PLAIN_CSV
) -> Path:
    """A table as a file for Savant to read, by default under its default settings."""
    from savflow.engine.writing.files import write_files

    step = Destination(name, Naming(name), layout=layout)
    [path] = write_files([(step, table)], database, folder, for_savant=True)
    return path
