"""Shared by the constructors: making a node from a step, checking arguments, and errors."""

import inspect
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from traceback import walk_stack
from typing import Any, Required, TypedDict, TypeVar, cast

from savflow.core.columns import DataType
from savflow.core.diagnostics import Diagnostic, Report, SavflowError, did_you_mean, listed, one_line
from savflow.savant.file_format import NodeDict as NodeDict
from savflow.savant.file_format import default_id, new_node
from savflow.steps import step_class
from savflow.steps.base import Step
from savflow.steps.support.config import Config
from savflow.steps.support.sorting import Sort, SortKey

T = TypeVar("T")
Sorts = Sequence[Sequence[str]]

_DESCENDING = {"asc": False, "dsc": True, "desc": True}


class BuilderError(SavflowError, ValueError):
    """A `ValueError` too, since that is what scripts written for Savant's builder catch."""

    def __str__(self) -> str:
        return "\n".join(map(_by_title, self.diagnostics))


class BuilderWarning(UserWarning):
    """A warning about a flow that still compiles."""


class ColumnSpec(TypedDict, total=False):
    """A column of a source or an adapter."""

    name: Required[str]
    dataType: str
    mappedFrom: str
    required: bool


class NewNode(dict[str, Any]):
    """What a constructor returns. Its attributes are the arguments that a workflow file cannot store."""

    file_name: str | None = None
    profile: Sequence[ColumnSpec] = ()


def refusal(message: str, help: str | None = None, code: str = "invalid-value") -> BuilderError:
    return BuilderError(Diagnostic("error", code, message, help))


def warn(diagnostic: Diagnostic) -> None:
    """Points at the script's own line, however deep in this package the cause was found."""
    packages = (frame.f_globals.get("__package__") for frame, _ in walk_stack(inspect.currentframe()))
    depth = len(list(takewhile(lambda package: package == __package__, packages)))
    warnings.warn(_by_title(diagnostic), BuilderWarning, stacklevel=depth + 1)


def _by_title(diagnostic: Diagnostic) -> str:
    return one_line(diagnostic._replace(node=diagnostic.title or diagnostic.node))


def meaning_of(argument: str, word: object, choices: Mapping[str, T]) -> T:
    if isinstance(word, str) and word in choices:
        return choices[word]
    hint = did_you_mean(str(word), choices) or f"use one of {listed(choices, most=30)}"
    raise refusal(f"`{argument}` cannot be `{word}`", hint)


def one_of(argument: str, word: object, choices: Iterable[T]) -> T:
    return meaning_of(argument, word, {str(choice): choice for choice in choices})


def listing(argument: str, values: Iterable[T] | None) -> list[T]:
    """Refuses a single string, which Python would treat as a list of letters."""
    if isinstance(values, str | dict):
        raise refusal(f"`{argument}` takes a list", f"write it as [{values!r}]")
    return list(values or ())


def sort_of(argument: str, pairs: Sorts | None) -> Sort:
    keys = []
    for pair in listing(argument, pairs):
        if isinstance(pair, str) or len(pair) != 2:
            raise refusal(
                f"`{argument}` cannot contain {pair!r}", 'a sort is a pair such as ("Amount", "dsc")'
            )
        keys.append(SortKey(pair[0], meaning_of(argument, str(pair[1]).lower(), _DESCENDING)))
    return tuple(keys)


def read_step(savant_type: str, name: str, config: Mapping[str, object]) -> Step:
    """Parses a config into a step. Raises for anything that Savant would refuse."""
    report = Report()
    step = step_class(savant_type).from_config(Config(_with_plain_text(dict(config)), report))
    if report.failed:
        raise BuilderError(*(Diagnostic(*finding[:4], title=name) for finding in report.findings))
    return step


def node_of(
    name: str, step: Step, description: str, overrides: Mapping[str, object] | None = None
) -> NodeDict:
    """An unwired node. `overrides` are config keys that the step leaves to others, such as branch flags."""
    if not isinstance(name, str) or not name.strip():
        raise refusal(f"a node cannot be named {name!r}", "give it the title that the canvas should show")
    config = _with_plain_text({**step.config(), **(overrides or {})})
    read_step(step.type, name, config)
    node = new_node(default_id(step.type, name), name, step.type, config, step.inlets, description or "")
    return cast(NodeDict, NewNode(node))


def node_from(savant_type: str, name: str, settings: Mapping[str, object], description: str) -> NodeDict:
    """A node from part of a Savant config. The step checks it and fills in the rest."""
    return node_of(name, read_step(savant_type, name, settings), description)


def _with_plain_text(value: Any) -> Any:
    """A copy with each `DataType` as a plain string, as it would be read from a workflow file."""
    if isinstance(value, dict):
        return {key: _with_plain_text(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_with_plain_text, value))
    return str(value) if isinstance(value, DataType) else value
