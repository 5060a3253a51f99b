"""`kind: vision`: asks an AI provider to read rows out of each document."""

from collections.abc import Sequence

from savflow.core.columns import BINARY, NUMBER, STRING, Schema
from savflow.core.specs import VisionKeys, VisionSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import TemplateValues, first_column, read_columns, unused_name
from savflow.kinds.support.providers import ProviderKind
from savflow.steps.support.providers import portable_name
from savflow.steps.vision import Vision


class VisionKind(ProviderKind[VisionSpec, Vision]):
    step_types = ("vision",)

    def expand(self, spec: VisionSpec, expansion: Expansion) -> None:
        provider, columns = self.provider(spec["provider"], expansion), read_columns(spec.get("columns"))
        step = Vision(
            spec["prompt"], spec["column"], provider, columns, spec.get("recorded"), spec.get("recorded_for")
        )
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Vision, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> VisionKeys:
        keys: VisionKeys = {"input": inputs[0], "column": step.column, "prompt": step.prompt}
        if provider := portable_name(step.provider):
            keys["provider"] = provider
        return keys

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        schema = source.schema
        columns = {unused_name("Description", schema): STRING, unused_name("Amount", schema): NUMBER}
        return {
            "input": source.reference,
            "column": first_column(schema, BINARY).name,
            "prompt": f"Return one row for each line, with the columns {' and '.join(columns)}.",
            "columns": columns,
        }


KIND = VisionKind()
