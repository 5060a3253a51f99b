"""Python's `Decimal`, with no digit lost in arithmetic or in JSON."""

import json
import os
import re
from decimal import MAX_PREC, Context, Decimal
from typing import Any

EXACT = Context(prec=MAX_PREC)  # the default context rounds to 28 digits

_MARK = os.urandom(12).hex()


def exact_json(value: object, **options: Any) -> str:
    """As `json.dumps`, with each `Decimal` as a number that has all its places."""
    # The `json` module cannot write a number from its text, so marked strings stand in for them.
    return re.sub(f'"{_MARK}([^"]*)"', r"\1", json.dumps(value, default=_marked, **options))


def _marked(value: object) -> str:
    if not isinstance(value, Decimal):
        raise TypeError(f"{type(value).__name__} is not a JSON value")
    return f"{_MARK}{value:f}" if abs(value.adjusted()) < 100 else f"{_MARK}{value}"
