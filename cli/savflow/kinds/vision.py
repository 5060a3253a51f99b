"""`kind: vision`: asks an AI provider to read rows out of each document."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import Schema
from savflow.core.registry import Json
from savflow.kinds.base import DraftInput, Expansion, first_column, read_columns
from savflow.kinds.providers import ProviderKind
from savflow.steps.vision import Vision


class VisionKind(ProviderKind):
    step_types = ("vision",)

    def expand(self, spec: Json, expansion: Expansion) -> None:
        provider, columns = self.provider(spec, expansion), read_columns(spec.get("columns"))
        step = Vision(spec["prompt"], spec["column"], provider, columns, spec.get("recorded"))
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Vision, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        return {"input": inputs[0], "column": step.column, "prompt": step.prompt} | self.recover_provider(
            step
        )

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        return {"input": source.reference, "column": first_column(source.schema, "binary").name}


KIND = VisionKind()
