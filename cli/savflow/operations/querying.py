"""`query`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Querying(ProjectBase):
    pass
