"""`kind: explode`: pairs every row of one input with every row of a small one."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import Schema
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import Kind
from savflow.steps.explode import Explode


class ExplodeKind(Kind):
    reference_keys = ("input", "with")
    draft_inputs = 2
    step_types = ("explode",)

    def expand(self, spec: Json, expansion: Expansion) -> None:
        expansion.add(
            Explode(spec.get("max_rows")), expansion.input(spec["input"]), expansion.input(spec["with"])
        )

    def recover(self, step: Explode, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        return {
            "input": inputs[0],
            "with": inputs[1],
            **({"max_rows": step.max_rows} if step.max_rows else {}),
        }

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        large, small = inputs
        return {"input": large.reference, "with": small.reference}


KIND = ExplodeKind()
