"""Maps the key paths of a YAML file to the places where its keys and scalars were typed."""

from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate

from savflow.core.positions import KEY, Index, KeyPath, Position, Range, Scalar
from savflow.core.yaml_spans import Span, read_spans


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
