"""`kind: vision`: asks an AI provider to read rows out of each document."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import Schema
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import first_column, read_columns, unused_name
from savflow.kinds.support.providers import ProviderKind
from savflow.steps.vision import Vision


class VisionKind(ProviderKind):
    step_types = ("vision",)

    def expand(self, spec: Json, expansion: Expansion) -> None:
        provider, columns = self.provider(spec, expansion), read_columns(spec.get("columns"))
        step = Vision(
            spec["prompt"], spec["column"], provider, columns, spec.get("recorded"), spec.get("recorded_for")
        )
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Vision, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        return {"input": inputs[0], "column": step.column, "prompt": step.prompt} | self.recover_provider(
            step
        )

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        schema = source.schema
        columns = {unused_name("Description", schema): "string", unused_name("Amount", schema): "number"}
        return {
            "input": source.reference,
            "column": first_column(schema, "binary").name,
            "prompt": f"Return one row for each line, with the columns {' and '.join(columns)}.",
            "columns": columns,
        }


KIND = VisionKind()
