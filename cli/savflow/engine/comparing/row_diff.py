"""Compares two results row by row, inside DuckDB. `test` and `diff --data` both use it."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from savflow.core.columns import (
    BINARY,
    FRACTIONAL,
    NUMBER,
    NUMERIC,
    STRING,
    UNKNOWN,
    Column,
    DataType,
    Schema,
    common_type,
    name_key,
)
from savflow.core.decimals import EXACT
from savflow.engine.database import Database
from savflow.engine.reading.values import DUCKDB
from savflow.engine.results import Result
from savflow.engine.writing.printing import printed
from savflow.graph.diff import ColumnChanges, column_changes
from savflow.steps.support.query import Field
from savflow.steps.support.sorting import order_by

EXAMPLES = 10
# For numbers below each size, the last decimal place that is more than noise.
_DECIMALS = (("1e4", 9), ("1e5", 8), ("1e6", 7), ("1e7", 6), ("1e8", 5), ("1e9", 4), ("1e13", 3))

Row = dict[str, Any]
Amount = float | Decimal


class ChangedRow(NamedTuple):
    key: Row
    old: Row  # only the columns that differ
    new: Row


class Examples(NamedTuple):
    added: Sequence[Row] = ()
    removed: Sequence[Row] = ()
    changed: Sequence[ChangedRow] = ()


class Total(NamedTuple):
    column: str
    old: Amount | None
    new: Amount | None
    difference: Amount | None  # 0 where it is only noise


class RepeatedKey(NamedTuple):
    key: Row  # the value that most rows of one side share
    rows: int


class RowDiff(NamedTuple):
    """Rows are compared in the columns that both sides have."""

    old_rows: int
    new_rows: int
    columns: ColumnChanges
    added: int = 0
    removed: int = 0
    changed: int = 0
    key: tuple[str, ...] = ()  # empty where whole rows were compared
    repeated_key: RepeatedKey | None = None  # why the key that was asked for is not used
    reordered: bool = False  # the rows are the same, but not in the order of the sort
    totals: Sequence[Total] = ()
    examples: Examples = Examples()

    @property
    def same(self) -> bool:
        return not (self.added or self.removed or self.changed or self.reordered or any(self.columns))


def compare_rows(
    database: Database, old: Result, new: Result, key: Sequence[str] = (), examples: int = EXAMPLES
) -> RowDiff:
    """By those columns of `key` that both have, or else as whole rows, where duplicates count.

    Null and empty text are alike, since no output tells them apart.
    """
    sides = _Sides(database, old, new, examples)
    columns = column_changes(_as_compared(old, Schema(new.columns)), Schema(new.columns))
    found = RowDiff(old.row_count, new.row_count, columns, totals=sides.totals())
    if not sides.fields:
        return found._replace(added=new.row_count, removed=old.row_count)
    keys = sides.named(key)
    repeated = sides.repeated(keys) if keys else None
    found = sides.by_key(keys, found) if keys and not repeated else sides.as_whole_rows(found)
    sort = sides.named(each.column for each in new.sort or old.sort)
    reordered = bool(sort) and not (found.added or found.removed or found.changed) and sides.reordered(sort)
    return found._replace(repeated_key=repeated, reordered=reordered)


def alike_numbers(one: str, other: str) -> str:
    """SQL that is true where two numbers differ only by the noise of binary fractions, never by a cent."""
    noise = f"least(greatest(abs({one}) * 1e-12, 1e-9), 0.004)"
    return f"({one} IS NOT DISTINCT FROM {other} OR coalesce(abs({one} - {other}) <= {noise}, false))"


class _Sides:
    """Both results as SQL with the same columns, `v0`, `v1` and so on."""

    def __init__(self, database: Database, old: Result, new: Result, examples: int) -> None:
        self._database = database
        self._results = (old, new)
        self._examples = examples
        earlier = {name_key(field.name): field for field in old.table().fields}
        pairs = [(earlier[key], now) for now in new.table().fields if (key := name_key(now.name)) in earlier]
        self.fields = [
            Field(now.name, _compared_as(was.type, now.type), f"v{index}")
            for index, (was, now) in enumerate(pairs)
        ]
        self._values = [
            [
                f"{_converted(pair[side], to.type)} AS {to.sql}"
                for pair, to in zip(pairs, self.fields, strict=True)
            ]
            for side in (0, 1)
        ]
        self._old, self._new = self._rows(0), self._rows(1)

    def named(self, names: Iterable[str]) -> list[Field]:
        by_name = {name_key(field.name): field for field in self.fields}
        return [by_name[key] for key in dict.fromkeys(map(name_key, names)) if key in by_name]

    def totals(self) -> list[Total]:
        old, new = map(self._sums, self._results)
        totals = []
        for key, (name, _) in (new | old).items():
            before, after = (side[key][1] if key in side else None for side in (old, new))
            totals.append(Total(name, before, after, self._difference(before, after)))
        return totals

    def repeated(self, keys: Sequence[Field]) -> RepeatedKey | None:
        columns = ", ".join(map(_rounded, keys))
        for side in (self._new, self._old):
            groups = f"SELECT {columns}, count(*) AS n FROM {side} GROUP BY ALL HAVING n > 1"
            for *values, count in self._database.fetch(f"{groups} ORDER BY n DESC, {columns} LIMIT 1"):
                return RepeatedKey(_row(keys, values), count)
        return None

    def by_key(self, keys: Sequence[Field], found: RowDiff) -> RowDiff:
        others = [field for field in self.fields if field not in keys]
        on = " AND ".join(f"{_rounded(key, 'a.')} IS NOT DISTINCT FROM {_rounded(key, 'b.')}" for key in keys)
        flags = [f"NOT {_alike(field)}" for field in others]
        values = ", ".join(f"coalesce(b.{key.sql}, a.{key.sql}) AS {key.sql}" for key in keys)
        for field in others:
            values += f", CASE WHEN b.side THEN b.{field.sql} ELSE a.{field.sql} END AS {field.sql}"
            values += f", a.{field.sql} AS was_{field.sql}, NOT {_alike(field)} AS differs_{field.sql}"
        differences = self._stored(
            f"SELECT coalesce(b.side::INT, 0) - coalesce(a.side::INT, 0) AS sign, {values}"
            f" FROM (SELECT *, true AS side FROM {self._old}) AS a"
            f" FULL JOIN (SELECT *, true AS side FROM {self._new}) AS b ON {on}"
            f" WHERE {' OR '.join(['a.side IS NULL', 'b.side IS NULL', *flags])}"
        )
        triples = "".join(f", [was_{f.sql}, {f.sql}], differs_{f.sql}" for f in others)
        select = f"SELECT {_listed(keys)}{triples} FROM {differences} WHERE sign = 0"
        changed = []
        for row in self._database.fetch(f"{select} ORDER BY {_listed(keys)} LIMIT {self._examples}"):
            cells = zip(others, row[len(keys) :: 2], row[len(keys) + 1 :: 2], strict=True)
            pairs = {field.name: pair for field, pair, differs in cells if differs}
            old, new = ({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
            changed.append(ChangedRow(_row(keys, row[: len(keys)]), old, new))
        found = found._replace(key=tuple(key.name for key in keys))
        return self._counted(differences, keys, found, changed)

    def as_whole_rows(self, found: RowDiff) -> RowDiff:
        both = f"(SELECT *, -1 AS sign FROM {self._old} UNION ALL SELECT *, 1 AS sign FROM {self._new})"
        numbers = [field for field in self.fields if field.type == NUMBER]
        values = ", ".join(map(_of_surplus, self.fields))
        groups = (
            f"SELECT {values}, sum(sign)::BIGINT AS surplus FROM {both}"
            f" GROUP BY {', '.join(map(_rounded, self.fields))} HAVING surplus <> 0"
        )
        copies = "unnest(range(abs(surplus))) AS copy"
        rest = self._stored(f"SELECT {_listed(self.fields)}, sign(surplus) AS sign, {copies} FROM ({groups})")
        return self._counted(self._without_noise(rest, numbers) if numbers else rest, self.fields, found)

    def reordered(self, sort: Sequence[Field]) -> bool:
        """Only the sort's own columns count, so rows that tie may be in any order."""
        old, new = (self._rows(side, numbered=True) for side in (0, 1))
        alike = " AND ".join(map(_alike, sort))
        return bool(
            self._database.fetch(
                f"SELECT 1 FROM {old} AS a JOIN {new} AS b USING (place) WHERE NOT ({alike}) LIMIT 1"
            )
        )

    def _without_noise(self, rest: str, numbers: Sequence[Field]) -> str:
        """Pairs off the few rows whose numbers are alike, but were rounded in opposite directions."""
        exact = [field for field in self.fields if field not in numbers]
        # Half-cent cells, whose edges no round amount is near.
        cells = ", ".join(f"floor({field.sql} * 200 + 0.3719)" for field in numbers)
        window = f"PARTITION BY {_listed(exact, 'sign', 'cell')} ORDER BY {_listed(numbers)}"
        in_cells = f"(SELECT *, hash({cells}) AS cell FROM {rest})"
        placed = f"SELECT *, row_number() OVER ({window}) AS place FROM {in_cells}"
        on = " AND ".join(["a.cell = b.cell", "a.place = b.place", "a.sign = -b.sign", *map(_alike, exact)])
        unpaired = f"ANTI JOIN placed AS b ON {on} AND {' AND '.join(map(_alike, numbers))}"
        return self._stored(f"WITH placed AS MATERIALIZED ({placed}) SELECT a.* FROM placed AS a {unpaired}")

    def _counted(
        self, differences: str, order: Sequence[Field], found: RowDiff, changed: Sequence[ChangedRow] = ()
    ) -> RowDiff:
        """`differences` has a `sign`: 1 for an added row, -1 for a removed one, and 0 for a changed one."""
        counts = dict(self._database.fetch(f"SELECT sign, count(*) FROM {differences} GROUP BY sign"))

        def first(sign: int) -> list[Row]:
            select = f"SELECT {_listed(self.fields)} FROM {differences} WHERE sign = {sign}"
            rows = self._database.fetch(f"{select} ORDER BY {_listed(order)} LIMIT {self._examples}")
            return [_row(self.fields, row) for row in rows]

        return found._replace(
            added=counts.get(1, 0),
            removed=counts.get(-1, 0),
            changed=counts.get(0, 0),
            examples=Examples(first(1), first(-1), changed),
        )

    def _rows(self, side: int, numbered: bool = False) -> str:
        result = self._results[side]
        place = f", row_number() OVER ({order_by(result.table(), result.sort)}) AS place" if numbered else ""
        return f"(SELECT {', '.join(self._values[side])}{place} FROM {result.table().name})"

    def _sums(self, result: Result) -> dict[str, tuple[str, Amount]]:
        table = result.table()
        fields = [field for field in table.fields if field.type in NUMERIC]
        sums = [
            _rounded(
                field._replace(sql=f"coalesce({'fsum' if field.type == NUMBER else 'sum'}({field.sql}), 0)")
            )
            for field in fields
        ]
        [row] = self._database.fetch(f"SELECT {', '.join(sums)} FROM {table.name}") if fields else [()]
        return {name_key(field.name): (field.name, total) for field, total in zip(fields, row, strict=True)}

    def _difference(self, old: Amount | None, new: Amount | None) -> Amount | None:
        if old is None or new is None:
            return None
        if isinstance(old, int) and isinstance(new, int):
            return new - old
        if not isinstance(old, float) and not isinstance(new, float):
            return EXACT.subtract(new, old)
        select = (
            f"SELECT if({alike_numbers('a', 'b')}, 0, {_rounded_number('b - a', 'greatest(abs(a), abs(b))')})"
        )
        both = "(SELECT ?::DOUBLE AS a, ?::DOUBLE AS b)"
        floats = [float(old), float(new)]
        [(difference,)] = self._database.connection.execute(f"{select} FROM {both}", floats).fetchall()
        return float(difference)

    def _stored(self, select: str) -> str:
        path = self._database.scratch()
        return Result(path, (), self._database.save(select, path)).table().name


