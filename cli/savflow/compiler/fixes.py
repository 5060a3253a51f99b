"""Turns a finding's replacement into an edit of the file, quoted as its place requires."""

import json
import re
from collections.abc import Sequence

from savflow.core.diagnostics import Finding, Fix, Span
from savflow.core.positions import Range, Scalar

# These could end a plain YAML value, or change its meaning.
_UNSAFE_IN_PLAIN = re.compile(r"[:#,?\[\]{}]|^\s|\s$")


def yaml_fix(finding: Finding, scalar: Scalar, span: Span | None, lines: Sequence[str]) -> Fix | None:
    """Changes as little as it can, so that several fixes in one formula seldom overlap."""
    new, span = finding.replacement, span or _only_occurrence(finding.subject, scalar.text)
    if new is None or span is None:
        return None
    part = narrowed(scalar, span, lines)
    fits = _escaped(scalar.text[slice(*span)], scalar.style) == _text_in(part, lines) and new.isprintable()
    if not scalar.style:
        fits = fits and not _UNSAFE_IN_PLAIN.search(new) and (span[0] > 0 or new[:1].isalnum())
    if fits:
        return _fix(part, _escaped(new, scalar.style))
    if scalar.style in ("|", ">"):
        return None
    value = scalar.text[: span[0]] + new + scalar.text[span[1] :]
    quote = "'" if value.isprintable() else '"'
    return _fix(scalar.range, quote + _escaped(value, quote) + quote)


def python_fix(finding: Finding, at: Range, lines: Sequence[str]) -> Fix | None:
    """Only for a replacement that reads the same in any kind of string literal."""
    new, span = finding.replacement, _only_occurrence(finding.subject, _text_in(at, lines))
    if new is None or span is None or not re.fullmatch(r"[\w .-]+", new):
        return None
    line, column = at.start
    return _fix(Range((line, column + span[0]), (line, column + span[1])), new)


def narrowed(scalar: Scalar, span: Span, lines: Sequence[str]) -> Range:
    """Where a span of a scalar's text is in the file, allowing for quotes, indentation and folded lines."""
    start, end, _ = scalar.range
    first_line, first_column = (start[0] + 1, 0) if scalar.style in ("|", ">") else start
    first_column += scalar.style in ("'", '"')
    in_file = (
        (character, (number, column))
        for number in range(first_line, min(end[0] + 1, len(lines)))
        for column, character in enumerate(lines[number])
        if (number, column) >= (first_line, first_column)
    )
    positions = {}
    for offset, wanted in enumerate(scalar.text):
        if not wanted.isspace() and (found := next((at for typed, at in in_file if typed == wanted), None)):
            positions[offset] = found
    inside = (
        [at for offset, at in positions.items() if span[0] <= offset < span[1]]
        or [at for offset, at in positions.items() if offset >= span[0]][:1]
        or list(positions.values())[-1:]
    )
    return Range(inside[0], (inside[-1][0], inside[-1][1] + 1)) if inside else scalar.range


def _only_occurrence(subject: str | None, text: str) -> Span | None:
    found = list(re.finditer(rf"(?<!\w){re.escape(subject)}(?!\w)", text)) if subject else []
    return found[0].span() if len(found) == 1 else None


def _text_in(at: Range, lines: Sequence[str]) -> str:
    """Up to the end of its first line."""
    return lines[at.start[0]][at.start[1] : at.end[1] if at.end[0] == at.start[0] else None]


def _escaped(text: str, style: str) -> str:
    if style == '"':
        return "".join(
            each if each.isprintable() and each not in '"\\' else json.dumps(each)[1:-1] for each in text
        )
    return text.replace("'", "''") if style == "'" else text


def _fix(at: Range, text: str) -> Fix:
    return Fix(at.start[0] + 1, at.start[1] + 1, at.end[0] + 1, at.end[1] + 1, text)
