"""Runs a source: its local file becomes a stored result."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from savflow.core.diagnostics import Diagnostic, Report, SavflowError, errors_in
from savflow.engine import reading
from savflow.engine.handlers import Handler, Job, Skipped
from savflow.engine.reading import patterns
from savflow.engine.results import Result, result_in
from savflow.graph.model import Workflow
from savflow.steps.base import MAIN
from savflow.steps.source import Source


class SourceHandler(Handler[Source]):
    def logic_key(self, step: Source, workflow: Workflow) -> object:
        return step.reading_key()

    def files(self, step: Source, root: Path) -> Sequence[Path]:
        if step.file.path is None:
            help = "give it a `path`, or pass `--source NODE=FILE` to `savflow run`"
            raise Skipped(Diagnostic("error", "no-local-data", "the source has no local file", help))
        return reading.files_at(root, step.file.path)

    def run(self, step: Source, job: Job) -> Mapping[str, Result]:
        path = job.database.scratch()
        files = self.files(step, job.root)
        job.report.add(
            *patterns.copies(
                files, job.root, job.cache.digest, partial(reading.has_rows, step, job.database)
            ),
            *patterns.own_outputs(files, job.root, job.workflow.nodes),
        )
        with _stops_first(job.report):
            columns, rows, dropped = reading.load_source(step, files, job.database, path, job.report)
        job.file_rows.extend(rows)
        job.dropped_columns.extend(dropped)
        return {MAIN: result_in(job.database, path, columns)}


@contextmanager
def _stops_first(report: Report) -> Iterator[None]:
    """If reading fails, a stop that it had met, such as a split row, is the likely cause."""
    try:
        yield
    except SavflowError as error:
        stops = errors_in(finding.unplaced() for finding in report.findings)
        raise SavflowError(*stops, *error.diagnostics) from None


HANDLER = SourceHandler()
