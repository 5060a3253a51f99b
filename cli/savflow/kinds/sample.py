"""`kind: sample`: the first rows, overall or of each group."""

from collections.abc import Sequence

from savflow.core.columns import NUMERIC, STRING, Schema
from savflow.core.specs import SampleKeys, SampleSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column, read_sort, write_sort
from savflow.steps.sample import Sample


class SampleKind(Kind[SampleSpec, Sample]):
    step_types = ("sample",)

    def expand(self, spec: SampleSpec, expansion: Expansion) -> None:
        step = Sample(spec["rows"], tuple(spec["group_by"]), read_sort(spec["sort"]))
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Sample, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> SampleKeys:
        group_by, sort = list(step.group_by), write_sort(step.sort)
        return {"input": inputs[0], "rows": step.rows, "group_by": group_by, "sort": sort}

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        return {
            "input": source.reference,
            "sort": [{first_column(source.schema, *NUMERIC).name: "desc"}],
            "group_by": [first_column(source.schema, STRING).name],
        }


KIND = SampleKind()
