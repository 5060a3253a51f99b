"""`view`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Viewing(ProjectBase):
    pass
