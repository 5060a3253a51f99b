"""Runs a local SQL step, in a database of its own that can open only the step's inputs."""

from contextlib import closing, suppress
from functools import partial

from savflow.core.columns import NUMBER, Schema
from savflow.core.diagnostics import Diagnostic, Report, SavflowError, failure
from savflow.core.dialect import duckdb_text
from savflow.core.floats import Noise, merged
from savflow.engine.database import Database
from savflow.engine.handlers import Job
from savflow.engine.results import Result
from savflow.formula.noise import NOISE_CODE, noise_help
from savflow.formula.sql_noise import denoised
from savflow.graph.allowing import with_allow_help
from savflow.sql import local_noise, repeated_rows, restrictions, rewriting, sandbox, syntax, text
from savflow.steps.blend import REPEATS, REPEATS_HELP
from savflow.steps.local_sql import LocalSql
from savflow.steps.support.floats import floats_in_run


def run_query(step: LocalSql, job: Job) -> Result:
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
            result = Result(path, found, count)
            if step.stops_at_noise:
                _stop_at_noise(step, job, database, result, sql, wide)
        except sandbox.QueryRejected as refusal:
            raise failure("sql-failed", refusal.message, refusal.advice) from None
        for counting in repeated_rows.repeat_counts(syntax.parse(sql)[0], partial(sandbox.binds, connection)):
            # The query itself may never have computed a condition that fails on some row.
            with suppress(sandbox.QueryRejected), sandbox.refusals():
                [(added,)] = database.fetch(counting)
                if added > 0:
                    job.report.warning("join-multiplies", REPEATS.format(count=added), help=REPEATS_HELP)
    return result


def _stop_at_noise(
    step: LocalSql, job: Job, database: Database, result: Result, sql: str, wide: bool
) -> None:
    """Runs the query again with the noise taken out of each decision, and stops if that changes a row."""

    streams = next(
        each.inputs
        for each in job.node.steps
        if isinstance(each.step, LocalSql) and each.step.references == step.references
    )
    inputs = {}
    for reference, stream, rows in zip(step.references, streams, job.inputs, strict=True):
        arrived = Schema(rows.columns)
        inputs[reference] = arrived.with_floats(floats_in_run(stream.schema, arrived))
    if not (cleaned := local_noise.without_noise(step.query, inputs, job.dialect)):
        return
    noisy, values = local_noise.NoisyQuery(syntax.parse(step.query)[0], inputs), []
    for index, (name, type_) in enumerate(result.columns):
        value = f"CAST(c{index} AS {sandbox.sql_type(type_)})"
        if type_ == NUMBER and (noise := noisy.result(name).noise):
            # Its own last digits may differ, since another plan adds in another order.
            value = denoised(value, noise, job.dialect)
            value = f"TRY_CAST({value} AS FLOAT)" if Noise.RATIO in noise else value
        values.append(value)

    def changed_rows(query: str) -> int:
        names = ", ".join(f"c{index}" for index in range(len(values)))
        saved = f"SELECT {', '.join(values)} FROM {result.table().name}"
        again = f"SELECT {', '.join(values)} FROM query({duckdb_text(query)}) AS again({names})"
        counts = (f"(SELECT count(*) FROM ({a} EXCEPT ALL {b}))" for a, b in ((saved, again), (again, saved)))
        return int(database.fetch(f"SELECT greatest({', '.join(counts)})")[0][0])

    # If a decision was not of a float after all, the second query may not run. `check` has warned.
    with suppress(sandbox.QueryRejected), sandbox.refusals():
        known = {reference: schema.columns for reference, schema in inputs.items()}
        count = changed_rows(rewriting.local_query(cleaned, known, wide).sql)
        if count and not changed_rows(sql):  # a query that draws random numbers always differs
            found = merged(each.found for each in noisy.decisions)
            help = noise_help(found, "round each float before it is compared, grouped or rounded further")
            stop = Diagnostic(
                "error", NOISE_CODE, f"float noise decides {count:,} row(s) of this query", help
            )
            raise SavflowError(with_allow_help(stop, job.node.node))


def _has_digits(database: Database, rows: Result, most: int) -> bool:
    """Whether a decimal has more than `most` digits before its point."""
    table = rows.table()
    tests = [
        f"abs({field.sql}::DOUBLE) > 0.9e{most}" for field in table.fields if field.type.scale is not None
    ]
    return bool(tests and database.fetch(f"SELECT 1 FROM {table.name} WHERE {' OR '.join(tests)} LIMIT 1"))
