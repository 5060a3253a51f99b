"""A file being checked: read quickly at first, and with positions once there is a mistake to place."""

from __future__ import annotations

from collections.abc import Iterator
from io import BytesIO, TextIOWrapper
from typing import Any, NamedTuple

from savflow.core.diagnostics import Diagnostic, Finding, KeyPath, Report, Span, Text
from savflow.core.registry import Json
from savflow.core.validation import Validator
from savflow.core.yaml_read import read_yaml

MOST_BYTES = 2_000_000


class Document(NamedTuple):
    file: str
    text: str
    raw: Any  # dicts, lists and strings; None if the file cannot be read
    located: bool

    def typed(self, schema: Json, report: Report) -> tuple[Json, bool]:
        """The document as `schema` types it, and whether that is whole enough to work with."""
        if self.raw is None:
            return {}, False
        validator = Validator(report, self.located)
        return validator.conform(self.raw, schema) or {}, validator.usable

    def place(self, finding: Finding, node: str | None = None, title: str | None = None) -> Diagnostic:
        diagnostic = Diagnostic(
            finding.severity,
            finding.code,
            str(finding.message),
            finding.help,
            node,
            title and str(title),
            self.file,
        )
        at = self._text_at(finding)
        if at is None:
            return diagnostic._replace(line=1, column=1) if self.text or self.raw == "" else diagnostic
        file, text = at.origin or (self.file, self.text)
        lines = text.split("\n")
        start, end = (
            _narrowed(at, finding.span, lines) if finding.span and at == finding.at else (at.start, at.end)
        )
        excerpt = lines[min(start[0], len(lines) - 1)]
        length = (end[1] if end[0] == start[0] else len(excerpt)) - start[1]
        return diagnostic._replace(
            file=file, line=start[0] + 1, column=start[1] + 1, length=max(length, 1), excerpt=excerpt
        )

    def _text_at(self, finding: Finding) -> Text | None:
        at = finding.at
        if isinstance(at, Text):
            return at
        if isinstance(at, tuple) and (found := _follow(self.raw, at)):
            return found[0]
        # A name that a kind cut out of a longer value, or made up, has lost its place.
        texts = list(_texts(self.raw)) if isinstance(at, str) and at else []
        for text in [text for text in texts if text == at] or [text for text in texts if str(at) in text]:
            return text
        return next(iter(_follow(self.raw, ("name",)) or _texts(self.raw)), None)


def read_document(file: str, content: bytes, report: Report, locate: bool = False) -> Document:
    if len(content) > MOST_BYTES:
        report.error(
            "limit",
            f"the file is larger than {MOST_BYTES:,} bytes",
            help="split the node, and keep data in `data/`",
        )
        return Document(file, "", None, locate)
    try:
        text = TextIOWrapper(BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        report.error(
            "file-encoding", f"line {line} is not UTF-8", help="save the file again with the encoding UTF-8"
        )
        return Document(file, "", None, locate)
    return Document(file, text, read_yaml(text, report, locate), locate)


def _follow(value: Any, path: KeyPath) -> list[Text]:
    """The scalar at the end of `path`, or else the last key on the way there; empty if there is none."""
    nearest: Any = None
    for step in path:
        if isinstance(value, dict) and step in value:
            nearest = next(key for key in value if key == step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            nearest = next(_texts(value[step]), nearest)
        else:
            break
        value = value[step]
    else:
        nearest = value if path and isinstance(value, Text) and value else nearest
    return [nearest] if isinstance(nearest, Text) else []


def _texts(value: Any) -> Iterator[Text]:
    if isinstance(value, Text):
        yield value
    elif isinstance(value, dict):
        for pair in value.items():
            yield from _texts(list(pair))
    elif isinstance(value, list):
        for entry in value:
            yield from _texts(entry)


def _narrowed(text: Text, span: Span, lines: list[str]) -> tuple[tuple[int, int], tuple[int, int]]:
    """Where a span of a scalar's value stands in the file, through quotes, indentation and folded lines."""
    first_line, first_column = (text.start[0] + 1, 0) if text.style in ("|", ">") else text.start
    first_column += text.style in ("'", '"')
    wanted = [(offset, character) for offset, character in enumerate(text) if not character.isspace()]
    spots: list[tuple[int, tuple[int, int]]] = []
    for number in range(first_line, min(text.end[0] + 1, len(lines))):
        for column, character in enumerate(lines[number]):
            if (
                len(spots) < len(wanted)
                and (number, column) >= (first_line, first_column)
                and character == wanted[len(spots)][1]
            ):
                spots.append((wanted[len(spots)][0], (number, column)))
    inside = [spot for offset, spot in spots if span[0] <= offset < span[1]]
    inside = (
        inside
        or [spot for offset, spot in spots if offset >= span[0]][:1]
        or [spot for _, spot in spots[-1:]]
    )
    return (inside[0], (inside[-1][0], inside[-1][1] + 1)) if inside else (text.start, text.end)
