"""`test` and `diff --data`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Proving(ProjectBase):
    pass
