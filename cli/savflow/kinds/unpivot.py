"""`kind: unpivot`: columns become rows."""

from collections.abc import Sequence

from savflow.core.columns import NUMERIC, STRING, Schema
from savflow.core.positions import KEY
from savflow.core.specs import UnpivotKeys, UnpivotSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column, unused_name
from savflow.steps.unpivot import Unpivot


class UnpivotKind(Kind[UnpivotSpec, Unpivot]):
    step_types = ("unpivot",)

    def expand(self, spec: UnpivotSpec, expansion: Expansion) -> None:
        keep = "keep" in spec
        if keep == ("unpivot" in spec):
            help = "list the columns that become rows under `unpivot`, or else those that stay under `keep`"
            if keep:
                expansion.report.error(
                    "invalid-value", "both `unpivot` and `keep` are set", ("keep", KEY), help
                )
            else:
                expansion.report.error("missing-key", "`unpivot` or `keep` is missing", help=help)
            return
        step = Unpivot(tuple(spec["keep" if keep else "unpivot"]), keep, spec["names_to"], spec["values_to"])
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Unpivot, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> UnpivotKeys:
        keys: UnpivotKeys = {"input": inputs[0]}
        keys["keep" if step.keep else "unpivot"] = list(step.selected)
        return keys | {"names_to": step.name_column, "values_to": step.value_column}

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        schema = source.schema
        numeric = [column.name for column in schema if column.type in NUMERIC]
        return {
            "input": source.reference,
            "unpivot": numeric or [first_column(schema).name],
            "keep": [first_column(schema, STRING).name],
            "names_to": unused_name("Name", schema),
            "values_to": unused_name("Value", schema),
        }


KIND = UnpivotKind()
