"""`watch`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Watching(ProjectBase):
    pass
