"""`kind: adapter`: picks, names and types columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from savflow.core.columns import BINARY, VALUE_TYPES, Schema
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import Kind
from savflow.steps.adapter import Adapter, MappedColumn


class AdapterKind(Kind):
    step_types = ("adapter",)

    def expand(self, spec: Json, expansion: Expansion) -> None:
        columns = tuple(read_mapped(name, entry) for name, entry in spec["columns"].items())
        expansion.add(Adapter(columns, spec["other_columns"] == "keep"), expansion.input(spec["input"]))

    def recover(self, step: Adapter, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        columns = {column.name: write_mapped(column) for column in step.columns}
        return {
            "input": inputs[0],
            "columns": columns,
            "other_columns": "keep" if step.passthrough else "drop",
        }

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        columns: Json = {
            column.name: column.type if column.type in VALUE_TYPES else "string"
            for column in source.schema
            if column.type != BINARY
        }
        stand_in = {"Column": {"type": "string", "required": False}}
        return {"input": source.reference, "columns": columns or stand_in}


def read_mapped(name: str, entry: Any) -> MappedColumn:
    """One entry of `columns`: a type, or a mapping that holds one."""
    if isinstance(entry, dict):
        return MappedColumn(name, entry["type"], entry.get("from", name), entry["required"])
    return MappedColumn(name, entry, name)


def write_mapped(column: MappedColumn, more: Mapping[str, Any] | None = None) -> str | Json:
    entry: Json = {"type": column.type}
    if column.source != column.name:
        entry["from"] = column.source
    if not column.required:
        entry["required"] = False
    entry |= more or {}
    return entry if len(entry) > 1 else column.type


KIND = AdapterKind()
