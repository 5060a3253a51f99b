"""How commands speak: results on standard output, progress on standard error, users' text made harmless."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import typer

from savflow.commands.suggestions import INVOCATION, command_line
from savflow.core.control_characters import harmless
from savflow.core.diagnostics import Diagnostic, Suggestion, counted, errors_in, location
from savflow.core.plain import plain

_WIDEST_CELL = 48
_WIDEST_EXCERPT = 160


def say(text: str = "", color: str | None = None, *, bold: bool = False, err: bool = False) -> None:
    text = harmless(text)
    if (color or bold) and not os.environ.get("NO_COLOR"):
        text = typer.style(text, fg=color, bold=bold or None)
    typer.echo(text, err=err)


def progress(text: str) -> None:
    say(text, err=True)


def suggest(*words: str, reason: str = "", folder: str | os.PathLike[str] | None = None) -> None:
    """Prints `savflow WORDS` as the next command, with the options in force. `folder` is entered first."""
    if folder is None:
        show_next(command_line(*words), reason)
    else:
        entered = path_word(os.path.join(INVOCATION.get().directory or "", folder))
        show_next(f"{shlex.join(['cd', entered])} && {shlex.join(['savflow', *words])}", reason)


def show_next(command: str, reason: str = "") -> None:
    say(f"\nNext: {command}" + (f"   # {reason}" if reason else ""), "cyan")


def path_word(path: str | os.PathLike[str]) -> str:
    """A path as one word of a command, which is not taken for an option."""
    text = os.fspath(path)
    return os.path.join(os.curdir, text) if text.startswith("-") else text


def completed(diagnostic: Diagnostic) -> Diagnostic:
    """With the options in force in the command that its help suggests."""
    return diagnostic._replace(help=_with_options(diagnostic.help))


def emit_json(value: object, indent: int | None = 2) -> None:
    typer.echo(json.dumps(_with_options(plain(value)), indent=indent))


def _with_options(value: Any) -> Any:
    if isinstance(value, Suggestion):
        return value.template.replace("{command}", f"`{command_line(*value.command)}`")
    if isinstance(value, dict):
        # There can be millions of rows, and they hold no help.
        return {key: entry if key == "rows" else _with_options(entry) for key, entry in value.items()}
    return list(map(_with_options, value)) if isinstance(value, list) else value


def shown_path(path: str | os.PathLike[str]) -> str:
    """Relative to where the user is, unless that would climb far."""
    try:
        relative = os.path.relpath(path)
    except ValueError:  # on another drive
        return os.fspath(path)
    return os.fspath(path) if relative.startswith(os.path.join("..", "..", "..")) else relative


def confirm(question: str, yes: bool) -> None:
    """Returns only with the user's consent."""
    if yes:
        return
    if not sys.stdin.isatty():
        progress("Nothing written: there is no terminal to ask. Pass --yes to go ahead.")
        raise typer.Exit(1)
    if not typer.confirm(question, err=True):
        progress("Nothing written.")
        raise typer.Exit(1)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int] = (), *, cut: bool = True
) -> None:
    first, *rest = table_lines(header, rows, right, cut=cut)
    say(first, bold=True)
    if rest:
        say("\n".join(rest))


def table_lines(
    header: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int] = (), *, cut: bool = True
) -> list[str]:
    """Aligned columns; those whose index is in `right` are right-aligned. `cut` shortens long cells."""
    table = [[_cell(value, cut) for value in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]

    def line(row: Sequence[str]) -> str:
        gaps = [" " * (width - _width(value)) for value, width in zip(row, widths, strict=True)]
        cells = (
            gap + value if index in right else value + gap
            for index, (value, gap) in enumerate(zip(row, gaps, strict=True))
        )
        return "  ".join(cells).rstrip()

    return [line(row) for row in table]


def _cell(value: str, cut: bool) -> str:
    value = harmless(value).replace("\n", "\\n").replace("\t", "\\t")
    return value[: _WIDEST_CELL - 1] + "…" if cut and len(value) > _WIDEST_CELL else value


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def show_diagnostics(diagnostics: Iterable[Diagnostic], *, err: bool = False) -> None:
    for diagnostic in map(completed, diagnostics):
        color = "red" if diagnostic.severity == "error" else "yellow"
        say(f"{diagnostic.severity}[{diagnostic.code}]: {diagnostic.message}", color, bold=True, err=err)
        say("".join(line + "\n" for line in _details(diagnostic)), err=err)


def _details(diagnostic: Diagnostic) -> list[str]:
    margin = " " * len(str(diagnostic.line or 0))
    lines = []
    place = location(diagnostic)
    if diagnostic.excerpt is None and (diagnostic.title or diagnostic.node):
        step = f'"{diagnostic.title}"' if diagnostic.title else diagnostic.node
        place = f"{place}, in {step}" if place else str(step)
    if place:
        lines.append(f"{margin}--> {place}")
    if diagnostic.excerpt is not None and diagnostic.column:
        start = diagnostic.column - 1
        skipped = start - 40 if start > _WIDEST_EXCERPT - 40 else 0
        excerpt = diagnostic.excerpt.replace("\t", " ")[skipped : skipped + _WIDEST_EXCERPT]
        before, marked = excerpt[: start - skipped], excerpt[start - skipped :][: diagnostic.length or 1]
        underline = " " * _width(harmless(before)) + "^" * max(_width(harmless(marked)), 1)
        lines += [f"{margin} |", f"{diagnostic.line} | {excerpt}", f"{margin} | {underline}", f"{margin} |"]
    if diagnostic.help:
        lines.append(f"{margin} = help: {diagnostic.help}")
    return lines


def tally(diagnostics: Collection[Diagnostic]) -> str:
    errors = len(errors_in(diagnostics))
    return f"{counted(errors, 'error')}, {counted(len(diagnostics) - errors, 'warning')}"


def finish(ok: bool, json_result: Mapping[str, Any] | None = None) -> None:
    """Ends a command with 0 or 1, after printing its result if that was asked for as JSON."""
    if json_result is not None:
        emit_json(json_result)
    raise typer.Exit(0 if ok else 1)
