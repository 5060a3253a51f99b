"""`import`, and `check` of a Savant file."""

from __future__ import annotations

import os
from typing import NamedTuple

from savflow.core.diagnostics import Diagnostic, SavflowError
from savflow.operations.base import ProjectBase


class FileCheck(NamedTuple):
    diagnostics: list[Diagnostic]
    nodes: int = 0
    unchecked: tuple[str, ...] = ()  # the titles of steps whose input's columns the file does not tell of


class Importing(ProjectBase):
    @staticmethod
    def check_file(path: str | os.PathLike[str]) -> FileCheck:
        """Checks any Savant file; no project is needed. Mistakes are in the result, not raised."""
        from savflow.compiler.savant_file import open_savant_file

        try:
            checked = open_savant_file(path)
        except SavflowError as error:
            return FileCheck(list(error.diagnostics))
        return FileCheck(checked.diagnostics, len(checked.compiled), tuple(checked.unchecked))
