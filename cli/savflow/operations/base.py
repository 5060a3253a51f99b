"""What every operation stands on: the project's folder, its options, and its compiled workflow."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from savflow.graph.model import DEFAULT_ENVIRONMENT, Files, Workflow
from savflow.project.folder import find_root, read_files
from savflow.project.transaction import settled
from savflow.state.paths import TARGET_FOLDER, confined

if TYPE_CHECKING:
    from savflow.compiler.loop import Compiler

# Below this many newly compiled nodes, storing the compiler's memory costs more than it will save.
_WORTH_STORING = 25


class ProjectBase:
    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        env: str | None = None,
        params: Mapping[str, object] | None = None,
    ) -> None:
        """Opens the project that holds `path`, for one environment and with some parameters replaced."""
        self.root = find_root(Path(path))
        self.env = env or DEFAULT_ENVIRONMENT
        self.params = {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in (params or {}).items()
        }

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

    @cached_property
    def _compiler(self) -> Compiler:
        from savflow.compiler.cache import load_compiler

        return load_compiler(self.root)

    def _store_compiler(self) -> None:
        """Speeds up later commands. Only those that write under `target/` anyway call this."""
        from savflow.compiler.cache import save_compiler

        if self._compiler.expansions >= _WORTH_STORING:
            save_compiler(self._compiler, self.root)
