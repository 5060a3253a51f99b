"""Lists the rows of its files that a source leaves out. It reads no value, so it works when a run stops."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from savflow.core.columns import INTEGER, STRING, Column
from savflow.engine.database import Database
from savflow.engine.reading.grid import cell_text
from savflow.engine.reading.reports.lines import open_lines
from savflow.steps.source import Source

COLUMNS = (
    Column("File", STRING),
    Column("Row", INTEGER),
    Column("Reason", STRING),
    Column("Cells", STRING),
)


def left_out_rows(
    source: Source, files: Mapping[str, Path], database: Database
) -> Iterator[tuple[str, int, str, str]]:
    """`files` are by the name to show."""
    for name, path in () if source.documents else files.items():
        for lines in open_lines(path, source, database):
            place = f"{name}, sheet {lines.sheet}" if lines.sheet else name
            for number, reason, cells in lines.left_out():
                texts = (cell_text(cell).strip() for cell in cells)
                yield place, number, reason, " | ".join(filter(None, texts))
