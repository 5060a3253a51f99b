"""`draft` and `edit`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Drafting(ProjectBase):
    pass
