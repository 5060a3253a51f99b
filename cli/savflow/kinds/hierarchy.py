"""`kind: hierarchy`: aggregates along each row's chain of parents."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations

from savflow.core.columns import Schema
from savflow.core.registry import Json
from savflow.kinds.aggregates import read_aggregates, unused_name, write_aggregates
from savflow.kinds.base import DraftInput, Expansion, Kind
from savflow.steps.hierarchy import Hierarchy

_PARENT_WORDS = ("parent", "manager", "reports", "supervisor", "boss")


class HierarchyKind(Kind):
    step_types = ("hierarchy",)

    def expand(self, spec: Json, expansion: Expansion) -> None:
        aggregates = read_aggregates(spec["aggregates"], "hierarchy", expansion.report)
        expansion.add(Hierarchy(spec["id"], spec["parent"], aggregates), expansion.input(spec["input"]))

    def recover(self, step: Hierarchy, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        return {
            "input": inputs[0],
            "id": step.id,
            "parent": step.parent,
            "aggregates": write_aggregates(step.aggregates),
        }

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        schema = source.schema
        pairs = [
            (own.name, parent.name) for own, parent in permutations(schema, 2) if own.type == parent.type
        ]
        likely = [pair for pair in pairs if any(word in pair[1].lower() for word in _PARENT_WORDS)]
        own_id, parent_id = (likely or pairs or [("Id", "Parent Id")])[0]
        return {
            "input": source.reference,
            "id": own_id,
            "parent": parent_id,
            "aggregates": {unused_name("Level", schema): "COUNT(*)"},
        }


KIND = HierarchyKind()
