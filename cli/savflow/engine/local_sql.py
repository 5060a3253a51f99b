"""Runs a local SQL step, in a database of its own that can open only the step's inputs."""

from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial

from savflow.core.diagnostics import Report, failure
from savflow.core.dialect import duckdb_text
from savflow.engine.database import Database
from savflow.engine.handlers import Handler, Job
from savflow.engine.results import Result
from savflow.steps.base import MAIN
from savflow.steps.blend import REPEATS, REPEATS_HELP
from savflow.steps.local_sql import LocalSql


class LocalSqlHandler(Handler[LocalSql]):
    def run(self, step: LocalSql, job: Job) -> Mapping[str, Result]:
        # A cached run does not load DuckDB.
        from savflow.sql import repeated_rows, restrictions, rewriting, sandbox, syntax, text

        # The step may have come from the compiler's cache, so the rule is enforced again.
        report = Report()
        restrictions.parse_query(text.QueryText(step.query, report), step.references)
        report.raise_errors()
        path = job.database.scratch()
        [(memory,)] = job.database.fetch("SELECT current_setting('memory_limit')")
        with closing(Database(job.database.folder, memory)) as database:
            connection = database.connection
            inputs = dict(zip(step.references, job.inputs, strict=True))
            wide = any(_has_digits(database, rows, sandbox.ORDINARY_DIGITS) for rows in job.inputs)
            for reference, rows in inputs.items():
                columns = {
                    name: f"c{index}" if type_.scale is None else f"c{index}::{sandbox.sql_type(type_, wide)}"
                    for index, (name, type_) in enumerate(rows.columns)
                }
                sandbox.define_input(connection, reference, columns, f"({rows.select()})")
            if step.reads_clock:
                sandbox.stop_clock(connection, job.dialect.now)
            sandbox.confine(connection, [str(file) for file in (path, *(rows.path for rows in job.inputs))])
            try:
                known = {reference: rows.columns for reference, rows in inputs.items()}
                sql, found = rewriting.local_query(step.query, known, wide)
                casts = ", ".join(
                    f"CAST(#{index + 1} AS {sandbox.sql_type(column.type)}) AS c{index}"
                    for index, column in enumerate(found)
                )
                with sandbox.refusals():
                    # Passed as text, the query cannot run on into the statement around it.
                    count = database.save(f"SELECT {casts} FROM query({duckdb_text(sql)})", path)
            except sandbox.QueryRejected as refusal:
                raise failure("sql-failed", refusal.message, refusal.advice) from None
            for counting in repeated_rows.repeat_counts(
                syntax.parse(sql)[0], partial(sandbox.binds, connection)
            ):
                # The query itself may never have computed a condition that fails on some row.
                with suppress(sandbox.QueryRejected), sandbox.refusals():
                    [(added,)] = database.fetch(counting)
                    if added > 0:
                        job.report.warning("join-multiplies", REPEATS.format(count=added), help=REPEATS_HELP)
        return {MAIN: Result(path, found, count)}


def _has_digits(database: Database, rows: Result, most: int) -> bool:
    """Whether a decimal has more than `most` digits before its point."""
    table = rows.table()
    tests = [
        f"abs({field.sql}::DOUBLE) > 0.9e{most}" for field in table.fields if field.type.scale is not None
    ]
    return bool(tests and database.fetch(f"SELECT 1 FROM {table.name} WHERE {' OR '.join(tests)} LIMIT 1"))


HANDLER = LocalSqlHandler()
