"""`kind: sample`: the first rows, overall or of each group."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import NUMERIC, Schema
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import Kind, first_column, read_sort, write_sort
from savflow.steps.sample import Sample


class SampleKind(Kind):
    step_types = ("sample",)

    def expand(self, spec: Json, expansion: Expansion) -> None:
        step = Sample(spec["rows"], tuple(spec["group_by"]), read_sort(spec["sort"]))
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Sample, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        group_by, sort = list(step.group_by), write_sort(step.sort)
        return {"input": inputs[0], "rows": step.rows, "group_by": group_by, "sort": sort}

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        return {
            "input": source.reference,
            "sort": [{first_column(source.schema, *NUMERIC).name: "desc"}],
            "group_by": [first_column(source.schema, "string").name],
        }


KIND = SampleKind()
