"""`plan`, `run` and `inspect`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from savflow.core.columns import Column
from savflow.core.diagnostics import Diagnostic, failure
from savflow.graph.model import Workflow
from savflow.operations.base import PathLike, absolute
from savflow.operations.browsing import Browsing
from savflow.state.paths import CACHE_FOLDER, TARGET_FOLDER, confined, in_git_folder
from savflow.state.transaction import locked_for_run

if TYPE_CHECKING:
    from savflow.engine.outputs.writer import WriteOptions
    from savflow.engine.profile import ColumnProfile
    from savflow.engine.reports import NodePlan, RunReport
    from savflow.engine.runs import Run
    from savflow.engine.session import RunOptions, Session


class Rows(NamedTuple):
    """A node's first rows, with the columns that the data really has."""

    columns: tuple[Column, ...]
    rows: list[tuple[Any, ...]]
    row_count: int  # of the whole result
    warnings: tuple[Diagnostic, ...]
    notes: tuple[str, ...] = ()  # of Python nodes: scores, sampling, what they printed


class Preview(NamedTuple):
    rows: Rows | None
    errors: tuple[Diagnostic, ...] = ()  # why there are no rows
    skipped: bool = False  # nothing is wrong, but there is no local file or recorded result to run on


class Running(Browsing):
    @property
    def outputs(self) -> Path:
        """Where a run writes the destinations, unless it is told otherwise."""
        return self.target / "outputs"

    def run(
        self,
        nodes: str | None = None,
        *,
        full: bool = False,
        sources: Mapping[str, PathLike] | None = None,
        out: PathLike | None = None,
        options: RunOptions | None = None,
        workflow: Workflow | None = None,
        force: bool = False,
        append_again: bool = False,
    ) -> RunReport:
        """Runs the nodes that a selector names, or all, and writes their outputs and a manifest.

        `sources` gives other files for some sources, and `workflow` one that is already compiled.
        `force` replaces files in `out` that savflow did not write, or that were edited since.
        `append_again` adds a batch to a file that already has it.
        A node that fails holds back the outputs, and is in the report, not raised.
        """
        from savflow.engine.outputs.writer import WriteOptions

        workflow = (workflow or self._with_sources(sources)).require_valid()
        with self.session(options, keep=True) as session:
            session.progress("waiting for another run of this project")
            with locked_for_run(self.root) as journal:
                session.progress("checking the files")
                run = self._prepared(session, workflow, nodes, out, WriteOptions(full, force, append_again))
                report = run.carry_out(journal)
        self._store_compiler()
        return report

    def plan(
        self,
        nodes: str | None = None,
        *,
        full: bool = False,
        sources: Mapping[str, PathLike] | None = None,
        out: PathLike | None = None,
        options: RunOptions | None = None,
        force: bool = False,
        append_again: bool = False,
    ) -> list[NodePlan]:
        """What `run` would do with each node, and why. Writes nothing."""
        from savflow.engine.outputs.writer import WriteOptions

        workflow = self._with_sources(sources).require_valid()
        with self.session(options) as session:
            return self._prepared(
                session, workflow, nodes, out, WriteOptions(full, force, append_again)
            ).plan()

    def inspect(self, node: str, limit: int = 20, options: RunOptions | None = None) -> Rows:
        """The first rows of any node or branch, on the data as it is now. A `limit` of 0 gives all."""
        with self.session(options, keep=True) as session:
            computed = session.compute(self._with_sources(), [node])[node]
            result = computed.require()
            rows = result.fetch(session.connection, limit or None)
            return Rows(result.columns, rows, result.row_count, computed.diagnostics)

    def profile(self, node: str, options: RunOptions | None = None) -> list[ColumnProfile]:
        """Blanks, distinct values, extremes and totals for each column of a node or branch."""
        from savflow.engine.profile import profile

        with self.session(options, keep=True) as session:
            return profile(session.compute(self._with_sources(), [node])[node].require(), session.connection)

    def columns(self, node: str, options: RunOptions | None = None) -> tuple[Column, ...]:
        """A node's or branch's columns. Data is read only if that decides them."""
        from savflow.engine.session import errors_before

        workflow = self._with_sources()
        compiled, branch = workflow.find_branch(node)
        stream = compiled.outputs.get(branch)
        if stream and not stream.schema.open and not errors_before(workflow, compiled.node.id):
            return stream.schema.columns
        with self.session(options, keep=True) as session:
            return session.compute(workflow, [node])[node].require().columns

    def preview(
        self, workflow: Workflow, nodes: Iterable[str], limit: int = 5, options: RunOptions | None = None
    ) -> dict[str, Preview]:
        """The first rows of some nodes of any compiled workflow. Writes nothing inside the project.

        Python nodes run as in a dry run, on a sample.
        """
        from savflow.engine.session import RunOptions

        previews = {}
        with self.session((options or RunOptions())._replace(dry_run=True)) as session:
            for node, (result, diagnostics, skipped, notes, _) in session.compute(workflow, nodes).items():
                if result is None:
                    previews[node] = Preview(None, diagnostics, skipped)
                else:
                    rows = result.fetch(session.connection, limit)
                    previews[node] = Preview(Rows(result.columns, rows, result.row_count, diagnostics, notes))
        return previews

    def session(self, options: RunOptions | None = None, *, keep: bool = False) -> Session:
        """For whole results, of this workflow or any other. With `keep`, they are added to the cache.

        with project.session() as session:
            result = session.compute(workflow, ["filter.large"])["filter.large"].require()
            result.relation(session.connection)  # or `.export(session.connection, path)`
        """
        from savflow.engine.session import RunOptions, Session

        for part in ("results", "work"):
            confined(self.root, f"{CACHE_FOLDER}/{part}")
        folder = self.root / CACHE_FOLDER
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        writable = keep and os.access(nearest, os.W_OK)
        return Session(self.root, folder, options or RunOptions(), writable=writable)

    def _prepared(
        self,
        session: Session,
        workflow: Workflow,
        nodes: str | None,
        out: PathLike | None,
        writing: WriteOptions,
    ) -> Run:
        from savflow.engine.outputs.artifacts import Folders
        from savflow.engine.runs import Run

        outputs = self.outputs if out is None else absolute(out).resolve()
        if out is not None and in_git_folder(outputs):
            raise failure("unsafe-path", f"`{out}` leads into `.git`", "choose another `--out` folder")
        folders = Folders(self.root / TARGET_FOLDER, self.target, outputs)
        for folder in (self.outputs, folders.upload, folders.intermediate):
            confined(self.root, folder.relative_to(self.root))
        return Run(
            session, workflow, None if nodes is None else self.select(nodes, workflow), folders, writing
        )
