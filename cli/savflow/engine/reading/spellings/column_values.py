"""Questions about all the values of one column."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from savflow.core.columns import DataType
from savflow.core.dialect import duckdb_text
from savflow.engine.database import Database
from savflow.engine.reading import values
from savflow.steps.support.dataset import PLAIN, Parsing, SourceColumn

_FILLED = "CASE WHEN v >= '!' THEN true ELSE trim(v, ' ') <> '' END"  # the first test is much quicker
_BATCH_CELLS = 25_000
_ALL = -1  # among the answers to a batch's question, says that every column has been asked


class ColumnValues:
    """One column's values, which SQL can read as `v` from `relation`."""

    def __init__(self, relation: str, database: Database, batch: tuple[_Batch, int] | None = None) -> None:
        self._rows = f"(FROM {relation} WHERE {_FILLED})"
        self._database = database
        self._batch = batch  # with this column's number, where `relation` has other columns' values too

    @staticmethod
    def stored(select: str, database: Database) -> ColumnValues:
        """In a table, since a wide file is slow to open for each question. It replaces the last such one."""
        database.connection.execute(f"CREATE OR REPLACE TEMP TABLE texts AS {select}")
        return ColumnValues("texts", database)

    def like(self, texts: Sequence[str]) -> ColumnValues:
        """These few values, in the same database."""
        return ColumnValues(f"(SELECT unnest([{', '.join(map(duckdb_text, texts))}]) AS v)", self._database)

    def where(self, condition: str = "true", most: int = 1) -> list[str]:
        """The first values that meet a condition."""
        if self._batch:
            return list(self.only(condition)._aggregate(f"min_by(v, place, {most})") or ())
        select = f"SELECT v FROM {self._rows} WHERE {condition} LIMIT {most}"
        return [value for (value,) in self._database.connection.execute(select).fetchall()]

    def matching(self, pattern: str, most: int = 1) -> list[str]:
        return self.where(values.matches("v", pattern), most)

    def containing(self, pattern: str) -> list[str]:
        return self.where(f"regexp_matches(v, {duckdb_text(pattern)})")

    def all_match(self, pattern: str) -> bool:
        return not self.where(f"NOT {values.matches('v', pattern)}")

    def all_fit(self, data_type: DataType, parsing: Parsing = PLAIN) -> bool:
        return not self.where(f"NOT {values.fits('v', SourceColumn('', '', data_type, parsing))}")

    def count(self, of: str = "*") -> int:
        return int(self._aggregate(f"count({of})") or 0)

    def greatest(self, measure: str) -> int:
        return int(self._aggregate(f"max({measure})") or 0)

    def only(self, condition: str) -> ColumnValues:
        return ColumnValues(f"(FROM {self._rows} WHERE {condition})", self._database, self._batch)

    def without(self, blanks: Sequence[str]) -> ColumnValues:
        return self.only(f"trim(v, ' ') NOT IN ({', '.join(map(duckdb_text, blanks))})") if blanks else self

    def rewritten(self, text: str) -> ColumnValues:
        select = f"(SELECT * REPLACE ({text} AS v) FROM {self._rows})"
        return ColumnValues(select, self._database, self._batch)

    def _aggregate(self, aggregate: str) -> Any:
        if self._batch:
            batch, number = self._batch
            return batch.answer(f"{aggregate} FROM {self._rows}", number)
        return self._database.connection.execute(f"SELECT {aggregate} FROM {self._rows}").fetchall()[0][0]


class _Batch:
    """Short columns in one table. They share their queries, which take longer to plan than to run."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._answers: dict[str, dict[int, Any]] = {}

    def answer(self, question: str, number: int) -> Any:
        """Once a second column asks the same question, it is answered for all of them."""
        answers = self._answers.setdefault(question, {})
        if number not in answers and _ALL not in answers:
            wanted = "true" if answers else f"number = {number}"
            select = f"SELECT number, {question} WHERE {wanted} GROUP BY number"
            answers[_ALL if answers else number] = None
            answers.update(self._database.connection.execute(select).fetchall())
        return answers.get(number)


def each_column(columns: Sequence[Mapping[str, int]], database: Database) -> Iterator[ColumnValues]:
    """Each column is given by its position in each table that has it. Use one before taking the next."""
    tables = dict.fromkeys(table for places in columns for table in places)
    rows = sum(database.fetch(f"SELECT count(*) FROM {table}")[0][0] for table in tables)
    size = _BATCH_CELLS // max(rows, 1)
    if size < 2:
        for places in columns:
            selects = (f"SELECT t{position} AS v FROM {table}" for table, position in places.items())
            yield ColumnValues.stored(" UNION ALL ".join(selects), database)
        return
    for start in range(0, len(columns), size):
        group, batch = columns[start : start + size], _Batch(database)
        stacked = " UNION ALL ".join(filter(None, (_unpivoted(table, group) for table in tables)))
        ColumnValues.stored(f"SELECT *, row_number() OVER () AS place FROM ({stacked})", database)
        yield from (ColumnValues("texts", database, (batch, number)) for number in range(len(group)))


def _unpivoted(table: str, columns: Sequence[Mapping[str, int]]) -> str | None:
    cells = {number: f"t{places[table]}" for number, places in enumerate(columns) if table in places}
    select = (
        f"SELECT unnest({list(cells)}) AS number, unnest([{', '.join(cells.values())}]) AS v FROM {table}"
    )
    return select if cells else None
