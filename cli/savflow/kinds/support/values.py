"""Single values, as typed in a node file."""

import math
import re
from datetime import date, datetime

from savflow.core.columns import BOOLEAN, DATE, DATETIME, INTEGER, NUMBER, STRING, DataType
from savflow.core.diagnostics import KeyPath, Report
from savflow.formula import Expr, lit, parse

Value = str | int | float | bool

_DECIMAL = r"-?[0-9]{{1,18}}(\.[0-9]{{0,{}}}0*)?"
_EXAMPLES = {
    INTEGER: "1250",
    NUMBER: "1250.5",
    DATE: "2025-07-31",
    DATETIME: "2025-07-31 17:30:00",
    BOOLEAN: "true",
}


def typed_text(value: Value) -> str:
    """The text that was typed. A value becomes a number or a boolean only if that prints as the same text."""
    return value if isinstance(value, str) else str(value).lower()


def parameter_or_text(typed: Value, path: KeyPath, report: Report) -> str | None:
    """The text of a setting that may be written as `@name`. None after a mistake."""
    text = typed_text(typed)
    if not text.startswith("@"):
        return text
    if text[1:] in report.parameters:
        return report.parameters[text[1:]].text
    report.unknown_parameter(text[1:], path)
    return None


def typed_value(value: Value, data_type: DataType | None) -> Expr | None:
    """The value as a constant, of `data_type` if there is one. None if it cannot be read as that."""
    if data_type is None:
        return lit(value)
    text = typed_text(value)
    try:
        if data_type == INTEGER and re.fullmatch("[-+]?[0-9]{1,18}", text):
            return lit(int(text))
        if data_type == NUMBER and "_" not in text and math.isfinite(float(text)):
            return lit(float(text))
        if data_type.scale is not None and re.fullmatch(_DECIMAL.format(data_type.scale), text):
            return parse(text).cast(data_type)
        if data_type == DATE and "-" in text:
            return lit(date.fromisoformat(text))
        if data_type == DATETIME and "-" in text:
            return lit(datetime.fromisoformat(text))
        if data_type == BOOLEAN and text.lower() in ("true", "false"):
            return lit(text.lower() == "true")
        if data_type == STRING:
            return lit(text)
    except ValueError:
        pass
    return None


def value_hint(data_type: DataType) -> str:
    return f"write it like {_EXAMPLES.get(data_type) or format(1250, f'.{data_type.scale}f')}"
