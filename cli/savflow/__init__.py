"""Keep Savant workflows as small files in git: check them, run them, build them."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from savflow.api import Project
    from savflow.core.diagnostics import Diagnostic, SavflowError

__all__ = ["Diagnostic", "Project", "SavflowError"]


def __getattr__(name: str) -> object:
    # On first use, so that `savflow --help` and a Python node's process load none of it.
    if name not in __all__:
        raise AttributeError(f"module 'savflow' has no attribute {name!r}")
    return getattr(import_module("savflow.api" if name == "Project" else "savflow.core.diagnostics"), name)
