"""The `ctx` that a Python node's function is given."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NoReturn

from savflow.runtime.protocol import Input, NodeError


class Context:
    def __init__(self, inputs: Mapping[str, Input], params: Mapping[str, Any], dry_run: bool) -> None:
        self.params = params  # the workflow's parameters, as numbers, text, dates and booleans
        self.dry_run = dry_run  # true under `savflow dry-run`, where an input may be a sample
        self._inputs = inputs

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"`ctx` has no `{name}`; it has `ref(…)`, `params[…]` and `dry_run`")

    def ref(self, node: str, frame: Literal["pandas", "polars", "arrow"] = "pandas") -> Any:
        """The rows of a node or branch, in order. Each call gives a table of its own."""
        from savflow.runtime import tables

        if node not in self._inputs:
            help = f'name it in the decorator: `inputs=["{node}"]`'
            raise NodeError("unknown-node", f"`{node}` is not among this node's inputs", help)
        if frame not in tables.FRAMES:
            help = "use `pandas`, `polars` or `arrow`"
            raise NodeError("invalid-value", f"`frame` cannot be `{frame}`", help)
        return tables.FRAMES[frame](tables.read(self._inputs[node]))
