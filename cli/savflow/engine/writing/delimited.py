"""Writes a CSV file."""

from __future__ import annotations

import csv
import io
import shutil
from pathlib import Path
from typing import BinaryIO

from savflow.core.dialect import duckdb_text
from savflow.engine.database import Database
from savflow.engine.writing.pieces import Piece
from savflow.engine.writing.printing import printed

_ENCODINGS = {"UTF_8": "utf-8", "WINDOWS_1252": "cp1252"}


def write_csv(piece: Piece, database: Database, path: Path, scratch: Path, for_savant: bool) -> None:
    """Writes to `scratch` what is to replace `path`."""
    layout = piece.step.layout
    encoding = _ENCODINGS.get(layout.charset, "utf-8")
    columns = [printed(field, digits) for field, digits in zip(piece.table.fields, piece.digits, strict=True)]
    escape = '"'
    if for_savant:
        columns = [
            field.sql if field.type == "number" else text
            for field, text in zip(piece.table.fields, columns, strict=True)
        ]
        escape = "\\"
    rows = database.scratch(".csv")
    options = f"HEADER false, DELIMITER {duckdb_text(layout.delimiter)}, ESCAPE {duckdb_text(escape)}, USE_TMP_FILE false"
    select = piece.select(", ".join(columns))
    database.connection.execute(
        f"COPY ({select}) TO {duckdb_text(str(rows))} (FORMAT csv, NEW_LINE '\\n', {options})"
    )
    try:
        with scratch.open("w+b") as file:
            if layout.append and path.exists() and path.stat().st_size:
                _copy_earlier_rows(piece, path, file, encoding)
            elif layout.header:
                file.write(_header(piece, escape).encode(encoding))
            with rows.open("rb") as new:
                if encoding == "utf-8":
                    shutil.copyfileobj(new, file, 1 << 20)
                else:
                    file.writelines(line.decode().encode(encoding) for line in new)
    except UnicodeEncodeError as error:
        problem = f"Windows-1252 has no `{error.object[error.start]}`"
        raise piece.refusal(
            "data-encoding", problem, "remove `encoding`, so that the file is UTF-8"
        ) from None
    finally:
        rows.unlink()


def _header(piece: Piece, escape: str) -> str:
    text = io.StringIO()
    delimiter = piece.step.layout.delimiter
    # An upload copy has as many rows above its header as its dataset is set to skip.
    text.write(f"-{delimiter * (len(piece.table.fields) - 1)}\n" * piece.step.layout.origin[0])
    writer = csv.writer(
        text, delimiter=delimiter, doublequote=escape == '"', escapechar=escape.strip('"') or None
    )
    writer.writerow(field.name for field in piece.table.fields)
    return text.getvalue().removesuffix("\r\n") + "\n"


def _copy_earlier_rows(piece: Piece, path: Path, file: BinaryIO, encoding: str) -> None:
    layout = piece.step.layout
    with path.open(
        encoding="utf-8-sig" if encoding == "utf-8" else encoding, errors="replace", newline=""
    ) as text:
        piece.check_appendable(next(csv.reader(text, delimiter=layout.delimiter)))
    with path.open("rb") as earlier:
        shutil.copyfileobj(earlier, file)
        earlier.seek(-1, io.SEEK_END)
        if earlier.read() != b"\n":
            file.write(b"\n")
