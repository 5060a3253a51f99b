"""`diff`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Comparing(ProjectBase):
    pass
