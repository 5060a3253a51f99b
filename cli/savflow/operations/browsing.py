"""`ls` and `lineage`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Browsing(ProjectBase):
    pass
