"""Questions about all the values of one column."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import DataType
from savflow.core.dialect import duckdb_text
from savflow.engine.database import Database
from savflow.engine.reading import values
from savflow.steps.support.dataset import PLAIN, Parsing, SourceColumn

_FILLED = "CASE WHEN v >= '!' THEN true ELSE trim(v, ' ') <> '' END"  # the first test is much quicker


class ColumnValues:
    """One column's values, which SQL can read as `v` from `relation`."""

    def __init__(self, relation: str, database: Database) -> None:
        self._rows = f"(SELECT v FROM {relation} WHERE {_FILLED})"
        self._database = database

    @staticmethod
    def stored(select: str, database: Database) -> ColumnValues:
        """In a table, since a wide file is slow to open for each question. It replaces the last such one."""
        database.connection.execute(f"CREATE OR REPLACE TEMP TABLE texts AS {select}")
        return ColumnValues("texts", database)

    def where(self, condition: str = "true", most: int = 1) -> list[str]:
        select = f"SELECT v FROM {self._rows} WHERE {condition} LIMIT {most}"
        return [value for (value,) in self._database.connection.execute(select).fetchall()]

    def matching(self, pattern: str, most: int = 1) -> list[str]:
        return self.where(values.matches("v", pattern), most)

    def all_match(self, pattern: str) -> bool:
        return not self.where(f"NOT {values.matches('v', pattern)}")

    def all_fit(self, data_type: DataType, parsing: Parsing = PLAIN) -> bool:
        return not self.where(f"NOT {values.fits('v', SourceColumn('', '', data_type, parsing))}")

    def count(self) -> int:
        return self._whole_number("count(*)")

    def greatest(self, measure: str) -> int:
        return self._whole_number(f"coalesce(max({measure}), 0)")

    def only(self, condition: str) -> ColumnValues:
        return ColumnValues(f"(SELECT v FROM {self._rows} WHERE {condition})", self._database)

    def without(self, blanks: Sequence[str]) -> ColumnValues:
        return self.only(f"trim(v, ' ') NOT IN ({', '.join(map(duckdb_text, blanks))})")

    def rewritten(self, text: str) -> ColumnValues:
        return ColumnValues(f"(SELECT {text} AS v FROM {self._rows})", self._database)

    def _whole_number(self, aggregate: str) -> int:
        [(number,)] = self._database.connection.execute(f"SELECT {aggregate} FROM {self._rows}").fetchall()
        return int(number)
