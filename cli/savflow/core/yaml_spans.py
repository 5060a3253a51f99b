"""Where each key and value of a YAML document starts and ends in its text."""

from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from _ruamel_yaml import (
    AliasEvent,
    CParser,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    StreamEndEvent,
)

from savflow.core.positions import KEY, Index, KeyPath, Position, Range, Scalar


class Span(NamedTuple):
    """`text[start:end]` is the value as typed, without the comments and blank lines after it."""

    shape: Literal["scalar", "alias", "mapping", "list"]
    start: int
    end: int
    style: str = ""  # a scalar's quote or block mark; `flow` for `[…]` and `{…}`
    value: str = ""
    entries: tuple["YamlEntry", ...] = ()
    target: "Span | None" = None  # the value that an alias refers to

    def index_of(self, step: str | int) -> int | None:
        if self.shape == "list":
            return step if isinstance(step, int) and step < len(self.entries) else None
        keys = [entry.key and entry.key.value for entry in self.entries]
        return keys.index(step) if isinstance(step, str) and step in keys else None


class YamlEntry(NamedTuple):
    start: int  # of its key or its dash
    key: Span | None
    value: Span


def read_spans(text: str) -> Span:
    """For valid YAML with no byte-order mark."""
    next_event = CParser(text).get_event
    next_event()
    if type(next_event()) is StreamEndEvent:
        return Span("mapping", len(text), len(text))
    return _read(next_event(), next_event, text.replace("\r", "\n"), {})


@lru_cache(maxsize=256)
def yaml_index(text: str) -> Index:
    """For a file that `read_yaml` accepts and that is not empty. An alias leads to the text at its anchor."""
    # The parser also counts some Unicode characters as line ends, so only its offsets are used.
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    index: dict[KeyPath, Scalar] = {}

    def position(offset: int) -> Position:
        line = bisect_right(line_starts, offset) - 1
        return line, offset - line_starts[line]

    def add(path: KeyPath, span: Span) -> None:
        span = span.target or span
        if span.shape == "scalar":
            at = Range(position(span.start), position(span.end))
            index.setdefault(path, Scalar(span.value, at, span.style))
        for number, (_, key, value) in enumerate(span.entries):
            step = (key.target or key).value if key else number
            if key:
                add((*path, step, KEY), key)
            add((*path, step), value)

    add((), read_spans(text))
    return index


def _read(event: Any, next_event: Callable[[], Any], text: str, anchors: dict[str, Span]) -> Span:
    if type(event) is AliasEvent:
        return Span("alias", event.start_mark.index, event.end_mark.index, target=anchors.get(event.anchor))
    span = _span(event, next_event, text, anchors)
    if event.anchor:
        anchors[event.anchor] = span
    return span


def _span(event: Any, next_event: Callable[[], Any], text: str, anchors: dict[str, Span]) -> Span:
    start, end = event.start_mark.index, event.end_mark.index
    if type(event) is ScalarEvent:
        typed = text[start:end]
        if event.anchor:  # it stays, for its aliases
            start = end - len(typed[len(event.anchor) + 1 :].lstrip())
        return Span("scalar", start, start + len(text[start:end].rstrip()), event.style or "", event.value)

    is_mapping = type(event) is MappingStartEvent
    entries: list[YamlEntry] = []
    while type(inner := next_event()) not in (MappingEndEvent, SequenceEndEvent):
        first = _read(inner, next_event, text, anchors)
        if is_mapping:
            value = _read(next_event(), next_event, text, anchors)
            entries.append(YamlEntry(inner.start_mark.index, first, value))
        elif event.flow_style:
            entries.append(YamlEntry(inner.start_mark.index, None, first))
        else:
            entries.append(
                YamlEntry(_next_dash(text, entries[-1].value.end if entries else start), None, first)
            )
    shape: Literal["mapping", "list"] = "mapping" if is_mapping else "list"
    if not event.flow_style:
        return Span(shape, entries[0].start, entries[-1].value.end, entries=tuple(entries))
    # A pair in a list, as in `[Total: desc]`, has no brace to end it.
    braced = inner.end_mark.index > inner.start_mark.index
    return Span(
        shape, start, inner.end_mark.index if braced else entries[-1].value.end, "flow", "", tuple(entries)
    )


def _next_dash(text: str, position: int) -> int:
    while not (text[position] == "-" and text[position + 1 : position + 2].strip() == ""):
        position = text.index("\n", position) if text[position] == "#" else position + 1
    return position
