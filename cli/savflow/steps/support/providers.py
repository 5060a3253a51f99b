"""The AI providers that every Savant workspace has. Any other id belongs to one workspace."""

from savflow.steps.base import RecordedStep
from savflow.steps.support.config import Config

PORTABLE = {"anthropic": "savant_anthropic", "openai": "savant_openai", "gemini": "savant_gemini"}
FUZZY_MATCH_PROVIDER = "savant-ai-provider-gzilpzflks"


class ProviderStep(RecordedStep):
    """A step that asks an AI provider."""

    provider: str


def portable_name(provider: str) -> str | None:
    return next((name for name, portable in PORTABLE.items() if portable == provider), None)


def read_provider(config: Config, usual: str = PORTABLE["anthropic"]) -> str:
    if config.values.get("providerId") in (None, ""):
        help = f"give it one, such as `{usual}`"
        config.refuse("providerId", "is missing, so Savant silently drops the step on import", help)
        return ""
    return config.text("providerId")


def provider_readout(provider: str) -> str:
    name = portable_name(provider)
    return f"Savant's `{name}` provider" if name else "this workspace's own AI provider"
