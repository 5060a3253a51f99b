"""Where each value of a YAML document starts and ends in its text."""

from __future__ import annotations

from collections.abc import Callable, Iterator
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


class Span(NamedTuple):
    """`text[start:end]` is the value as typed, without the comments and blank lines after it."""

    shape: Literal["scalar", "alias", "mapping", "list"]
    start: int
    end: int
    style: str = ""  # a scalar's quote or block mark; `flow` for `[…]` and `{…}`
    value: str = ""
    entries: tuple[YamlEntry, ...] = ()
    target: Span | None = None  # the value that an alias refers to

    def index_of(self, step: str | int) -> int | None:
        if self.shape == "list":
            return step if isinstance(step, int) and step < len(self.entries) else None
        keys = [entry.key and entry.key.value for entry in self.entries]
        return keys.index(step) if isinstance(step, str) and step in keys else None

    def scalars(self) -> Iterator[Span]:
        """The values below it, without their keys."""
        if self.shape == "scalar":
            yield self
        for entry in self.entries:
            yield from entry.value.scalars()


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
