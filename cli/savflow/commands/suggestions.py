"""Spells the commands that savflow suggests, so that they see what the current command saw."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from savflow.commands.app import load_command
from savflow.commands.data_options import FLAGS

# Only these two share these options: `--out` is something else to `build` and `view`.
_RUN_COMMANDS = ("plan", "run")
_RUN_FLAGS = ("--nodes", "--out", "--full", "--force", "--append-again")
# `test --update` refuses these, since the case could not repeat what it recorded.
NOT_WITH_UPDATE = ("--source", "--param", "--as-of")


class Invocation(NamedTuple):
    """A command, its `-C`, and the value of each option that is not at its default, by flag."""

    command: str = ""
    directory: str | None = None
    options: Mapping[str, Any] = {}


INVOCATION: ContextVar[Invocation] = ContextVar("invocation", default=Invocation())  # noqa: B039


def command_line(*words: str) -> str:
    """`savflow WORDS`, with each option in force that this command takes, ready to paste."""
    directory = INVOCATION.get().directory
    return shlex.join(["savflow", *(["-C", directory] if directory else []), *words, *_repeated(words)])


def _repeated(words: Sequence[str]) -> list[str]:
    current, _, options = INVOCATION.get()
    between_runs = _RUN_FLAGS if current in _RUN_COMMANDS and words[0] in _RUN_COMMANDS else ()
    flags = ["--all", *between_runs, *FLAGS.values()]
    refused = NOT_WITH_UPDATE if words[0] == "test" and "--update" in words else ()
    flags = [flag for flag in flags if flag in options and flag not in refused]
    if not flags:
        return []
    accepted = {flag for option in load_command(words[0]).params for flag in option.opts}
    return [word for flag in flags if flag in accepted for word in _words(flag, options[flag])]


def _words(flag: str, value: Any) -> list[str]:
    if value is True:
        return [flag]
    values = value if isinstance(value, list | tuple) else [value]
    return [word for each in values for word in (flag, str(each))]
