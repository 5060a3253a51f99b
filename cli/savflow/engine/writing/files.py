"""Stages every output file, then puts them all in place."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from savflow.core.diagnostics import failure, listed
from savflow.core.files import replacing
from savflow.engine.database import Database
from savflow.engine.writing.delimited import write_csv
from savflow.engine.writing.pieces import Piece, pieces_of
from savflow.steps.destination import Destination
from savflow.steps.query import Table


def write_files(
    items: Sequence[tuple[Destination, Table]], database: Database, folder: Path, for_savant: bool = False
) -> list[Path]:
    """With `for_savant` the files are for upload: numbers keep every digit, and CSV has Savant's escapes."""
    by_file: dict[str, dict[str, Piece]] = {}
    for step, table in items:
        for piece in pieces_of(step, table, database):
            tab = f"/{step.name}" if piece.stands_in else _folded(piece.tab)
            first = by_file.setdefault(_folded(str(piece.path)), {}).setdefault(tab, piece)
            if first is not piece:
                raise _collision(first, piece)
    appended = {_folded(step.local_path) for step, _ in items if step.layout.append}
    paths = []
    with ExitStack() as staged:
        for tabs in by_file.values():
            pieces = list(tabs.values())
            path = folder / pieces[0].path
            _check_place(path, folder)
            scratch = staged.enter_context(replacing(path))
            if pieces[0].step.layout.excel:
                from savflow.engine.writing.workbooks import write_workbook

                grows = any(_folded(piece.step.local_path) in appended for piece in pieces)
                write_workbook(pieces, database, path if grows else None, scratch)
            else:
                write_csv(pieces[0], database, path, scratch, for_savant)
            paths.append(path)
    return paths


def _check_place(path: Path, folder: Path) -> None:
    """Finds now what would otherwise stop the files being replaced halfway through."""
    if not path.parent.resolve().is_relative_to(folder.resolve()):
        raise failure("output-name", f"`{path.parent}` is a link out of the output folder", "remove the link")
    if path.exists():
        try:
            path.open("r+b").close()
        except OSError as error:
            help = "if it is open in Excel, close it and run again"
            raise failure("file-system", f"cannot replace `{path}`: {error.strerror}", help) from None


def _folded(name: str) -> str:
    """Windows, macOS and Excel take names that differ only in case for one."""
    return unicodedata.normalize("NFC", name).casefold()


def _collision(first: Piece, second: Piece) -> Exception:
    if first.step is second.step:
        values = listed(value for piece in (first, second) for value in piece.values)
        help = "clean the column first, so that its values differ by more than case, length or punctuation"
        return second.refusal("output-clash", f"the values {values} give the same name", help)
    problem = f"both `{first.step.name}` and `{second.step.name}` write it"
    return second.refusal("output-clash", problem, "give one of them another `file` or `tab`")
