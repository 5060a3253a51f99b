"""Groups destinations' rows by the file that they go to, and writes each file."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from savflow.core.diagnostics import listed
from savflow.engine.database import Database
from savflow.engine.writing.delimited import write_csv
from savflow.engine.writing.pieces import Piece, pieces_of
from savflow.steps.destination import Destination
from savflow.steps.support.query import SqlTable


def pieces_by_file(items: Sequence[tuple[Destination, SqlTable]], database: Database) -> list[list[Piece]]:
    """A table's `name` must be one that DuckDB can read."""
    by_file: dict[str, dict[str, Piece]] = {}
    for step, table in items:
        for piece in pieces_of(step, table, database):
            tab = f"/{step.name}" if piece.stands_in else folded(piece.tab)
            first = by_file.setdefault(folded(str(piece.path)), {}).setdefault(tab, piece)
            if first is not piece:
                raise _collision(first, piece)
    return [list(tabs.values()) for tabs in by_file.values()]


def write_file(
    pieces: Sequence[Piece], database: Database, earlier: Path | None, scratch: Path, for_savant: bool = False
) -> int:
    """Writes to `scratch`, and counts the cells that it escaped. `earlier` is the file that is appended to.

    With `for_savant` the file is for upload: numbers keep every digit, and CSV has Savant's escapes.
    """
    if not pieces[0].step.layout.excel:
        return write_csv(pieces[0], database, earlier, scratch, for_savant)
    from savflow.engine.writing.workbooks import write_workbook

    write_workbook(pieces, database, earlier, scratch)
    return 0


def folded(name: str) -> str:
    """Windows, macOS and Excel take names that differ only in case for one."""
    return unicodedata.normalize("NFC", name).casefold()


def _collision(first: Piece, second: Piece) -> Exception:
    if first.step is second.step:
        values = listed(value for piece in (first, second) for value in piece.values)
        help = "clean the column first, so that its values differ by more than case, length or punctuation"
        return second.refusal("output-clash", f"the values {values} give the same name", help)
    problem = f"both `{first.step.name}` and `{second.step.name}` write it"
    return second.refusal("output-clash", problem, "give one of them another `file` or `tab`")
