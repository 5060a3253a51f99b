"""What every operation stands on: the project's folder, its options, and its compiled workflow."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from savflow.core.diagnostics import failure, listed
from savflow.graph.model import DEFAULT_ENVIRONMENT, Files, Workflow
from savflow.project.folder import find_root, read_files
from savflow.state.paths import TARGET_FOLDER, confined, shown_name
from savflow.state.transaction import settled

if TYPE_CHECKING:
    from savflow.compiler.loop import Compiler

PathLike = str | os.PathLike[str]

# Below this many newly compiled nodes, storing the compiler's memory costs more than it will save.
_WORTH_STORING = 25


class ProjectBase:
    def __init__(
        self,
        path: PathLike = ".",
        *,
        env: str | None = None,
        params: Mapping[str, object] | None = None,
        sources: Mapping[str, PathLike] | None = None,
    ) -> None:
        """Opens the project that holds `path`, for one environment and with some parameters replaced.

        `sources` gives other files for some sources, to every method that reads data.
        """
        self.root = find_root(Path(path))
        self.env = env or DEFAULT_ENVIRONMENT
        self.params = {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in (params or {}).items()
        }
        self.sources = {name: absolute(file) for name, file in (sources or {}).items()}

    @property
    def target(self) -> Path:
        """Where this environment's workflow file and outputs go."""
        return confined(self.root, f"{TARGET_FOLDER}/{self.env}")

    def files(self) -> dict[str, bytes]:
        """The files that define the workflow, as they are now."""
        return settled(self.root, read_files)

    def compile(self, files: Files | None = None, *, paths: Mapping[str, str] | None = None) -> Workflow:
        """Checks the project's files, or others in their place. Mistakes are in the result, not raised."""
        from savflow.compiler.settings import Options

        return self._compiler.compile(
            self.files() if files is None else files, Options(self.env, self.params, paths or {})
        )

    def _with_sources(self, sources: Mapping[str, PathLike] | None = None) -> Workflow:
        """The workflow to read data with. `compile` leaves `sources` out: they must not change a build."""
        workflow = self.compile(paths=self._source_paths(sources))
        self._require_sources(workflow, sources=sources)
        return workflow

    def _source_paths(self, sources: Mapping[str, PathLike] | None = None) -> dict[str, str]:
        """By node id. The `sources` of one call win over the project's."""
        given = (*self.sources.items(), *(sources or {}).items())
        return {_source_id(name): shown_name(absolute(file), self.root) for name, file in given}

    def _require_sources(self, *workflows: Workflow, sources: Mapping[str, PathLike] | None = None) -> None:
        """Each name must be a source in one of the workflows, or its file would go unread."""
        for name in (*self.sources, *(sources or ())):
            if not any(_source_id(name) in workflow.nodes for workflow in workflows):
                node = workflows[0].find(name).node
                known = listed(other for other in workflows[0].nodes if other.startswith("source."))
                raise failure("unknown-node", f"`{node.id}` is not a source", f"the sources are {known}")

    @cached_property
    def _compiler(self) -> Compiler:
        from savflow.compiler.cache import load_compiler

        return load_compiler(self.root)

    def _store_compiler(self) -> None:
        """Speeds up later commands. Only those that write under `target/` anyway call this."""
        from savflow.compiler.cache import save_compiler

        if self._compiler.expansions >= _WORTH_STORING:
            save_compiler(self._compiler, self.root)


def absolute(path: PathLike) -> Path:
    """A relative path starts where the user is, as for any command."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def _source_id(name: str) -> str:
    return "source." + name.removeprefix("source.")
