"""Files whose rows name their own columns: JSON, JSON Lines and Parquet."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from savflow.core.columns import BOOLEAN, DATE, DATETIME, INPUT_DIGITS, INTEGER, NUMBER, NUMERIC, DataType
from savflow.core.decimals import exact_json
from savflow.core.dialect import duckdb_text
from savflow.engine.database import Database, read_parquet
from savflow.engine.reading import values
from savflow.engine.reading.formats.text import encoding_of, open_text
from savflow.engine.reading.grid import FixedPoint, Grid, Record
from savflow.engine.reading.headers import loose_key
from savflow.steps.source import Source
from savflow.steps.support.dataset import SourceColumn, file_type
from savflow.steps.support.naming import column_names

_PARQUET_TYPES: dict[str, DataType] = {
    **dict.fromkeys(
        ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER"), INTEGER
    ),
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), DATETIME),
    "DOUBLE": NUMBER,
    "DATE": DATE,
    "BOOLEAN": BOOLEAN,
}
_NATIVE = {INTEGER: int, NUMBER: float, DATE: date, DATETIME: datetime, BOOLEAN: bool}


class JsonRecords(Grid):
    """A list of objects, an object with one such list, or an object on each line."""

    laid_out = False

    def __init__(self, path: Path, source: Source, database: Database) -> None:
        super().__init__(path, database)
        self._encoding = encoding_of(path, source.file.encoding)
        self._decoder = json.JSONDecoder(
            parse_float=Decimal, parse_constant=str, object_pairs_hook=self._unique
        )
        self._whole = self._listed()
        spellings: dict[str, str] = {}
        self._column_of: dict[str, str] = {}
        for _, record in self._objects():
            for key in [key for key in record if key not in self._column_of]:
                # Records that write a key differently share its column, unless one record has both.
                first = spellings.setdefault(loose_key(key), key)
                self._column_of[key] = key if first in record else first
        keys = list(dict.fromkeys(self._column_of.values()))
        if not self._column_of:
            keys = list(dict.fromkeys(column.header for column in source.columns))
        if not keys:
            raise self.unreadable("it has no records", "declare the source's `columns`, or export it again")
        self._position = {key: keys.index(first) for key, first in self._column_of.items()}
        self.names = column_names(keys)

    def records(self) -> Iterator[Record]:
        for number, record in self._objects():
            cells: list[Any] = [""] * len(self.names)
            for key, value in record.items():
                if cells[self._position[key]] != "":
                    raise self.unreadable(f"row {number} has `{key}` in two spellings", "keep one of them")
                if isinstance(value, dict | list):
                    value = exact_json(value, ensure_ascii=False, separators=(",", ":"))
                cells[self._position[key]] = "" if value is None else value
            yield number, cells

    def _objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in self._lines() if self._whole is None else enumerate(self._whole, 1):
            if not isinstance(record, dict):
                help = "give each row as an object; to read the file as one value, set `connector: json`"
                raise self.unreadable(f"row {number} is not a JSON object", help)
            yield number, record

    def _listed(self) -> list[Any] | None:
        """None where the file has a record on each line, which need not all be in memory at once."""
        with open_text(self.path, self._encoding) as file:
            first = next((line.strip() for line in file if line.strip()), "")
            one_line = not any(line.strip() for line in file)
            if first[:1] != "[" and (
                file_type(self.path.name) == "jsonl" or (first[-1:] == "}" and not one_line)
            ):
                return None
            file.seek(0)
            text = file.read()
        document = self._parsed(text, 0)
        if not isinstance(document, dict):
            return document if isinstance(document, list) else [document]
        tables = [
            key
            for key, value in document.items()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        if len(tables) > 1:
            help = "save one of them as its own file, or set `connector: json` and use `json` nodes"
            raise self.unreadable(f"both `{tables[0]}` and `{tables[1]}` contain rows", help)
        return list(document[tables[0]]) if tables else [document]

    def _lines(self) -> Iterator[tuple[int, Any]]:
        with open_text(self.path, self._encoding) as file:
            yield from (
                (index + 1, self._parsed(line, index)) for index, line in enumerate(file) if line.strip()
            )

    def _parsed(self, text: str, lines_before: int) -> Any:
        try:
            return self._decoder.decode(text)
        except json.JSONDecodeError as error:
            problem = f"line {lines_before + error.lineno} is not valid JSON: {error.msg}"
            raise self.unreadable(problem, f"correct it at column {error.colno}") from None
        except (RecursionError, ValueError):
            raise self.unreadable("a value is nested too deeply, or too long", "export it again") from None

    def _unique(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            keys = [key for key, _ in pairs]
            repeated = next(key for key in keys if keys.count(key) > 1)
            raise self.unreadable(f"an object has the key `{repeated}` twice", "keep one of them")
        return record


class Parquet(Grid):
    laid_out = False

    def __init__(self, path: Path, database: Database) -> None:
        super().__init__(path, database)
        self._file = read_parquet(path)
        try:
            described = database.fetch(f"DESCRIBE SELECT * FROM {self._file}")
        except duckdb.Error:
            raise self.unreadable("it is not a Parquet file, or not a whole one", "export it again") from None
        self.names = column_names([row[0] for row in described])
        self._stored: list[str] = [row[1] for row in described]
        self._relation = ""

    def relation(self, declared: Mapping[int, SourceColumn]) -> str:
        selected = []
        for index, stored in enumerate(self._stored):
            value = f"#{index + 1}"
            if stored == "TIMESTAMP WITH TIME ZONE":
                value, stored = f"make_timestamp(epoch_us({value}))", "TIMESTAMP"
            elif stored == "FLOAT" or stored.startswith("DECIMAL("):
                # Through text, so that a 4-byte 0.1 stays 0.1, and a long whole number keeps its digits.
                self.native[index] = {float if stored == "FLOAT" else FixedPoint}
            elif stored.endswith("]") or stored.startswith(("STRUCT", "MAP")):
                value = f"to_json({value})"
            own, column = _PARQUET_TYPES.get(stored), declared.get(index)
            if own:
                self.native[index] = {_NATIVE[own]}
            if own and column and own == column.held and not column.serial:
                self.types[index] = own
            elif column and _always_fits(stored, column.held):
                self.types[index] = column.held
            else:
                if own == NUMBER and column and column.type.scale is not None:
                    value = values.float_text(value, column.type.scale)
                value = f"CAST({value} AS VARCHAR)"
                if column and column.type in NUMERIC and index in self.native:
                    value = f"replace({value}, '.', {duckdb_text(column.parsing.decimal)})"
            selected.append(f"{value} AS t{index}")
        self._relation = f"(SELECT {', '.join(selected)} FROM {self._file})"
        return self._relation

    def text_records(self, declared: Mapping[int, SourceColumn]) -> Iterator[Record]:
        """Row by row, which is slow."""
        select = f"SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '') FROM {self.relation(declared)}"
        with self.database.connection.cursor() as cursor:
            yield from enumerate(iter(cursor.execute(select).fetchone, None), 1)

    def row_of(self, position: int, value: str, declared: SourceColumn) -> int | None:
        numbered = f"SELECT row_number() OVER () AS number, t{position} AS value FROM {self._relation}"
        first = f"SELECT min(number) FROM ({numbered}) WHERE CAST(value AS VARCHAR) = {duckdb_text(value)}"
        number: int | None = self.database.fetch(first)[0][0]
        return number


def _always_fits(stored: str, declared: DataType) -> bool:
    """Whether a stored decimal has no more digits than a declared one, on either side of the point."""
    found = re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", stored)
    if not found or declared.scale is None:
        return False
    digits, scale = map(int, found.groups())
    return scale <= declared.scale and digits - scale <= INPUT_DIGITS - declared.scale
