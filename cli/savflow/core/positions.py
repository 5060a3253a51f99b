"""Places in a file: key paths, ranges of text, and the index that leads from one to the other."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

KeyPath = tuple[str | int, ...]
Position = tuple[int, int]  # a line and a column, both from 0

# Ends a path that means the key itself and not its value, as in `("columns", "Amount", KEY)`.
KEY = ""


class Range(NamedTuple):
    start: Position
    end: Position
    source: tuple[str, str] | None = None  # a Python file's path and text; None in a YAML file


class Scalar(NamedTuple):
    """A key or a single value, and where it was typed."""

    text: str
    range: Range
    style: str = ""  # in YAML, one of ' " | > unless it is plain


Index = Mapping[KeyPath, Scalar]  # in the file's order

# One change to a document's keys after it was read, such as correcting a misspelt one: old paths by new.
Move = Mapping[KeyPath, KeyPath]


def path_in_file(path: KeyPath, moves: Sequence[Move]) -> KeyPath:
    """The path that a value had before the moves."""
    for move in reversed(moves):
        path = next((old + path[len(new) :] for new, old in move.items() if is_under(path, new)), path)
    return path


def is_under(path: KeyPath, parent: KeyPath) -> bool:
    return path[: len(parent)] == parent
