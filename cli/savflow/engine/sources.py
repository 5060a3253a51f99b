"""Runs a source: its local file becomes a stored result."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from savflow.core.diagnostics import Diagnostic
from savflow.engine import reading
from savflow.engine.handlers import Handler, Job, Skipped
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
        columns = reading.load_source(step, self.files(step, job.root), job.database, path, job.report)
        return {MAIN: result_in(job.database, path, columns)}


HANDLER = SourceHandler()
