"""`plan`, `run` and `inspect`."""

from __future__ import annotations

from savflow.operations.base import ProjectBase


class Running(ProjectBase):
    pass
