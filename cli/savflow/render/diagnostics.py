"""Diagnostics for a terminal, and as annotations for GitHub."""

from collections.abc import Collection, Iterable

from savflow.core.control_characters import harmless
from savflow.core.diagnostics import Diagnostic, Suggestion, counted, errors_in, location
from savflow.render.suggestions import command_line
from savflow.render.text import Lines, Styled, display_width

_WIDEST_EXCERPT = 160


def with_options(help: Suggestion) -> str:
    return help.template.replace("{command}", f"`{command_line(*help.command)}`")


def completed(diagnostic: Diagnostic) -> Diagnostic:
    """Adds the current options to the command that its help suggests."""
    help = diagnostic.help
    return diagnostic._replace(help=with_options(help)) if isinstance(help, Suggestion) else diagnostic


def diagnostic_lines(diagnostics: Iterable[Diagnostic]) -> Lines:
    for diagnostic in map(completed, diagnostics):
        color = "red" if diagnostic.severity == "error" else "yellow"
        yield Styled(f"{diagnostic.severity}[{diagnostic.code}]: {diagnostic.message}", color, bold=True)
        yield "".join(line + "\n" for line in _details(diagnostic))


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
        underline = " " * display_width(harmless(before)) + "^" * max(display_width(harmless(marked)), 1)
        lines += [f"{margin} |", f"{diagnostic.line} | {excerpt}", f"{margin} | {underline}", f"{margin} |"]
    if diagnostic.help:
        lines.append(f"{margin} = help: {diagnostic.help}")
    return lines


def tally(diagnostics: Collection[Diagnostic]) -> str:
    errors = len(errors_in(diagnostics))
    return f"{counted(errors, 'error')}, {counted(len(diagnostics) - errors, 'warning')}"


def github_annotation(diagnostic: Diagnostic) -> str:
    """One of GitHub Actions' workflow commands."""
    step = f" in {diagnostic.title}" if diagnostic.title else ""
    end = diagnostic.column + diagnostic.length - 1 if diagnostic.column and diagnostic.length else None
    properties = {
        "file": diagnostic.file,
        "line": diagnostic.line,
        "col": diagnostic.column,
        "endColumn": end,
        "title": diagnostic.code + step,
    }
    given = ",".join(f"{key}={_escaped(str(value), ':,')}" for key, value in properties.items() if value)
    message = diagnostic.message + (f"\nhelp: {diagnostic.help}" if diagnostic.help else "")
    return f"::{diagnostic.severity} {given}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    return "".join(
        f"%{ord(character):02X}" if character in "%\r\n" + also else character for character in text
    )
