"""`kind: rollup`: aggregates for each group and calendar period."""

from collections.abc import Sequence

from savflow.core.columns import STRING, TEMPORAL, Schema
from savflow.core.specs import RollupKeys, RollupSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column
from savflow.kinds.support.aggregates import draft_aggregates, prepare_aggregates, write_aggregates
from savflow.steps.rollup import Rollup


class RollupKind(Kind[RollupSpec, Rollup]):
    step_types = ("rollup",)

    def expand(self, spec: RollupSpec, expansion: Expansion) -> None:
        rows = expansion.input(spec["input"])
        aggregates, rows = prepare_aggregates(spec["aggregates"], "rollup", rows, expansion)
        step = Rollup(spec["date"], spec["period"], tuple(spec["group_by"]), aggregates)
        expansion.add(step, rows)

    def recover(self, step: Rollup, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> RollupKeys:
        return {
            "input": inputs[0],
            "date": step.date,
            "period": step.period,
            "group_by": list(step.group_by),
            "aggregates": write_aggregates(step.aggregates),
        }

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        return {
            "input": source.reference,
            "date": first_column(source.schema, *TEMPORAL).name,
            "group_by": [first_column(source.schema, STRING).name],
            "aggregates": draft_aggregates(source.schema),
        }


KIND = RollupKind()
