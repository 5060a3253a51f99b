"""Writes a workbook. One that is appended to is edited in place, so the rest of it stays as it was."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from lxml.etree import XMLSyntaxError

from savflow.core.columns import BINARY
from savflow.engine.database import Database
from savflow.engine.writing.pieces import Piece
from savflow.engine.writing.printing import printed
from savflow.engine.writing.xlsx.book import Book, tab_key
from savflow.engine.writing.xlsx.cells import RowWriter
from savflow.engine.writing.xlsx.package import is_on
from savflow.engine.writing.xlsx.placing import Placement, Placer
from savflow.engine.writing.xlsx.ranges import MOST_COLUMNS, WHOLE_TAB, Range
from savflow.engine.writing.xlsx.results import remove_stale_results
from savflow.engine.writing.xlsx.sheet import Sheet

LONGEST_TEXT = 32_767
_WIDEST = 50
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how both an encrypted workbook and an old `.xls` file start


def write_workbook(pieces: Sequence[Piece], database: Database, grown: Path | None, scratch: Path) -> None:
    """Writes to `scratch`. `grown` is the workbook that it replaces, if any of its tabs is appended to."""
    earlier = grown.read_bytes() if grown and grown.exists() else b""
    # The tab that stands for no rows is needed only where the workbook would have none at all.
    wanted = [piece for piece in pieces if not piece.stands_in]
    if not earlier:
        wanted = wanted or [pieces[0]]
        _write(Book.blank([piece.tab for piece in wanted]), wanted, database, scratch, is_new=True)
        return
    file = pieces[0]._replace(tab="")
    if earlier.startswith(_COMPOUND_FILE):
        problem = "it is encrypted, or is an old `.xls` file"
        raise file.refusal("append-workbook", problem, "save it as `.xlsx` with no password")
    try:
        book = Book(earlier)
        _check_unlocked(book, file)
        _write(book, wanted, database, scratch, is_new=False)
    except (LookupError, ValueError, XMLSyntaxError) as error:
        help = "open it in Excel and save it as `.xlsx`, or move it away to start a new one"
        raise file.refusal("append-workbook", "it is damaged, or is not a workbook", help) from error


def _write(book: Book, pieces: Sequence[Piece], database: Database, scratch: Path, is_new: bool) -> None:
    placed: dict[Sheet, tuple[Piece, Placement]] = {}
    written: dict[str, Range] = {}
    for piece in pieces:
        key, layout = tab_key(piece.tab), piece.step.layout
        is_new_tab = is_new or key not in book.tabs
        sheet = _sheet(book, piece)
        rows, widths = _measure(piece, database)
        placement = Placer(book, sheet, piece).place(rows)
        if is_new_tab and layout.header:
            sheet.freeze(layout.origin[0] + 1)
        if not layout.append or (not sheet.rows and sheet.root.find("{*}cols") is None):
            sheet.set_widths(layout.origin[1], widths)
        if placement.cells.rows or sheet.changed:
            placed[sheet] = piece, placement
            # Whole rows, since a table's own columns may have grown too.
            rows_written = placement.cells._replace(left=WHOLE_TAB.left, right=WHOLE_TAB.right)
            written[key] = rows_written if layout.append else WHOLE_TAB
    remove_stale_results(book, written)
    for sheet in book.sheets:
        if sheet in placed or sheet.changed:
            path = database.scratch(".xml")
            if sheet in placed:
                piece, placement = placed[sheet]
                rows_xml = _rows(piece, placement, RowWriter(book, sheet, piece), database)
                sheet.save(path, placement.cells, rows_xml)
            else:
                sheet.save(path)
            book.package.replace(sheet.part, path)
    book.package.save(scratch)


def _check_unlocked(book: Book, file: Piece) -> None:
    if any(
        {"reservationPassword", "hashValue"} & set(entry.attrib)
        for entry in book.root.iterfind("{*}fileSharing")
    ):
        raise file.refusal("append-workbook", "it has a password to modify", "save it with no password")
    if book.package.relationships("", "origin"):
        problem = "it is signed, and new rows would void the signature"
        raise file.refusal("append-workbook", problem, "remove the signature, or move the file away")


def _sheet(book: Book, piece: Piece) -> Sheet:
    """The piece's tab, which is added last if the workbook lacks it."""
    if tab_key(piece.tab) not in book.tabs:
        if any(is_on(entry, "lockStructure") for entry in book.root.iterfind("{*}workbookProtection")):
            problem = "the workbook is protected, so the tab cannot be added"
            raise piece.refusal("append-workbook", problem, "in Excel, turn off Review > Protect Workbook")
        book.add_sheet(piece.tab)
    sheet = book.tabs[tab_key(piece.tab)]
    if sheet is None:
        raise piece.refusal("append-workbook", "the tab is a chart", "rename it, or choose another `tab`")
    return sheet


def _measure(piece: Piece, database: Database) -> tuple[int, list[int]]:
    """The number of rows, and widths at which no date or amount shows as ####."""
    fields = piece.table.fields
    lengths = ", ".join(
        f"max(length({printed(field, digits)}))" for field, digits in zip(fields, piece.digits, strict=True)
    )
    [(rows, *longest)] = database.connection.execute(
        f"SELECT count(*), {lengths} FROM {piece.table.name} WHERE {piece.where}"
    ).fetchall()
    help = "write a `.csv` file instead"
    if (columns := piece.step.layout.origin[1] + len(fields)) > MOST_COLUMNS:
        raise piece.refusal("limit", f"it needs {columns:,} columns, and Excel holds {MOST_COLUMNS:,}", help)
    for field, length in zip(fields, longest, strict=True):
        if length and length > LONGEST_TEXT:
            problem = (
                f"`{field.name}` has a value of {length:,} characters, and a cell holds {LONGEST_TEXT:,}"
            )
            raise piece.refusal("limit", problem, help)
    return rows, [
        min(max(length or 0, len(field.name)) + 2, _WIDEST)
        for field, length in zip(fields, longest, strict=True)
    ]


def _rows(piece: Piece, placement: Placement, writer: RowWriter, database: Database) -> Iterator[bytes]:
    fields, top = piece.table.fields, placement.cells.top
    if placement.header:
        yield from writer.rows(top, [[field.name for field in fields]], bold=True)
        top += 1
    columns = (printed(field) if field.type == BINARY else field.sql for field in fields)
    result = database.connection.execute(piece.select(", ".join(columns)))
    while rows := result.fetchmany(10_000):
        yield from writer.rows(top, rows)
        top += len(rows)
