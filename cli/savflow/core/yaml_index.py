"""Maps the key paths of a YAML file to the places where its keys and scalars were typed."""

from __future__ import annotations

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import Any

from _ruamel_yaml import (
    AliasEvent,
    CParser,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from savflow.core.positions import KEY, Index, KeyPath, Range, Scalar


@lru_cache(maxsize=256)
def yaml_index(text: str) -> Index:
    """For a file that `read_yaml` accepts and that is not empty. An alias leads to the text at its anchor."""
    next_event = CParser(text).get_event
    # The parser also counts some Unicode characters as line ends, so only its offsets are used.
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    anchors: dict[str, Index] = {}

    def scalar(event: Any) -> Scalar:
        start, end = event.start_mark.index, event.end_mark.index
        if event.anchor:
            start = end - len(text[start + len(event.anchor) + 1 : end].lstrip())
        first, last = bisect_right(line_starts, start) - 1, bisect_right(line_starts, end) - 1
        return Scalar(
            event.value,
            Range((first, start - line_starts[first]), (last, end - line_starts[last])),
            event.style,
        )

    def read(event: Any) -> Index:
        """With paths that start at this value."""
        kind = type(event)
        if kind is AliasEvent:
            return anchors[event.anchor]
        found: dict[KeyPath, Scalar] = {(): scalar(event)} if kind is ScalarEvent else {}
        if kind is MappingStartEvent:
            while type(inner := next_event()) is not MappingEndEvent:
                key = read(inner)[()]
                found.setdefault((key.text, KEY), key)
                for path, each in read(next_event()).items():
                    found.setdefault((key.text, *path), each)
        elif kind is SequenceStartEvent:
            number = 0
            while type(inner := next_event()) is not SequenceEndEvent:
                found |= {(number, *path): each for path, each in read(inner).items()}
                number += 1
        if event.anchor:
            anchors[event.anchor] = found
        return found

    next_event()  # the start of the stream
    next_event()  # and of the document
    return read(next_event())
