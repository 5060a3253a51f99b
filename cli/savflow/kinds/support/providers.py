"""What the AI kinds share: a provider that is either Savant's own or bound per environment."""

from collections.abc import Mapping
from typing import ClassVar, TypeVar

from savflow.graph.expansion import Expansion
from savflow.kinds.base import Kind, SpecT
from savflow.steps.support.providers import PORTABLE, ProviderStep

ProviderStepT = TypeVar("ProviderStepT", bound=ProviderStep)


class ProviderKind(Kind[SpecT, ProviderStepT]):
    # The ids that every workspace has, by the value of the node's `provider` key.
    portable: ClassVar[Mapping[str | None, str]] = dict(PORTABLE.items())

    def provider(self, name: str | None, expansion: Expansion) -> str:
        if expansion.binding and isinstance(expansion.binding, str):
            return expansion.binding
        if expansion.binding:
            message = f"the binding of `{expansion.node.id}` must be an AI provider's id"
            expansion.report.error("invalid-value", message, help="write the id alone, in savflow.yml")
        return self.portable[name]

    def binding(self, step: ProviderStepT) -> str | None:
        """The step's provider id if it belongs to one workspace, and so stays out of the node's file."""
        return None if step.provider in self.portable.values() else step.provider or None
