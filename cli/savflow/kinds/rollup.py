"""`kind: rollup`: aggregates for each group and calendar period."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import DATE, TEMPORAL, Schema
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import Kind, first_column
from savflow.kinds.support.aggregates import draft_aggregates, prepare_aggregates, write_aggregates
from savflow.steps.rollup import Rollup


class RollupKind(Kind):
    step_types = ("rollup",)

    def expand(self, spec: Json, expansion: Expansion) -> None:
        rows = expansion.input(spec["input"])
        aggregates, rows = prepare_aggregates(spec["aggregates"], "rollup", rows, expansion)
        step = Rollup(spec["date"], spec["period"], tuple(spec["group_by"]), aggregates)
        expansion.add(step, rows)

    def recover(self, step: Rollup, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        return {
            "input": inputs[0],
            "date": step.date,
            "period": step.period,
            "group_by": list(step.group_by),
            "aggregates": write_aggregates(step.aggregates),
        }

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        return {
            "input": source.reference,
            DATE: first_column(source.schema, *TEMPORAL).name,
            "group_by": [first_column(source.schema, "string").name],
            "aggregates": draft_aggregates(source.schema),
        }


KIND = RollupKind()
