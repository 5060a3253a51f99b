"""`mv`, `rm` and `bind`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Refactoring(ProjectBase):
    pass
