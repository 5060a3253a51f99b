"""Mistakes as data: collected by the checks, placed in their file, and rendered last."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, NamedTuple

from savflow.core.columns import UNKNOWN, Column, Schema
from savflow.core.parameters import Parameter
from savflow.core.positions import KeyPath as KeyPath
from savflow.core.positions import Range

Severity = Literal["error", "warning"]
# Where a mistake is: a key path, the text of a key or value, or a range. The first two count from the
# scope that `Report.within` sets.
Place = KeyPath | str | Range | None
Span = tuple[int, int]  # offsets in a text


class Suggestion(str):
    """A help text that names a command. When it is printed, the current options are added to that command."""

    template: str
    command: tuple[str, ...]  # the words after `savflow`


def suggestion(template: str, *command: str) -> Suggestion:
    """As in `suggestion("see the rows with {command}", "inspect", node)`. Pass it wherever a `help` goes."""
    help = Suggestion(template.replace("{command}", f"`{shlex.join(['savflow', *command])}`"))
    help.template, help.command = template, command
    return help


class Fix(NamedTuple):
    """Text to put in place of a range of the file. Lines and columns count from 1; the end is excluded."""

    line: int
    column: int
    end_line: int
    end_column: int
    text: str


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
    path: KeyPath | None = None  # the keys and list positions that lead to it in the file
    subject: str | None = None  # the name that it is about, such as a column that does not exist
    fix: Fix | None = None


class Finding(NamedTuple):
    """A diagnostic that has not yet been placed in its file."""

    severity: Severity
    code: str
    message: str
    help: str | None = None
    at: Place = None
    span: Span | None = None  # narrows a text `at`
    subject: str | None = None
    replacement: str | None = None  # for the text in `span`, or else for `subject`
    scope: KeyPath = ()

    @property
    def path(self) -> KeyPath:
        """As much of its key path as is known without looking in the file."""
        return self.scope if self.at is None or isinstance(self.at, str | Range) else self.scope + self.at

    def suggesting(self, choices: Iterable[str]) -> "Finding":
        """With the choice most like `subject`, if there is one, as its help and its replacement."""
        subject = self.subject or ""
        replacement = meant = closest(subject, choices)
        if meant is None:
            return self
        if self.span and isinstance(self.at, str):
            # Keep the quotes or `@` of a name. A bare column gets backticks, which suit any name.
            typed = self.at[slice(*self.span)]
            bare_column = typed == subject and self.code == "unknown-column"
            replacement = (
                f"`{meant}`" if bare_column else typed.replace(subject, meant) if subject in typed else None
            )
        return self._replace(help=f"did you mean `{meant}`?", replacement=replacement)

    def unplaced(self) -> Diagnostic:
        return Diagnostic(self.severity, self.code, self.message, self.help, subject=self.subject)


class Report:
    """Collects what the checks of one node find, and gives them the workflow's parameters."""

    def __init__(self, parameters: Mapping[str, Parameter] | None = None, savant_file: bool = False) -> None:
        self.parameters = parameters or {}
        # True when the steps come from a Savant file, where our additions to the language do not apply.
        self.savant_file = savant_file
        self.findings: list[Finding] = []

    def error(
        self,
        code: str,
        message: str,
        at: Place = None,
        help: str | None = None,
        span: Span | None = None,
        *,
        subject: str | None = None,
        replacement: str | None = None,
    ) -> None:
        """Something that fails, or gives a wrong result, for certain."""
        self.add(Finding("error", code, message, help, at, span, subject, replacement))

    def warning(
        self,
        code: str,
        message: str,
        at: Place = None,
        help: str | None = None,
        span: Span | None = None,
        *,
        subject: str | None = None,
        replacement: str | None = None,
    ) -> None:
        """A real risk that has a fix."""
        self.add(Finding("warning", code, message, help, at, span, subject, replacement))

    def unknown(
        self, code: str, message: str, name: str, choices: Iterable[str], help: str, at: Place = None
    ) -> None:
        """An error for a name that is not among the choices. `help` is shown if none of them is like it."""
        self.add(Finding("error", code, message, help, at or name, subject=name).suggesting(choices))

    def add(self, *findings: Finding) -> None:
        self.findings += findings

    @contextmanager
    def within(self, *path: str | int) -> Iterator[None]:
        """What is found in the block is about the value at this key path. Scopes nest."""
        start = len(self.findings)
        try:
            yield
        finally:
            self.findings[start:] = [each._replace(scope=path + each.scope) for each in self.findings[start:]]

    @contextmanager
    def capture(self) -> Iterator[list[Finding]]:
        """Keeps what is found in the block out of the report. In the block, `failed` looks only at that."""
        outer, self.findings = self.findings, []
        try:
            yield self.findings
        finally:
            self.findings = outer

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    def raise_errors(self) -> None:
        """For what was not typed in a file, such as an option, and so has no place to point at."""
        if errors := errors_in(finding.unplaced() for finding in self.findings):
            raise SavflowError(*errors)

    def unknown_parameter(self, name: str, at: Place, span: Span | None = None) -> None:
        declared = self.parameters
        help = f"the parameters are {listed(declared)}" if declared else "declare it in savflow.yml"
        finding = Finding(
            "error", "unknown-parameter", f"there is no parameter `{name}`", help, at, span, name
        )
        self.add(finding.suggesting(declared))

    def column(
        self, schema: Schema, name: str, at: Place = None, span: Span | None = None, of: str | None = None
    ) -> Column:
        """Resolves a name. One that is missing is reported, and comes back with an unknown type."""
        found = schema.find(name)
        if found is not None:
            return found
        if not schema.open:
            message = f"{of or schema.label} has no column `{name}`"
            help = f"its columns are {listed(schema.names)}"
            finding = Finding("error", "unknown-column", message, help, at or name, span, name)
            self.add(finding.suggesting(schema.names))
        return Column(name, UNKNOWN)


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
