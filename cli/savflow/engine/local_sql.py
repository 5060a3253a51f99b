"""Runs a local SQL step, in a database of its own that can open only the step's inputs."""

from collections.abc import Mapping
from contextlib import closing

from savflow.core.diagnostics import Report, failure
from savflow.core.dialect import duckdb_text
from savflow.engine.database import Database
from savflow.engine.handlers import Handler, Job
from savflow.engine.results import Result
from savflow.steps.base import MAIN
from savflow.steps.local_sql import LocalSql


class LocalSqlHandler(Handler[LocalSql]):
    def run(self, step: LocalSql, job: Job) -> Mapping[str, Result]:
        from savflow.sql import restrictions, sandbox, text  # a cached run does not load DuckDB

        # The step may have come from the compiler's cache, so the rule is enforced again.
        report = Report()
        restrictions.parse_query(text.QueryText(step.query, report), step.references)
        report.raise_errors()
        path = job.database.scratch()
        [(memory,)] = job.database.fetch("SELECT current_setting('memory_limit')")
        with closing(Database(job.database.folder, memory)) as database:
            connection = database.connection
            for reference, rows in zip(step.references, job.inputs, strict=True):
                columns = {column.name: f"c{index}" for index, column in enumerate(rows.columns)}
                sandbox.define_input(connection, reference, columns, f"({rows.select()})")
            if step.reads_clock:
                sandbox.stop_clock(connection, job.dialect.now)
            sandbox.confine(connection, [str(file) for file in (path, *(rows.path for rows in job.inputs))])
            try:
                found = sandbox.columns_of(connection, step.query)
                casts = ", ".join(
                    f"CAST(#{index + 1} AS {sandbox.SQL_TYPES[column.type]}) AS c{index}"
                    for index, column in enumerate(found)
                )
                with sandbox.refusals():
                    # Passed as text, the query cannot run on into the statement around it.
                    count = database.save(f"SELECT {casts} FROM query({duckdb_text(step.query)})", path)
            except sandbox.QueryRejected as refusal:
                raise failure("sql-failed", refusal.message, refusal.advice) from None
        return {MAIN: Result(path, found, count)}


HANDLER = LocalSqlHandler()
