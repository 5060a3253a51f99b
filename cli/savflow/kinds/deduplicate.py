"""`kind: deduplicate`: one row for each key."""

from collections.abc import Sequence

from savflow.core.columns import NUMERIC, TEMPORAL, Schema
from savflow.core.specs import DeduplicateKeys, DeduplicateSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column, read_sort, write_sort
from savflow.steps.deduplicate import Deduplicate


class DeduplicateKind(Kind[DeduplicateSpec, Deduplicate]):
    step_types = ("deduplicate",)

    def expand(self, spec: DeduplicateSpec, expansion: Expansion) -> None:
        flag = spec["duplicates"] == "flag"
        if "flag_column" in spec and not flag:
            message = "`flag_column` has no effect while duplicates are dropped"
            expansion.report.error("invalid-value", message, ("flag_column",), "add `duplicates: flag`")
        keys, sort = tuple(spec["keys"]), read_sort(spec["sort"])
        step = Deduplicate(keys, sort, spec["mode"] == "distinct", flag, spec.get("flag_column"))
        expansion.add(step, expansion.input(spec["input"]))

    def recover(
        self, step: Deduplicate, inputs: Sequence[Reference], schemas: Sequence[Schema]
    ) -> DeduplicateKeys:
        return {
            "input": inputs[0],
            "keys": list(step.keys),
            "sort": write_sort(step.sort),
            "duplicates": "flag" if step.flag else "drop",
            "mode": "distinct" if step.distinct else "keys",
        }

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        return {
            "input": source.reference,
            "keys": [first_column(source.schema).name],
            "sort": [{first_column(source.schema, *TEMPORAL, *NUMERIC).name: "desc"}],
        }


KIND = DeduplicateKind()
