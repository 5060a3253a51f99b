"""Runs a Python node's decorated function."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from typing import Any

from savflow.runtime.context import Context
from savflow.runtime.protocol import Reply, Request
from savflow.runtime.serving import load

_PARAMETERS: dict[str, Callable[[str], Any]] = {
    "integer": int,
    "number": float,
    "date": date.fromisoformat,
    "boolean": lambda text: text == "true",
    "string": str,
}


def run(request: Request, reply: Reply) -> dict[str, Any]:
    details = request["details"]
    inputs = dict(zip(details["references"], request["inputs"], strict=True))
    params = {name: _PARAMETERS[type_](text) for name, (text, type_) in details["params"].items()}
    function = getattr(load(request), details["function"])
    return {"": function(Context(inputs, params, request["dry_run"]))}
