"""Where DuckDB's SQL and Spark's differ. A step's logic is written once, for both."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Literal

from savflow.core.columns import (
    BINARY,
    BOOLEAN,
    DATE,
    DATETIME,
    FLOAT_DIGITS,
    INTEGER,
    NUMBER,
    RESULT_DIGITS,
    STRING,
    UNKNOWN,
    DataType,
)

Engine = Literal["duckdb", "spark"]
# A `str.format` template: one for both engines, or one for each.
Spelling = str | Mapping[str, str]

_TYPES: dict[DataType, Spelling] = {
    STRING: {"duckdb": "VARCHAR", "spark": "STRING"},
    INTEGER: "BIGINT",
    NUMBER: "DOUBLE",
    DATE: "DATE",
    DATETIME: "TIMESTAMP",
    BOOLEAN: "BOOLEAN",
    BINARY: {"duckdb": "BLOB", "spark": "BINARY"},
    UNKNOWN: {"duckdb": "VARCHAR", "spark": "STRING"},
}


class Dialect:
    def __init__(self, engine: Engine, now: datetime) -> None:
        self.engine = engine
        self.instant = now  # reading this is not tracked, so it is not for SQL
        # The date or time that the SQL used. A cached result expires when that changes.
        self.clock_readings: dict[str, str] = {}
        # While this is on, a decimal holds only the digits of a float, and a longer one fails the query.
        self.is_narrow = False
        self.wrote_narrow = False

    @property
    def now(self) -> datetime:
        """What `NOW()` gives, in UTC, fixed for a whole run."""
        self.clock_readings["now"] = self.clock()["now"]
        return self.instant

    @property
    def today(self) -> date:
        """What `TODAY()` gives. A result made from this stays cached all day."""
        self.clock_readings["today"] = self.clock()["today"]
        return self.instant.date()

    def clock(self) -> dict[str, str]:
        """The current time and date, as `clock_readings` records them."""
        return {"now": self.instant.isoformat(), "today": self.instant.date().isoformat()}

    def spell(self, spelling: Spelling, *arguments: object, **named: object) -> str:
        template = spelling if isinstance(spelling, str) else spelling[self.engine]
        return template.format(*arguments, **named)

    def type(self, data_type: DataType) -> str:
        if data_type.scale is not None:
            self.wrote_narrow |= self.is_narrow
            return f"DECIMAL({FLOAT_DIGITS if self.is_narrow else RESULT_DIGITS}, {data_type.scale})"
        return self.spell(_TYPES[data_type])

    def null(self, data_type: DataType) -> str:
        return f"CAST(NULL AS {self.type(data_type)})"

    def text(self, value: str) -> str:
        """A string literal. With `duckdb_text`, the only way that users' text enters a query."""
        if self.engine == "duckdb":
            return duckdb_text(value)
        # `${` would start one of Spark's variable substitutions, even inside a literal.
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{") + "'"


def duckdb_text(value: str) -> str:
    literal = "'" + value.replace("'", "''") + "'"
    return "(" + literal.replace("\0", "' || chr(0) || '") + ")" if "\0" in value else literal


def duckdb_name(name: str) -> str:
    return '"' + (name.replace('"', '""').replace("\0", "") or " ") + '"'
