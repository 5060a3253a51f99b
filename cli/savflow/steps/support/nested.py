"""Rows and columns out of text that holds JSON or XML."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import Any

from savflow.core.columns import BOOLEAN, INTEGER, NUMBER, STRING, UNKNOWN, Column, DataType, common_type
from savflow.core.diagnostics import failure
from savflow.steps.support import sorting
from savflow.steps.support.query import Field, Query, SqlTable
from savflow.steps.support.recordings import digest_sql
from savflow.steps.support.select import SqlJoin, SqlSelect

# Each text of a column as keys with values, or None where it is not the expected kind of text.
Parsed = Mapping[str, Mapping[str, Any] | None]

_LARGEST_INTEGER = 2**63


def as_text(value: Any) -> str | None:
    """A parsed value as a cell holds it: text as it is, anything else as JSON."""
    if value is None:
        return None
    return _encodable(
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    )


def into_rows(
    query: Query, table: SqlTable, column: str, parts: Callable[[str], Sequence[Any]], lacking: str
) -> SqlTable:
    """One row for each of a value's `parts`, which takes its place. `lacking` says why one has none."""
    source = table.field(column)
    rows = {text: list(enumerate(map(as_text, parts(text)))) for text in distinct_texts(query, table, column)}
    (position, part), on = _lookup(
        query, table, source, [Column("n", INTEGER), Column(source.name, STRING)], rows
    )
    query.warn_if(
        "rows-dropped",
        _joined(table, on, "ANTI").counting(),
        f"{{count}} row(s) were dropped, as `{source.name}` {lacking}",
        "look at them with `savflow inspect` on the input; if that is expected, filter them out first",
    )
    fields = [part if field == source else field for field in table.fields]
    return query.select(fields, [*table.order, position.sql], _joined(table, on))


def into_json(query: Query, table: SqlTable, column: str, parsed: Parsed, expected: str) -> SqlTable:
    """Puts each `parsed` value in its text's place, as JSON."""
    source = table.field(column)
    rows = {text: [[as_text(record)]] for text, record in parsed.items() if record is not None}
    [result], on = _lookup(query, table, source, [Column(source.name, STRING)], rows)
    _warn_of_unreadable(query, table, source, on, expected)
    fields = [result if field == source else field for field in table.fields]
    return query.select(fields, table.order, _joined(table, on, "LEFT"))


def into_columns(
    query: Query,
    table: SqlTable,
    column: str,
    parsed: Parsed,
    keep_input: bool,
    expected: str,
) -> tuple[SqlTable, dict[str, DataType]]:
    """Adds a text column for each key of the `parsed` values, and gives each one's type."""
    source = table.field(column)
    cells = {text: _flattened(record) for text, record in parsed.items() if record is not None}
    types: dict[str, DataType] = {}
    for record in cells.values():
        for name, cell in record.items():
            types[name] = _widened(types.get(name, UNKNOWN), cell)
    # A null where other rows hold an object is that object missing, not a column of its own.
    parents = {name[:end] for name in types for end, mark in enumerate(name) if mark == "."}
    types = {name: type_ for name, type_ in types.items() if type_ != UNKNOWN or name not in parents}

    rows = {text: [[as_text(record.get(name)) for name in types]] for text, record in cells.items()}
    added, on = _lookup(query, table, source, [Column(name, STRING) for name in types], rows)
    _warn_of_unreadable(query, table, source, on, expected)
    kept = [field for field in table.fields if keep_input or not added or field != source]
    return query.select([*kept, *added], table.order, _joined(table, on, "LEFT")), types


def distinct_texts(query: Query, table: SqlTable, column: str) -> list[str]:
    """A column's values, in the order that they first appear."""
    text, position = table.field(column).sql, query.identifier()
    window = sorting.order_by(table)
    numbered = SqlSelect(table.name, (text, f"ROW_NUMBER() OVER ({window}) AS {position}"), windows=(window,))
    texts = SqlSelect(numbered, (text,), alias="numbered", where=f"{text} IS NOT NULL", group_by=(text,))
    return [row[0] for row in query.fetch(texts._replace(order=f"ORDER BY MIN({position})"))]


def _lookup(
    query: Query,
    table: SqlTable,
    source: Field,
    results: Sequence[Column],
    rows: Mapping[str, Sequence[Sequence[Any]]],
) -> tuple[list[Field], SqlJoin]:
    """The `rows` for each text as a table: its fields, and the join that attaches it."""
    # By digest, or a whole document would be repeated beside each of its thousands of parts.
    by_digest = {sha256(text.encode()).hexdigest(): found for text, found in rows.items()}
    digest = Field("digest", STRING, digest_sql(source, query.dialect))
    digests = query.select([digest], (), table.name)
    computed = query.compute(digests, digest.name, results, lambda key: by_digest.get(key, ()))
    key, *fields = computed.fields
    return fields, SqlJoin(computed.name, f"{digest.sql} = {key.sql}")


def _joined(table: SqlTable, join: SqlJoin, kind: str = "", where: str = "") -> SqlSelect:
    return SqlSelect(table.name, joins=(join._replace(kind=kind),), where=where)


def _warn_of_unreadable(query: Query, table: SqlTable, source: Field, on: SqlJoin, expected: str) -> None:
    query.warn_if(
        "unreadable-value",
        _joined(table, on, "ANTI", f"TRIM({source.sql}) <> ''").counting(),
        f"in {{count}} row(s) `{source.name}` is not {expected}, so nothing was read from it",
        "look at them with `savflow inspect` on the input",
    )


def _flattened(record: Mapping[str, Any]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name, value in _leaves(record):
        if name in cells:
            message = f"the data would make two columns with one name, `{name}`, and lose a value"
            raise failure("column-exists", message, "change the key that holds a `.`, in an earlier step")
        cells[name] = value
    return cells


def _leaves(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield _encodable(prefix + key), value


def _widened(so_far: DataType, value: Any) -> DataType:
    data_type: DataType
    match value:
        case None:
            return so_far
        case bool():
            data_type = BOOLEAN
        case int() if -_LARGEST_INTEGER <= value < _LARGEST_INTEGER:  # a longer one keeps its digits as text
            data_type = INTEGER
        case float():
            data_type = NUMBER
        case _:
            data_type = STRING
    return data_type if so_far == UNKNOWN else common_type(so_far, data_type) or STRING


def _encodable(text: str) -> str:
    """JSON can escape half of a surrogate pair, which no engine can hold."""
    return text.encode(errors="replace").decode()
