"""Prints for the commands: results on standard output, progress and questions on standard error."""

import os
import shlex
import sys
from collections.abc import Iterable, Mapping
from typing import NoReturn

import typer

from savflow.core.control_characters import harmless
from savflow.render.json_text import json_text
from savflow.render.suggestions import INVOCATION, command_line, path_word
from savflow.render.text import Styled


def say(text: str = "", color: str | None = None, *, bold: bool = False, err: bool = False) -> None:
    text = harmless(text)
    if (color or bold) and not os.environ.get("NO_COLOR"):
        text = typer.style(text, fg=color, bold=bold or None)
    typer.echo(text, err=err)


def show(lines: Iterable[str | Styled], *, err: bool = False) -> None:
    for line in lines:
        text, color, bold = Styled(line) if isinstance(line, str) else line
        say(text, color, bold=bold, err=err)


def progress(text: str) -> None:
    say(text, err=True)


def suggest(*words: str, reason: str = "", folder: str | os.PathLike[str] | None = None) -> None:
    """Prints `savflow WORDS` as the next command, with the current options. `folder` is entered first."""
    if folder is None:
        show_next(command_line(*words), reason)
    else:
        entered = path_word(os.path.join(INVOCATION.get().directory or "", folder))
        show_next(f"{shlex.join(['cd', entered])} && {shlex.join(['savflow', *words])}", reason)


def show_next(command: str, reason: str = "") -> None:
    say(f"\nNext: {command}" + (f"   # {reason}" if reason else ""), "cyan")


def finish(ok: bool, json_result: Mapping[str, object] | None = None) -> NoReturn:
    """Ends a command with 0 or 1, after printing its result if that was asked for as JSON."""
    if json_result is not None:
        typer.echo(json_text(json_result))
    raise typer.Exit(0 if ok else 1)


def confirmed(question: str) -> bool:
    if not sys.stdin.isatty():
        progress("Nothing written: there is no terminal to ask. Pass --yes to go ahead.")
        return False
    if not (agreed := typer.confirm(question, err=True)):
        progress("Nothing written.")
    return agreed
