"""What a Python node's file imports: `from savflow.node import transform, source, model`.

savflow reads a decorator's arguments from the file's text, so each must be written out as a literal.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from savflow.runtime.context import Context

__all__ = ["Context", "model", "source", "transform"]


def transform(
    function: Callable[[Context], Any] | None = None,
    /,
    *,
    name: str | None = None,
    inputs: Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    files: Sequence[str] = (),
    cache: bool | None = None,
    timeout: float | None = None,
    title: str | None = None,
    description: str | None = None,
    group: str | None = None,
    owner: str | None = None,
    tags: Sequence[str] = (),
    allow: Mapping[str, str] | None = None,
) -> Any:
    """Makes a node of a function that takes `ctx` and returns a pandas, Polars or Arrow table.

    The function itself is left as it is, so a unit test can call it.
    """
    return function or (lambda decorated: decorated)


source = model = transform
