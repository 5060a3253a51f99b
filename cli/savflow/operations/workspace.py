"""What every operation takes: a project's folder, its options, and its compiler."""

from __future__ import annotations

import os
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from savflow.core.diagnostics import failure, listed
from savflow.graph.ids import NodeId, join_node_id, kind_of
from savflow.graph.model import DEFAULT_ENVIRONMENT, Files, Workflow
from savflow.project.folder import find_root, read_files
from savflow.state.paths import TARGET_FOLDER, confined, shown_name
from savflow.state.transaction import settled

if TYPE_CHECKING:
    from savflow.compiler.loop import Compiler
    from savflow.savant.writer import Writer

PathLike = str | os.PathLike[str]
# Below this many newly compiled nodes, storing the compiler's cache costs more than it will save.
_WORTH_STORING = 25


class Workspace:
    def __init__(
        self, path: PathLike, env: str | None, params: Mapping[str, object], sources: Mapping[str, PathLike]
    ) -> None:
        self.root = find_root(Path(path))
        self.env = env or DEFAULT_ENVIRONMENT
        self.params = {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in params.items()
        }
        self.sources = {name: absolute(file) for name, file in sources.items()}
        self.writer: Writer | None = None  # kept between builds, since it caches its work

    @property
    def target(self) -> Path:
        return confined(self.root, f"{TARGET_FOLDER}/{self.env}")

    @property
    def outputs(self) -> Path:
        return self.target / "outputs"

    def files(self) -> dict[str, bytes]:
        return settled(self.root, read_files)

    def compile(self, files: Files | None = None, *, paths: Mapping[NodeId, str] | None = None) -> Workflow:
        from savflow.compiler.settings import Options

        options = Options(self.env, self.params, paths or {})
        return self.compiler.compile(self.files() if files is None else files, options)

    def with_sources(self, sources: Mapping[str, PathLike] | None = None) -> Workflow:
        """The workflow to read data with. `compile` leaves `sources` out: they must not change a build."""
        workflow = self.compile(paths=self.source_paths(sources))
        self.require_sources(workflow, sources=sources)
        return workflow

    def for_run(self, sources: Mapping[str, PathLike] | None = None) -> Workflow:
        """As `with_sources`, but refuses to replace a table in only one of the sources that read it.

        A rule on the other would pass on last month's rows, and let this month's out unchecked.
        """
        given = self.source_paths(sources)
        tables = _tables(self.compile(), self.root) if given else {}
        workflow = self.with_sources(sources)
        for node in filter(tables.__contains__, given):
            if twins := [other for other in tables if tables[other] == tables[node] and other not in given]:
                message = (
                    f"`{node}` was given another file, but {listed(twins)} would still read its usual one"
                )
                help = (
                    f"also pass `--source {twins[0]}=FILE`, with the new file or, to keep it, the usual one"
                )
                raise failure("source-left-behind", message, help)
        return workflow

    def source_paths(self, sources: Mapping[str, PathLike] | None = None) -> dict[NodeId, str]:
        """The `sources` of one call override the project's."""
        given = (*self.sources.items(), *(sources or {}).items())
        return {_source_id(name): shown_name(absolute(file), self.root) for name, file in given}

    def require_sources(self, *workflows: Workflow, sources: Mapping[str, PathLike] | None = None) -> None:
        """Raises unless each name is a source in one of the workflows, since its file would be ignored."""
        for name in (*self.sources, *(sources or ())):
            if not any(_source_id(name) in workflow.nodes for workflow in workflows):
                node = workflows[0].find(name).node
                known = listed(other for other in workflows[0].nodes if kind_of(other) == "source")
                raise failure("unknown-node", f"`{node.id}` is not a source", f"the sources are {known}")

    @cached_property
    def compiler(self) -> Compiler:
        from savflow.compiler.cache import load_compiler

        return load_compiler(self.root)

    def store_compiler(self) -> None:
        """Speeds up later commands. Only those that write under `target/` anyway call this."""
        from savflow.compiler.cache import save_compiler

        if self.compiler.expansions >= _WORTH_STORING:
            save_compiler(self.compiler, self.root)


def absolute(path: PathLike) -> Path:
    """A relative path starts in the current folder."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def _tables(workflow: Workflow, root: Path) -> dict[NodeId, tuple[str, str | None]]:
    """The path and the sheet that each source reads."""
    from savflow.steps.source import Source  # a command that compiles nothing needs no steps

    return {
        step_node.node: (os.path.normpath(root / step.file.path), step.file.range or step.file.sheet)
        for step_node in workflow.steps()
        if isinstance(step := step_node.step, Source) and step.file.path
    }


def _source_id(name: str) -> NodeId:
    return join_node_id("source", name.removeprefix("source."))


def parse_as_of(typed: str | None) -> datetime | None:
    try:
        return None if typed is None else datetime.fromisoformat(typed)
    except ValueError:
        message = f"`{typed}` is not a date such as 2025-03-31, or a time such as 2025-03-31T18:00"
        raise ValueError(message) from None
