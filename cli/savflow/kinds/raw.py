"""`kind: raw`: a Savant step that savflow does not model."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import Schema
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import Kind, first_column, read_columns
from savflow.steps.raw import Raw


class RawKind(Kind):
    reference_keys = ("inputs",)

    def expand(self, spec: Json, expansion: Expansion) -> None:
        step = Raw(
            spec["type"],
            spec["config"],
            len(spec["inputs"]),
            spec["outputs"],
            spec["multisource"],
            read_columns(spec.get("columns")),
            spec.get("recorded"),
        )
        expansion.add(step, *map(expansion.input, spec["inputs"]))

    def recover(self, step: Raw, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        return {
            "type": step.type,
            "inputs": list(inputs),
            "multisource": step.multisource,
            "outputs": step.outputs,
            "config": step.settings,
        }

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        return {"inputs": [source.reference], "fields": [first_column(source.schema, "string").name]}


KIND = RawKind()
