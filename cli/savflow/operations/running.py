"""`plan`, `run` and `inspect`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from savflow.core.columns import Column
from savflow.core.diagnostics import Diagnostic
from savflow.graph.model import Workflow
from savflow.operations.browsing import Browsing
from savflow.project.folder import CACHE_FOLDER

if TYPE_CHECKING:
    from savflow.engine.session import RunOptions, Session


class Rows(NamedTuple):
    """A node's first rows, with the columns that the data really has."""

    columns: tuple[Column, ...]
    rows: list[tuple[Any, ...]]
    row_count: int  # of the whole result
    warnings: tuple[Diagnostic, ...]


class Preview(NamedTuple):
    rows: Rows | None
    errors: tuple[Diagnostic, ...] = ()  # why there are no rows
    skipped: bool = False  # nothing is wrong, but there is no local file or recorded result to run on


class Running(Browsing):
    def inspect(self, node: str, limit: int = 20, options: RunOptions | None = None) -> Rows:
        """The first rows of any node or branch, on the data as it is now. A `limit` of 0 gives all."""
        with self.session(options, keep=True) as session:
            computed = session.compute(self.compile(), [node])[node]
            result = computed.require()
            rows = result.fetch(session.connection, limit or None)
            return Rows(result.columns, rows, result.row_count, computed.diagnostics)

    def preview(
        self, workflow: Workflow, nodes: Iterable[str], limit: int = 5, options: RunOptions | None = None
    ) -> dict[str, Preview]:
        """The first rows of some nodes of any compiled workflow. Writes nothing inside the project."""
        previews = {}
        with self.session(options) as session:
            for node, (result, diagnostics, skipped) in session.compute(workflow, nodes).items():
                if result is None:
                    previews[node] = Preview(None, diagnostics, skipped)
                else:
                    rows = result.fetch(session.connection, limit)
                    previews[node] = Preview(Rows(result.columns, rows, result.row_count, diagnostics))
        return previews

    def session(self, options: RunOptions | None = None, *, keep: bool = False) -> Session:
        """For whole results, of this workflow or any other. With `keep`, they are added to the cache.

        with project.session() as session:
            result = session.compute(workflow, ["filter.large"])["filter.large"].require()
            result.relation(session.connection)  # or `.export(session.connection, path)`
        """
        from savflow.engine.session import RunOptions, Session

        folder = self.root / CACHE_FOLDER
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        writable = keep and os.access(nearest, os.W_OK)
        return Session(self.root, folder, options or RunOptions(), writable=writable)