def _as_compared(old: Result, new: Schema) -> Schema:
    """A float that became a decimal, or a decimal with other places, differs only where its values do."""

    def compared(was: Column) -> Column:
        now = new.find(was.name)
        if now and (was.type.in_savant == now.type.in_savant or {was.type, now.type} <= {*FRACTIONAL}):
            return was._replace(type=now.type)
        return was

    return Schema(map(compared, old.columns))


def _compared_as(old: DataType, new: DataType) -> DataType:
    common = common_type(old, new)
    return STRING if common in (None, UNKNOWN, BINARY) else common


def _converted(field: Field, to: DataType) -> str:
    if to == STRING:
        return f"nullif({printed(field)}, '')"
    return f"CAST({field.sql} AS {DUCKDB.type(to)})"


def _rounded(field: Field, table: str = "") -> str:
    """The value to group or join by."""
    value = table + field.sql
    return _rounded_number(value, f"abs({value})") if field.type == NUMBER else value


def _rounded_number(value: str, size: str) -> str:
    """Rounded to a decimal place that is within the noise of a number of this size."""
    places = " ".join(
        f"WHEN {size} < {below} THEN round(({value}) * 1e{n}) / 1e{n}" for below, n in _DECIMALS
    )
    return f"CASE {places} ELSE {value} END"


def _of_surplus(field: Field) -> str:
    """A group's value. A number is a real one, not rounded, from the side that has more of its rows."""
    if field.type != NUMBER:
        return field.sql
    new, old = (f"min({field.sql}) FILTER (sign = {sign})" for sign in (1, -1))
    return f"if(sum(sign) > 0, {new}, {old}) AS {field.sql}"


def _alike(field: Field) -> str:
    one, other = f"a.{field.sql}", f"b.{field.sql}"
    return alike_numbers(one, other) if field.type == NUMBER else f"({one} IS NOT DISTINCT FROM {other})"


def _listed(fields: Iterable[Field], *more: str) -> str:
    return ", ".join([*(field.sql for field in fields), *more])


def _row(fields: Iterable[Column | Field], values: Iterable[Any]) -> Row:
    return {field.name: value for field, value in zip(fields, values, strict=True)}
