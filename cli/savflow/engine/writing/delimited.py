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

_OPTIONS = "FORMAT csv, HEADER false, NEW_LINE '\\n', USE_TMP_FILE false"


def write_csv(piece: Piece, database: Database, path: Path, scratch: Path, for_savant: bool) -> None:
    """Writes to `scratch` what is to replace `path`."""
    layout, fields = piece.step.layout, piece.table.fields
    encoding = layout.encoding
    [(count,)] = database.connection.execute(f"SELECT COUNT(*) FROM {piece.table.name}").fetchall()
    columns = (
        field.sql if for_savant and field.type == "number" else printed(field, digits, count)
        for field, digits in zip(fields, piece.digits, strict=True)
    )
    escape = duckdb_text("\\" if for_savant else '"')
    options = f"{_OPTIONS}, DELIMITER {duckdb_text(layout.delimiter)}, ESCAPE {escape}"

    def add(select: str, file: BinaryIO) -> None:
        rows = database.scratch(".csv")
        database.connection.execute(f"COPY ({select}) TO {duckdb_text(str(rows))} ({options})")
        with rows.open("rb") as new:
            if encoding == "utf-8":
                shutil.copyfileobj(new, file, 1 << 20)
            else:
                file.writelines(line.decode().encode(encoding) for line in new)
        rows.unlink()

    try:
        with scratch.open("wb") as file:
            if layout.append and path.exists() and path.stat().st_size:
                _copy_earlier_rows(piece, path, file, encoding)
            elif layout.header:
                # An upload copy has as many rows above its header as its dataset is set to skip.
                file.write(b"-\n" * layout.origin[0])
                add(f"SELECT {', '.join(duckdb_text(field.name) for field in fields)}", file)
            # With one column, a null would be an empty line, which readers skip.
            cells = (
                ", ".join(columns) if len(fields) > 1 else f"coalesce(CAST({next(columns)} AS VARCHAR), '')"
            )
            add(piece.select(cells), file)
    except UnicodeEncodeError as error:
        problem = f"Windows-1252 has no `{error.object[error.start]}`"
        raise piece.refusal(
            "data-encoding", problem, "remove `encoding`, so that the file is UTF-8"
        ) from None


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
