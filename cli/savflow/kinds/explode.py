"""`kind: explode`: pairs every row of one input with every row of a small one."""

from collections.abc import Sequence

from savflow.core.columns import Schema
from savflow.core.specs import ExplodeKeys, ExplodeSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues
from savflow.steps.explode import Explode


class ExplodeKind(Kind[ExplodeSpec, Explode]):
    reference_keys = ("input", "with")
    draft_inputs = 2
    step_types = ("explode",)

    def expand(self, spec: ExplodeSpec, expansion: Expansion) -> None:
        expansion.add(
            Explode(spec.get("max_rows")), expansion.input(spec["input"]), expansion.input(spec["with"])
        )

    def recover(self, step: Explode, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> ExplodeKeys:
        keys: ExplodeKeys = {"input": inputs[0], "with": inputs[1]}
        if step.max_rows:
            keys["max_rows"] = step.max_rows
        return keys

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        large, small = inputs
        return {"input": large.reference, "with": small.reference}


KIND = ExplodeKind()
