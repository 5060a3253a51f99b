"""Workflow parameters: a value as it was typed, and the type that it reads as."""

import re
from typing import NamedTuple

from savflow.core.columns import BOOLEAN, DATE, INTEGER, NUMBER, NUMERIC, STRING, DataType

_PATTERNS: dict[DataType, str] = {
    INTEGER: r"-?(0|[1-9][0-9]{0,17})",
    NUMBER: r"-?(0|[1-9][0-9]*)\.[0-9]+",
    DATE: r"[0-9]{4}-[0-9]{2}-[0-9]{2}",
    BOOLEAN: "true|false",
}


class Parameter(NamedTuple):
    """Keeps its text, so that `1.10` beside a text column is still `1.10`."""

    text: str
    type: DataType

    def has_value(self, text: str) -> bool:
        """As a number, `100` is also `100.0`."""
        if self.type in NUMERIC and read_parameter(text).type in NUMERIC:
            return _trimmed(text) == _trimmed(self.text)
        return text == self.text


def _trimmed(number: str) -> str:
    return number.rstrip("0").rstrip(".") if "." in number else number


def read_parameter(text: str) -> Parameter:
    """Types an unquoted value. Codes such as `0123` and `NO` are text."""
    for data_type, pattern in _PATTERNS.items():
        if re.fullmatch(pattern, text):
            return Parameter(text, data_type)
    return Parameter(text, STRING)
