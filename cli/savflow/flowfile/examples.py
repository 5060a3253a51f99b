"""A node's `example_inputs`, checked as Polars would build them."""

import ast
from typing import Any

from savflow.core.columns import (
    BINARY,
    BOOLEAN,
    INTEGER,
    NUMBER,
    OPEN,
    STRING,
    UNKNOWN,
    Column,
    DataType,
    Schema,
)
from savflow.core.diagnostics import Report, counted
from savflow.core.python_source import literal_text
from savflow.flowfile.design import COMPUTED, Design

_FIELD = "example_inputs"
_TYPES: dict[type, DataType] = {
    str: STRING,
    int: INTEGER,
    float: NUMBER,
    bool: BOOLEAN,
    bytes: BINARY,
}
# Polars takes a column's type from its first value. These may follow one of another type.
_ALSO_FITS = {int: (bool,), float: (int, bool)}


def example_schemas(design: Design, report: Report) -> list[Schema] | None:
    """One for each example; None if they are not written out."""
    examples = design.value(_FIELD)
    if examples is COMPUTED:
        message = (
            f"`{_FIELD}` is not written out, so it cannot be checked and Flowfile will not publish the node"
        )
        report.warning(
            "invalid-example", message, design.place(_FIELD), "use only literals, with dates as text"
        )
        return None
    if not isinstance(examples or [], list) or not all(map(_is_table, examples or [])):
        help = 'write one table for each input, as in `[{"Amount": [1.5, 2.0]}]`'
        report.error("invalid-example", f"`{_FIELD}` is not a list of tables", design.place(_FIELD), help)
        return None
    return [_schema(design, table, report) for table in examples or []]


def standing_in(design: Design, schemas: list[Schema] | None, ports: int, report: Report) -> list[Schema]:
    """What a node with no `inputs` runs on."""
    if schemas is not None and ports and len(schemas) != ports:
        message = (
            f"the node takes {counted(ports, 'input')}, but has {counted(len(schemas), 'example')} to run on"
        )
        report.error("invalid-example", message, ("inputs",), f"name its `inputs`, or give it `{_FIELD}`")
        return [OPEN]
    return [OPEN] if schemas is None else schemas[:ports]


def _is_table(example: Any) -> bool:
    return isinstance(example, dict) and all(isinstance(values, list) for values in example.values())


def _schema(design: Design, table: dict[str, list[Any]], report: Report) -> Schema:
    columns = []
    longest = max(map(len, table.values()), default=0)
    for name, values in table.items():
        keys = (node for node in ast.walk(design.fields[_FIELD]) if literal_text(node) == name)
        at = design.source.at(next(keys, design.fields[_FIELD]))
        present = [value for value in values if value is not None]
        first = type(present[0]) if present else type(None)
        if len(values) < longest:
            message = f"the example's `{name}` has only {len(values)} of {longest} values"
            report.error("invalid-example", message, at, "give all columns the same length")
        elif misfits := [it for it in present if type(it) not in (first, *_ALSO_FITS.get(first, ()))]:
            message = f"the example's `{name}` starts with {present[0]!r}, so Polars rejects {misfits[0]!r}"
            widens = first is int and type(misfits[0]) is float
            report.error(
                "invalid-example", message, at, f"write {present[0]}.0" if widens else "use one type"
            )
        columns.append(Column(name, _TYPES.get(first, UNKNOWN)))
    return Schema(columns)
