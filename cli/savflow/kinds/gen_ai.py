"""`kind: gen_ai`: asks an AI provider about each row."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import Schema
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import first_column, read_columns
from savflow.kinds.support.providers import ProviderKind
from savflow.steps.gen_ai import ANSWER, GenAi
from savflow.steps.json import JsonStep


class GenAiKind(ProviderKind):
    step_types = ("gen_ai",)

    def expand(self, spec: Json, expansion: Expansion) -> None:
        provider = self.provider(spec, expansion)
        step = GenAi(
            spec["prompt"],
            tuple(spec["send"]),
            provider,
            spec["row_limit"],
            spec.get("recorded"),
            spec.get("recorded_for"),
        )
        answered = expansion.add(step, expansion.input(spec["input"]))
        if spec["flatten"]:
            flatten = JsonStep(ANSWER, False, spec["keep_answer"], read_columns(spec.get("columns")))
            expansion.add(flatten, answered, part="flatten", title=f"Flatten {expansion.node.title}")
        elif "columns" in spec:
            message = f"without `flatten`, this step adds only `{ANSWER}`"
            help = "add `flatten: true` to make columns of an answer in JSON, or remove `columns`"
            expansion.report.error("invalid-value", message, ("columns", ""), help)

    def recover(self, step: GenAi, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        asked = {"input": inputs[0], "prompt": step.prompt, "send": list(step.reads)}
        return asked | self.recover_provider(step) | {"row_limit": step.row_limit}

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        [source] = inputs
        return {"input": source.reference, "send": [first_column(source.schema, "string").name]}


KIND = GenAiKind()
