"""Recorded results of AI and API steps, which make no calls here.

A result belongs to the values that it was recorded for, never to a row's position. So sorting or
filtering the input moves no answer, and a changed value finds none instead of an old one.
"""

from collections.abc import Sequence
from hashlib import sha256

from savflow.core.columns import BINARY, STRING, UNKNOWN, DataType
from savflow.core.diagnostics import counted, failure, listed
from savflow.core.dialect import Dialect
from savflow.steps.support.declared import Declared, deliver, exactly, warn, without
from savflow.steps.support.query import Field, Query, SqlTable
from savflow.steps.support.select import SqlJoin, SqlSelect

_LONGEST_EXAMPLE = 70
_DIGEST = {"duckdb": "sha256({0})", "spark": "sha2({0}, 256)"}


def read_recording(query: Query, path: str | None, required: Sequence[str]) -> SqlTable:
    """The file's rows, all as text."""
    table = query.recorded(path)
    schema = table.schema
    if missing := [name for name in required if not schema.find(name)]:
        help = f"it needs {listed(required, 30)}, and has {listed(schema.names, 30)}"
        raise failure("recorded-results", f"`{path}` has no column {listed(missing)}", help)
    fields = [
        field._replace(type=STRING, sql=exactly(field.sql, field.type, STRING, query.dialect))
        for field in table.fields
    ]
    return query.select(fields, table.order, table.name)


def check_request(query: Query, path: str | None, recorded_for: str | None, request: str, noun: str) -> None:
    """A file of results does not say what was asked, so the node keeps a digest of that beside its path."""
    digest = sha256(" ".join(request.split()).encode()).hexdigest()[:8]
    if path is None or recorded_for == digest:
        return
    if recorded_for is not None:
        help = f"record the step again, then set `recorded_for: {digest}`"
        raise failure("stale-recording", f"the {noun} has changed since `{path}` was recorded", help)
    help = f"if it was, add `recorded_for: {digest}`, and a run will stop when the {noun} changes"
    warn(
        query, "unchecked-recording", f"savflow cannot tell that `{path}` was recorded for this {noun}", help
    )


def digest_sql(field: Field, dialect: Dialect) -> str:
    return dialect.spell(_DIGEST, field.sql)


def live_key(field: Field, dialect: Dialect) -> str:
    """A value as recordings know it: as text, a document by its digest. A file cannot tell null from ''."""
    if field.type == BINARY:
        return f"COALESCE({digest_sql(field, dialect)}, '')"
    return f"COALESCE({exactly(field.sql, field.type, STRING, dialect)}, '')"


def recorded_key(field: Field, live_type: DataType, dialect: Dialect) -> str:
    """The same, from the file's text: `1.50` stands for 1.5, and what does not convert matches nothing."""
    if live_type in (BINARY, UNKNOWN):
        return f"COALESCE({field.sql}, '')"
    typed = exactly(field.sql, STRING, live_type, dialect)
    return f"COALESCE({exactly(typed, live_type, STRING, dialect)}, {field.sql}, '')"


def with_answers(
    query: Query,
    table: SqlTable,
    path: str | None,
    reads: Sequence[str],
    answer: str | None,
    declared: Declared = (),
    *,
    many: bool = False,
) -> SqlTable:
    """Each row with its recorded result: the file's columns that the input does not have.

    The file must hold the columns that the step `reads`, and its `answer` if that has a fixed name. Any
    other input column in it must match too. Only with `many` may a row have several results.
    """
    recording = read_recording(query, path, [*reads, *filter(None, [answer])])
    schema, dialect = without(table.schema, answer or ""), query.dialect
    shared = [(table.field(field.name), field) for field in recording.fields if schema.find(field.name)]
    results = [field for field in recording.fields if not schema.find(field.name)]
    if answer:
        first = recording.field(answer)
        results = [first._replace(name=answer), *(field for field in results if field != first)]

    keys = [field._replace(sql=recorded_key(field, live.type, dialect)) for live, field in shared]
    answers = query.select(
        [*keys, *results], recording.order if many else (), SqlSelect(recording.name, distinct=not many)
    )
    keys, results = list(answers.fields[: len(keys)]), list(answers.fields[len(keys) :])
    live_keys = [live._replace(sql=live_key(live, dialect)) for live, _ in shared]
    on = " AND ".join(f"{live.sql} = {key.sql}" for live, key in zip(live_keys, keys, strict=True)) or "TRUE"
    if not many:
        refuse_rivals(query, answers, keys, path)
    _refuse_unanswered(
        query, SqlSelect(table.name, joins=(SqlJoin(answers.name, on, "ANTI"),)), live_keys, path
    )

    source = SqlSelect(table.name, joins=(SqlJoin(answers.name, on),))
    joined = query.select([*table.fields, *results], [*table.order, *answers.order], source)
    found = [field.name for field in results if field.name != answer]
    return deliver(query, joined, found, declared, dict.fromkeys(found, UNKNOWN))


def refuse_rivals(query: Query, answers: SqlTable, keys: Sequence[Field], path: str | None) -> None:
    columns = tuple(key.sql for key in keys)
    order = f"ORDER BY {', '.join(columns)}" if keys else ""
    rivals = SqlSelect(answers.name, columns or ("COUNT(*)",), group_by=columns, having="COUNT(*) > 1")
    for row in query.fetch(rivals._replace(order=order, limit=1)):
        help = "keep one, or add a column of the input that tells the rows apart, such as an id"
        raise failure("recorded-results", f"`{path}` has differing results for {_which(keys, row)}", help)


def _refuse_unanswered(query: Query, unanswered: SqlSelect, keys: Sequence[Field], path: str | None) -> None:
    [(count,)] = query.fetch(unanswered.counting())
    if count:
        columns = tuple(key.sql for key in keys) or ("1",)
        [row] = query.fetch(
            unanswered._replace(columns=columns, order=f"ORDER BY {', '.join(columns)}", limit=1)
        )
        message = f"`{path}` has no result for {counted(count, 'row')}, such as {_which(keys, row)}"
        help = (
            "if the input has changed, record the step again; values must be spelled as in the input, "
            "with dates as 2025-01-31 and numbers as -1234.5"
        )
        raise failure("recorded-results", message, help)


def _which(keys: Sequence[Field], row: Sequence[str]) -> str:
    values = (
        f"`{key.name}` = `{value[:_LONGEST_EXAMPLE]}{'…' * (len(value) > _LONGEST_EXAMPLE)}`"
        for key, value in zip(keys, row, strict=False)
    )
    return ", ".join(values) or "any row"
