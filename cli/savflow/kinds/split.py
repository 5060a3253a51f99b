"""`kind: split`: cuts text at a separator, into rows or into columns."""

from collections.abc import Sequence

from savflow.core.columns import STRING, Schema
from savflow.core.specs import SplitKeys, SplitSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column, read_columns
from savflow.steps.split import Split, part_name


class SplitKind(Kind[SplitSpec, Split]):
    step_types = ("split",)

    def expand(self, spec: SplitSpec, expansion: Expansion) -> None:
        into_rows, columns = spec["into"] == "rows", read_columns(spec.get("columns"))
        step = Split(spec["column"], spec["separator"], into_rows, spec["trim"], spec["keep_input"], columns)
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Split, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> SplitKeys:
        return {
            "input": inputs[0],
            "column": step.column,
            "separator": step.separator,
            "into": "rows" if step.into_rows else "columns",
            "trim": step.trim,
            "keep_input": step.keep_input,
        }

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        column = first_column(source.schema, STRING).name
        return {"input": source.reference, "column": column, "columns": {part_name(column, None): STRING}}


KIND = SplitKind()
