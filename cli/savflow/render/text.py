"""Lines of text, tables and paths. A renderer yields lines; a front end prints or joins them."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from savflow.core.control_characters import harmless

_WIDEST_CELL = 48


class Styled(NamedTuple):
    text: str
    color: str | None = None
    bold: bool = False


Lines = Iterator[str | Styled]


def unstyled(line: str | Styled) -> str:
    """A line's text, with the control characters in users' text made harmless."""
    return harmless(line if isinstance(line, str) else line.text)


def shown_path(path: str | os.PathLike[str]) -> str:
    """The path relative to the current folder, unless that needs three or more `..`."""
    try:
        relative = os.path.relpath(path)
    except ValueError:  # on another drive
        return os.fspath(path)
    return os.fspath(path) if relative.startswith(os.path.join("..", "..", "..")) else relative


def table_lines(
    header: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int] = (), *, cut: bool = True
) -> Lines:
    first, *rest = aligned(header, rows, right, cut=cut)
    yield Styled(first, bold=True)
    if rest:
        yield "\n".join(rest)


def aligned(
    header: Sequence[str], rows: Iterable[Sequence[str]], right: Collection[int] = (), *, cut: bool = True
) -> list[str]:
    """Aligned columns; those whose index is in `right` are right-aligned. `cut` shortens long cells."""
    table = [[_cell(value, cut) for value in row] for row in (header, *rows)]
    widths = [max(map(display_width, column)) for column in zip(*table, strict=True)]

    def line(row: Sequence[str]) -> str:
        gaps = [" " * (width - display_width(value)) for value, width in zip(row, widths, strict=True)]
        cells = (
            gap + value if index in right else value + gap
            for index, (value, gap) in enumerate(zip(row, gaps, strict=True))
        )
        return "  ".join(cells).rstrip()

    return [line(row) for row in table]


def _cell(value: str, cut: bool) -> str:
    value = harmless(value).replace("\n", "\\n").replace("\t", "\\t")
    return value[: _WIDEST_CELL - 1] + "…" if cut and len(value) > _WIDEST_CELL else value


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # slow to load, and most text is ASCII

    return cell_len(text)
