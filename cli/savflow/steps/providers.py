"""The AI providers that every Savant workspace has. Any other id belongs to one workspace."""

from __future__ import annotations

PORTABLE = {"anthropic": "savant_anthropic", "openai": "savant_openai", "gemini": "savant_gemini"}
FUZZY_MATCH_PROVIDER = "savant-ai-provider-gzilpzflks"


def portable_name(provider: str) -> str | None:
    return next((name for name, portable in PORTABLE.items() if portable == provider), None)


def provider_readout(provider: str) -> str:
    name = portable_name(provider)
    return f"Savant's `{name}` provider" if name else "this workspace's own AI provider"
