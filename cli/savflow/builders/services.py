"""Constructors of the steps that call an AI provider or an API."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.builders.nodes import NodeDict, listing, node_from, node_of
from savflow.steps.fuzzy_match import FuzzyMatch, MatchKey
from savflow.steps.gen_ai import ANSWER, GenAi
from savflow.steps.support.providers import FUZZY_MATCH_PROVIDER, PORTABLE
from savflow.steps.vision import Vision

_PROVIDER = PORTABLE["anthropic"]


def gen_ai(
    name: str,
    prompt: str,
    input_fields: Sequence[str],
    provider_id: str | None = None,
    row_limit: int = 1000,
    description: str = "",
) -> NodeDict:
    """Asks about each row, and adds the reply as the column `gen_ai_output_field()`."""
    step = GenAi(prompt, tuple(listing("input_fields", input_fields)), provider_id or _PROVIDER, row_limit)
    return node_of(name, step, description)


def gen_ai_output_field() -> str:
    """The name of the column that `gen_ai` adds."""
    return ANSWER


def vision(
    name: str, prompt: str, input_field: str, provider_id: str | None = None, description: str = ""
) -> NodeDict:
    """Reads rows out of each document."""
    return node_of(name, Vision(prompt, input_field, provider_id or _PROVIDER), description)


def fuzzy_match(
    name: str,
    lhs_key: str,
    rhs_key: str,
    provider_id: str | None = None,
    show_demo_provider: bool = True,
    description: str = "",
) -> NodeDict:
    """Pairs the rows of two inputs whose texts are alike."""
    provider = provider_id or FUZZY_MATCH_PROVIDER
    step = FuzzyMatch(MatchKey(lhs_key, None), MatchKey(rhs_key, None), provider, bool(show_demo_provider))
    return node_of(name, step, description)


def api_service(
    name: str, url: str, method: str = "GET", result_format: str = "JSON", description: str = ""
) -> NodeDict:
    """Makes one web request for each row. `{{Column}}` in the URL takes the row's value."""
    request = {"url": url, "method": method, "resultFormat": result_format}
    return node_from("apiService", name, {"apiServiceConfig": request}, description)
