"""`init` and `draft`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Self

from savflow.operations.base import ProjectBase


class Drafting(ProjectBase):
    @classmethod
    def init(cls, path: str | os.PathLike[str] = ".", template: str = "sales") -> Self:
        """Starts a project from a template, in git. Overwrites nothing."""
        from savflow.project.scaffold import create_project, template_files

        create_project(Path(path), template_files(template, Path(path)))
        return cls(path)
