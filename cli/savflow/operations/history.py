"""`history` and `restore`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class History(ProjectBase):
    pass
