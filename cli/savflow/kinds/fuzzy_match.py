"""`kind: fuzzy_match`: pairs rows whose texts are alike, by AI."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from savflow.core.columns import STRING, Schema, field_id
from savflow.core.specs import FuzzyMatchKeys, FuzzyMatchOnKeys, FuzzyMatchSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import TemplateValues, first_column
from savflow.kinds.support.providers import ProviderKind
from savflow.steps.fuzzy_match import FuzzyMatch, MatchKey
from savflow.steps.support.providers import FUZZY_MATCH_PROVIDER


class FuzzyMatchKind(ProviderKind[FuzzyMatchSpec, FuzzyMatch]):
    reference_keys = ("left", "right")
    draft_inputs = 2
    step_types = ("fuzzy_match",)
    portable: ClassVar[Mapping[str | None, str]] = {None: FUZZY_MATCH_PROVIDER}

    def expand(self, spec: FuzzyMatchSpec, expansion: Expansion) -> None:
        on = spec["on"]
        left, right = MatchKey(on["left"], on.get("left_id")), MatchKey(on["right"], on.get("right_id"))
        step = FuzzyMatch(
            left, right, self.provider(None, expansion), spec["show_demo_provider"], spec.get("recorded")
        )
        expansion.add(step, expansion.input(spec["left"]), expansion.input(spec["right"]))

    def recover(
        self, step: FuzzyMatch, inputs: Sequence[Reference], schemas: Sequence[Schema]
    ) -> FuzzyMatchKeys:
        on: FuzzyMatchOnKeys = {"left": step.left.column, "right": step.right.column}
        if step.left.id and step.left.id != field_id(step.left.column):
            on["left_id"] = step.left.id
        if step.right.id and step.right.id != field_id(step.right.column):
            on["right_id"] = step.right.id
        return {
            "left": inputs[0],
            "right": inputs[1],
            "on": on,
            "show_demo_provider": step.show_demo_provider,
        }

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        left, right = inputs
        on = {
            "left": first_column(left.schema, STRING).name,
            "right": first_column(right.schema, STRING).name,
        }
        return {"left": left.reference, "right": right.reference, "on": on}


KIND = FuzzyMatchKind()
