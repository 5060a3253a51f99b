"""`dry-run` and `apply`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Applying(ProjectBase):
    pass
