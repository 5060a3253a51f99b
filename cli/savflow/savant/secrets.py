"""Puts the values of secrets into a built workflow, and into the steps that a run computes."""

from collections.abc import Mapping
from typing import TypeVar

from savflow.core.diagnostics import failure, listed
from savflow.core.secrets import OPENING, filled, names_in
from savflow.formula.tokens import tokenize
from savflow.savant.credentials import TextLocation, is_formula, map_texts
from savflow.steps.base import RecordedStep, Step

T = TypeVar("T")


def with_secrets(document: T, secrets: Mapping[str, str]) -> T:
    """Values are inserted unescaped, so one that would break the quoting of a formula is an error."""

    def fill(text: str, place: TextLocation) -> str:
        if OPENING not in text:
            return text
        whole: str = filled(text, secrets)
        if is_formula(place) and _kinds(whole) != _kinds(text):
            message = f"the value of {listed(names_in([text.encode()]))} would change the formula around it"
            raise failure("invalid-value", message, "put a backslash before each quote and backslash in it")
        return whole

    complete: T = map_texts(document, fill, TextLocation())
    return complete


def runnable(step: Step, secrets: Mapping[str, str]) -> Step:
    """Raises `KeyError` for a missing secret, unless only Savant needs it, as for a request or a folder."""
    if isinstance(step, RecordedStep) or step.type == "destination":
        return step
    whole: Step = filled(step, secrets)
    if whole != step and not step.local:
        with_secrets(step.config(), secrets)
    return whole


def _kinds(formula: str) -> list[str]:
    return [token.kind for token in tokenize(formula)]
