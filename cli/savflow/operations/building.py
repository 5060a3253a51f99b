"""`check` and `build`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Building(ProjectBase):
    pass
