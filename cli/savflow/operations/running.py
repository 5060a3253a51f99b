"""`plan`, `run` and `inspect`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from savflow.core.columns import Column
from savflow.core.diagnostics import Diagnostic
from savflow.graph.model import Workflow
from savflow.operations.base import PathLike, absolute
from savflow.operations.browsing import Browsing
from savflow.state.paths import CACHE_FOLDER, TARGET_FOLDER, confined

if TYPE_CHECKING:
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
    ) -> RunReport:
        """Runs the nodes that a selector names, or all, and writes their outputs and a manifest.

        `sources` gives other files for some sources, and `workflow` one that is already compiled.
        A node that fails stops only what follows it, and is in the report, not raised.
        """
        from savflow.engine.manifest import write_manifest

        workflow = (workflow or self._with_sources(sources)).require_valid()
        with self.session(options, keep=True) as session, self._only_run(session):
            run = self._prepared(session, workflow, nodes, full, out)
            report = run.carry_out()
            manifest = write_manifest(run, report)
        self._store_compiler()
        return report._replace(manifest=manifest)

    def plan(
        self,
        nodes: str | None = None,
        *,
        full: bool = False,
        sources: Mapping[str, PathLike] | None = None,
        out: PathLike | None = None,
        options: RunOptions | None = None,
    ) -> list[NodePlan]:
        """What `run` would do with each node, and why. Writes nothing."""
        workflow = self._with_sources(sources).require_valid()
        with self.session(options) as session:
            return self._prepared(session, workflow, nodes, full, out).plan()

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
        self, session: Session, workflow: Workflow, nodes: str | None, full: bool, out: PathLike | None
    ) -> Run:
        from savflow.engine.deliveries import Folders
        from savflow.engine.runs import Run

        outputs = self.outputs if out is None else absolute(out)
        folders = Folders(self.target, outputs, self.root / TARGET_FOLDER / "intermediate")
        return Run(session, workflow, None if nodes is None else self.select(nodes, workflow), folders, full)

    @contextmanager
    def _only_run(self, session: Session) -> Iterator[None]:
        """Two runs at once would each take the other's outputs for their own."""
        from filelock import FileLock

        (self.root / CACHE_FOLDER).mkdir(parents=True, exist_ok=True)
        session.progress("waiting for another run of this project")
        with FileLock(self.root / CACHE_FOLDER / "run.lock"):
            session.progress("checking the files")
            yield
