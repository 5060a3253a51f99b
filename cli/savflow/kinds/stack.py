"""`kind: stack`: the rows of several inputs, one below the other."""

from collections.abc import Sequence

from savflow.core.columns import Schema
from savflow.core.specs import StackKeys, StackSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues
from savflow.steps.stack import Stack


class StackKind(Kind[StackSpec, Stack]):
    reference_keys = ("inputs",)
    draft_inputs = 2
    draft_takes_more = True
    step_types = ("multi_stack",)

    def expand(self, spec: StackSpec, expansion: Expansion) -> None:
        step = Stack(spec["match_by"] == "position", spec["columns"] == "shared", spec["names_from"])
        expansion.add(step, *map(expansion.input, spec["inputs"]))

    def recover(self, step: Stack, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> StackKeys:
        return {
            "inputs": list(inputs),
            "match_by": "position" if step.by_position else "name",
            "columns": "shared" if step.shared_only else "all",
            "names_from": step.master,
        }

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        return {"inputs": [source.reference for source in inputs]}


KIND = StackKind()
