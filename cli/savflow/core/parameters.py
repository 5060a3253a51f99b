"""Workflow parameters: a value as it was typed, and the type that it reads as."""

from __future__ import annotations

import re
from typing import NamedTuple

from savflow.core.columns import DataType

_SPELLINGS: dict[DataType, str] = {
    "integer": r"-?(0|[1-9][0-9]{0,17})",
    "number": r"-?(0|[1-9][0-9]*)\.[0-9]+",
    "date": r"[0-9]{4}-[0-9]{2}-[0-9]{2}",
    "boolean": "true|false",
}


class Parameter(NamedTuple):
    """Keeps its text, so that `1.10` beside a text column is still `1.10`."""

    text: str
    type: DataType


def read_parameter(text: str) -> Parameter:
    """Types an unquoted value. Codes such as `0123` and `NO` are text."""
    for data_type, spelling in _SPELLINGS.items():
        if re.fullmatch(spelling, text):
            return Parameter(text, data_type)
    return Parameter(text, "string")
