"""`kind: json`: columns or rows out of JSON text."""

from collections.abc import Sequence

from savflow.core.columns import STRING, Schema
from savflow.core.specs import JsonKeys, JsonSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column, read_columns
from savflow.steps.json import JsonStep


class JsonKind(Kind[JsonSpec, JsonStep]):
    step_types = ("json",)

    def expand(self, spec: JsonSpec, expansion: Expansion) -> None:
        explode = spec["mode"] == "explode"
        if explode and spec["keep_input"]:
            message = "`explode` puts each element in the array's place, so it cannot keep the input"
            help = "remove `keep_input`; to keep the array, copy its column first in a transform"
            expansion.report.error("invalid-value", message, ("keep_input",), help)
        step = JsonStep(spec["column"], explode, spec["keep_input"], read_columns(spec.get("columns")))
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: JsonStep, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> JsonKeys:
        mode = "explode" if step.explode else "flatten"
        return {"input": inputs[0], "column": step.column, "mode": mode, "keep_input": step.keep_input}

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        return {"input": source.reference, "column": first_column(source.schema, STRING).name}


KIND = JsonKind()
