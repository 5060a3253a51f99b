"""`kind: fuzzy_match`: pairs rows whose texts are alike, by AI."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from savflow.core.columns import Schema, field_id
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import first_column
from savflow.kinds.support.providers import ProviderKind
from savflow.steps.fuzzy_match import FuzzyMatch, MatchKey
from savflow.steps.support.providers import FUZZY_MATCH_PROVIDER


class FuzzyMatchKind(ProviderKind):
    reference_keys = ("left", "right")
    draft_inputs = 2
    step_types = ("fuzzy_match",)
    portable: ClassVar[Mapping[str | None, str]] = {None: FUZZY_MATCH_PROVIDER}

    def expand(self, spec: Json, expansion: Expansion) -> None:
        left, right = (
            MatchKey(spec["on"][side], spec["on"].get(f"{side}_id")) for side in self.reference_keys
        )
        step = FuzzyMatch(
            left, right, self.provider(spec, expansion), spec["show_demo_provider"], spec.get("recorded")
        )
        expansion.add(step, expansion.input(spec["left"]), expansion.input(spec["right"]))

    def recover(self, step: FuzzyMatch, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        keys = {"left": step.left, "right": step.right}
        on = {side: key.column for side, key in keys.items()}
        on |= {
            f"{side}_id": key.id for side, key in keys.items() if key.id and key.id != field_id(key.column)
        }
        return {
            "left": inputs[0],
            "right": inputs[1],
            "on": on,
            "show_demo_provider": step.show_demo_provider,
        }

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        left, right = inputs
        on = {
            "left": first_column(left.schema, "string").name,
            "right": first_column(right.schema, "string").name,
        }
        return {"left": left.reference, "right": right.reference, "on": on}


KIND = FuzzyMatchKind()
