"""Mistakes as data: collected by the checks, placed in their file, and rendered last."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from savflow.core.columns import Column, Schema
from savflow.core.parameters import Parameter

Severity = Literal["error", "warning"]
KeyPath = tuple[str | int, ...]
# Where a mistake is: the very string that was read from the file, or the keys that lead to a value.
Place = str | KeyPath | None
Span = tuple[int, int]


class Text(str):
    """A string that remembers where it was typed (lines and columns count from 0).

    A node is first checked on plain strings. Only if that finds something is it read and checked
    again on these, so a check places a mistake just by passing on the string that it was given.
    """

    start: tuple[int, int]
    end: tuple[int, int]
    style: str  # YAML's: empty for a plain value, else one of ' " | >
    origin: tuple[str, str] | None = None  # a Python file's path and text, if it was typed there


class Suggestion(str):
    """A help text that names a command. Whoever prints it adds the options in force to that command."""

    template: str
    command: tuple[str, ...]  # the words after `savflow`


def suggestion(template: str, *command: str) -> Suggestion:
    """As in `suggestion("see the rows with {command}", "inspect", node)`. Pass it wherever a `help` goes."""
    help = Suggestion(template.replace("{command}", f"`{shlex.join(['savflow', *command])}`"))
    help.template, help.command = template, command
    return help


class Diagnostic(NamedTuple):
    severity: Severity
    code: str
    message: str
    help: str | None = None
    node: str | None = None
    title: str | None = None
    file: str | None = None
    line: int | None = None
    column: int | None = None
    length: int | None = None
    excerpt: str | None = None


class Finding(NamedTuple):
    """A diagnostic that has not yet been placed in its file."""

    severity: Severity
    code: str
    message: str
    help: str | None
    at: Place
    span: Span | None


class Report:
    """Collects what the checks of one node find, and tells them what they may rely on."""

    def __init__(self, parameters: Mapping[str, Parameter] | None = None, savant_file: bool = False) -> None:
        self.parameters = parameters or {}
        # True when the steps come from a Savant file, where our additions to the language do not apply.
        self.savant_file = savant_file
        self.findings: list[Finding] = []

    def error(
        self, code: str, message: str, at: Place = None, help: str | None = None, span: Span | None = None
    ) -> None:
        """Something that fails, or gives a wrong result, for certain. `span` narrows a string `at`."""
        self.findings.append(Finding("error", code, message, help, at, span))

    def warning(
        self, code: str, message: str, at: Place = None, help: str | None = None, span: Span | None = None
    ) -> None:
        """A real risk that has a fix."""
        self.findings.append(Finding("warning", code, message, help, at, span))

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    def raise_errors(self) -> None:
        """For what was not typed in a file, such as an option, and so has no place to point at."""
        if errors := errors_in(Diagnostic(*finding[:4]) for finding in self.findings):
            raise SavflowError(*errors)

    def unknown_parameter(self, name: str, at: Place, span: Span | None = None) -> None:
        declared = self.parameters
        hint = did_you_mean(name, declared) or (
            f"the parameters are {listed(declared)}" if declared else "declare it in savflow.yml"
        )
        self.error("unknown-parameter", f"there is no parameter `{name}`", at, hint, span)

    def column(
        self, schema: Schema, name: str, at: Place = None, span: Span | None = None, of: str | None = None
    ) -> Column:
        """Resolves a name. One that is missing is reported, and comes back with an unknown type."""
        found = schema.find(name)
        if found is not None:
            return found
        if not schema.open:
            hint = did_you_mean(name, schema.names) or f"its columns are {listed(schema.names)}"
            self.error(
                "unknown-column", f"{of or schema.label} has no column `{name}`", at or name, hint, span
            )
        return Column(name, "unknown")


class SavflowError(Exception):
    """A failure that the user can put right. Anything else that reaches a front end is our bug."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(one_line(diagnostic) for diagnostic in self.diagnostics)


def failure(
    code: str,
    message: str,
    help: str | None = None,
    *,
    node: str | None = None,
    file: str | None = None,
    line: int | None = None,
) -> SavflowError:
    """An error with a single diagnostic, to raise."""
    return SavflowError(Diagnostic("error", code, message, help, node=node, file=file, line=line))


def errors_in(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]


def location(diagnostic: Diagnostic) -> str:
    return ":".join(str(part) for part in (diagnostic.file, diagnostic.line, diagnostic.column) if part)


def one_line(diagnostic: Diagnostic) -> str:
    place = location(diagnostic) or diagnostic.node
    text = f"{diagnostic.severity}[{diagnostic.code}]: {diagnostic.message}"
    return (f"{place}: " if place else "") + text + (f" ({diagnostic.help})" if diagnostic.help else "")


def closest(word: str, choices: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    kind, dot, name = word.casefold().partition(".")
    for match in get_close_matches(word.casefold(), by_folded, cutoff=0.66):
        # Two ids are not alike just because their kind is the same.
        if not match.startswith(kind + dot) or not dot or get_close_matches(name, [match.partition(".")[2]]):
            return by_folded[match]
    return None


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    match = closest(word, choices)
    return None if match is None else f"did you mean `{match}`?"


def listed(names: Iterable[object], most: int = 12) -> str:
    quoted = [f"`{name}`" for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest or "none"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def with_article(kind: str) -> str:
    """As in `a filter`, `an adapter` and `an xml`."""
    return f"{'an' if kind[0] in 'aeioux' else 'a'} {kind}"
