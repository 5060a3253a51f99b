"""What the handlers of Python nodes, models and custom nodes share."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from glob import glob
from importlib.util import decode_source
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from savflow.core.columns import Column, type_named
from savflow.core.diagnostics import Diagnostic, SavflowError
from savflow.engine.handlers import Handler, Job
from savflow.engine.results import Result
from savflow.graph.canonical import canonical_python
from savflow.graph.model import Workflow
from savflow.steps.programs import ProgramStep
from savflow.steps.support.declared import Declared

if TYPE_CHECKING:
    from savflow.runtime.protocol import Input, NodeProblem, Request

SAMPLE_ROWS = 1000
ProgramT = TypeVar("ProgramT", bound=ProgramStep)


class ProgramHandler(Handler[ProgramT]):
    runner: ClassVar[str]  # the module that the process runs

    def logic_key(self, step: ProgramStep, workflow: Workflow) -> object:
        return self.observed_as(step)

    def observed_as(self, step: ProgramStep) -> object:
        normalized = step.program._replace(file="", code=str(canonical_python(step.program.code)), timeout=0)
        return replace(step, program=normalized)

    def files(self, step: ProgramStep, root: Path) -> Sequence[Path]:
        patterns = (file.replace("\\", "/") for file in step.program.files)
        found = (sorted(glob(each, root_dir=root, recursive=True)) or [each] for each in patterns)
        return [root / file for files in found for file in files]

    def why_uncacheable(self, step: ProgramStep) -> str | None:
        return "its `cache` is off" if step.program.cache is False else None

    def prepare(self, step: ProgramStep, progress: Callable[[str], None]) -> Path:
        from savflow.engine.python.environments import interpreter_with

        return interpreter_with(step.program.dependencies, step.program.requires_python, progress)

    def execute(
        self,
        step: ProgramStep,
        job: Job,
        details: dict[str, Any],
        inputs: Sequence[Result],
        outputs: Mapping[str, Declared],
    ) -> dict[str, Result]:
        from savflow.engine.python import child, recorder  # a cached run starts no process

        program, interpreter = step.program, self.prepare(step, job.progress)
        paths = {branch: job.database.scratch() for branch in outputs}
        request: Request = {
            "runner": self.runner,
            "file": program.file,
            "code": decode_source(job.workflow.files[program.file]) if program.code else "",
            "details": details,
            "inputs": _handed_over(inputs, job),
            "outputs": {
                branch: {"path": str(paths[branch]), "declared": None if columns is None else list(columns)}
                for branch, columns in outputs.items()
            },
            "dry_run": job.dry_run,
            "observe": None,
        }
        reads = None
        if job.cache.writable and program.cache is not False:
            handed = [job.database.folder, *(result.path for result in job.inputs)]
            known = [os.path.abspath(path) for path in (*handed, *self.files(step, job.root))]
            request["observe"] = {"channel": None, "known": known}
            reads = recorder.Recorder(job.root, job.cache)
            reads.ignore(handed)
        secrets = [value for name in program.secrets if (value := os.environ.get(name))]
        job.progress(f"running {job.node.node.id}")
        reply, printed = child.run_child(interpreter, request, job.root, program.timeout, secrets, reads)
        if "error" in reply:
            raise SavflowError(_diagnostic_of(reply["error"], request, job, printed))
        if reads:
            job.reads.append(reads.finish(reply["observed"], secrets, trusted=bool(program.cache)))
        job.notes.extend(printed)
        job.scores.update(reply.get("scores", {}))
        for warning in reply.get("warnings", ()):
            job.report.warning(warning["code"], warning["message"], help=warning["help"])
        return {
            branch: Result(
                paths[branch],
                tuple(Column(name, type_named(type_)) for name, type_ in written["columns"]),
                written["row_count"],
            )
            for branch, written in reply["outputs"].items()
        }


def _handed_over(inputs: Sequence[Result], job: Job) -> list[Input]:
    """A dry run samples only the largest input, so that lookup tables stay whole."""
    largest = max(inputs, key=lambda result: result.row_count, default=None)
    handed: list[Input] = []
    for result in inputs:
        path, select = result.path, result.select()
        sampled = job.dry_run and result is largest and result.row_count > SAMPLE_ROWS
        if sampled:
            # Spread over all the rows, since the first of a sorted table are much alike.
            numbered = f"SELECT *, row_number() OVER () - 1 AS n FROM ({select})"
            chosen = f"n * {SAMPLE_ROWS} % {result.row_count} < {SAMPLE_ROWS}"
            select = f"SELECT * EXCLUDE (n) FROM ({numbered}) WHERE {chosen} ORDER BY n"
            job.notes.append(f"ran on a sample: {SAMPLE_ROWS:,} of {result.row_count:,} rows")
        if sampled or result.keys:
            job.database.save(select, path := job.database.scratch())
        handed.append({"path": str(path), "columns": list(result.columns)})
    return handed


def _diagnostic_of(problem: NodeProblem, request: Request, job: Job, printed: Sequence[str]) -> Diagnostic:
    """The problem at the user's own line, with the calls that led there and what the node printed."""
    node = job.node.node
    help = [problem["help"]] if problem["help"] else []
    if problem["code"] == "missing-package":
        help.append("add its package under `dependencies`")
    lines = request["code"].split("\n")
    numbers = [number for number in dict.fromkeys(reversed(problem["lines"])) if 0 < number <= len(lines)]
    help += [f"called from line {number}: {lines[number - 1].strip()}" for number in numbers[1:]]
    if printed:
        help += ["it printed:", *(f"  {line}" for line in printed)]
    found = Diagnostic("error", problem["code"], problem["message"], "\n    ".join(help) or None, node.id)
    if not numbers:
        return found
    excerpt = lines[numbers[0] - 1]
    return found._replace(
        title=node.title,
        file=request["file"],
        line=numbers[0],
        column=len(excerpt) - len(excerpt.lstrip()) + 1,
        length=len(excerpt.strip()),
        excerpt=excerpt,
    )
