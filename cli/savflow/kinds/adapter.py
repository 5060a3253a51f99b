"""`kind: adapter`: picks, names and types columns."""

from collections.abc import Sequence

from savflow.core.columns import BINARY, STRING, VALUE_TYPES, DataType, Schema
from savflow.core.specs import (
    AdapterColumnsKeys,
    AdapterColumnsSpec,
    AdapterKeys,
    AdapterSpec,
    SourceColumnsSpec,
)
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues
from savflow.steps.adapter import Adapter, MappedColumn


class AdapterKind(Kind[AdapterSpec, Adapter]):
    step_types = ("adapter",)

    def expand(self, spec: AdapterSpec, expansion: Expansion) -> None:
        columns = tuple(read_mapped(name, entry) for name, entry in spec["columns"].items())
        expansion.add(Adapter(columns, spec["other_columns"] == "keep"), expansion.input(spec["input"]))

    def recover(self, step: Adapter, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> AdapterKeys:
        columns = {column.name: _written(column) for column in step.columns}
        return {
            "input": inputs[0],
            "columns": columns,
            "other_columns": "keep" if step.passthrough else "drop",
        }

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        columns = {
            column.name: column.type if column.type in VALUE_TYPES else STRING
            for column in source.schema
            if column.type != BINARY
        }
        example = {"Column": {"type": STRING, "required": False}}
        return {"input": source.reference, "columns": columns or example}


def read_mapped(name: str, entry: DataType | AdapterColumnsSpec | SourceColumnsSpec) -> MappedColumn:
    """One entry of `columns`: a type, or a mapping with a `type`."""
    if isinstance(entry, dict):
        return MappedColumn(name, entry["type"], entry.get("from", name), entry["required"])
    return MappedColumn(name, entry, name)


def _written(column: MappedColumn) -> DataType | AdapterColumnsKeys:
    entry = mapped_keys(column)
    return entry if len(entry) > 1 else column.type


def mapped_keys(column: MappedColumn) -> AdapterColumnsKeys:
    entry: AdapterColumnsKeys = {"type": column.type}
    if column.source != column.name:
        entry["from"] = column.source
    if not column.required:
        entry["required"] = False
    return entry


KIND = AdapterKind()
