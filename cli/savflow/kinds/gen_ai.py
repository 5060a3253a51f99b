"""`kind: gen_ai`: asks an AI provider about each row."""

from collections.abc import Sequence

from savflow.core.columns import STRING, Schema
from savflow.core.positions import KEY
from savflow.core.specs import GenAiKeys, GenAiSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import TemplateValues, first_column, read_columns
from savflow.kinds.support.providers import ProviderKind
from savflow.steps.gen_ai import ANSWER, GenAi
from savflow.steps.json import JsonStep
from savflow.steps.support.providers import portable_name


class GenAiKind(ProviderKind[GenAiSpec, GenAi]):
    step_types = ("gen_ai",)

    def expand(self, spec: GenAiSpec, expansion: Expansion) -> None:
        provider = self.provider(spec["provider"], expansion)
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
            expansion.report.error("invalid-value", message, ("columns", KEY), help)

    def recover(self, step: GenAi, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> GenAiKeys:
        keys: GenAiKeys = {"input": inputs[0], "prompt": step.prompt, "send": list(step.reads)}
        if provider := portable_name(step.provider):
            keys["provider"] = provider
        return keys | {"row_limit": step.row_limit}

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        return {"input": source.reference, "send": [first_column(source.schema, STRING).name]}


KIND = GenAiKind()
