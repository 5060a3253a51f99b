"""`kind: raw`: a Savant step that savflow does not model."""

from collections.abc import Sequence

from savflow.core.columns import STRING, Schema
from savflow.core.specs import RawKeys, RawSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column, read_columns
from savflow.steps.raw import Raw


class RawKind(Kind[RawSpec, Raw]):
    reference_keys = ("inputs",)

    def expand(self, spec: RawSpec, expansion: Expansion) -> None:
        step = Raw(
            spec["type"],
            spec["config"],
            len(spec["inputs"]),
            spec["outputs"],
            spec["multisource"],
            read_columns(spec.get("columns")),
            spec.get("recorded"),
        )
        expansion.add(step, *map(expansion.input, spec["inputs"]))

    def recover(self, step: Raw, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> RawKeys:
        return {
            "type": step.type,
            "inputs": list(inputs),
            "multisource": step.multisource,
            "outputs": step.outputs,
            "config": step.settings,
        }

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        return {"inputs": [source.reference], "fields": [first_column(source.schema, STRING).name]}


KIND = RawKind()
