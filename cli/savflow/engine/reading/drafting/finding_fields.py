"""Finds the fields of fixed-width text, from the places that are blank in every row."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from savflow.engine.reading.drafting.guessing import Note
from savflow.engine.reading.formats.printed_text import ENDS_IN_AMOUNT, RULE, first_lines
from savflow.engine.reading.headers import is_worded
from savflow.steps.support.dataset import DataFile, FixedField
from savflow.steps.support.naming import column_names

_LINES_SEARCHED = 2000
_RUN = re.compile(r"\S+(?: \S+)*")  # words with single spaces between them
_DELIMITER = re.compile(r"[;|\t]|(?<![0-9]),|,(?![0-9])")  # not the comma in a number

Span = tuple[int, int]


class FoundFields(NamedTuple):
    fields: tuple[FixedField, ...]
    has_header: bool
    skip_rows: int


def with_fields(path: Path, file: DataFile) -> tuple[DataFile, list[Note]]:
    """A layout that was declared stays, unless the file is a report whose columns have moved."""
    found = find_fields(first_lines(path, file.encoding, _LINES_SEARCHED))
    if found is None or (path.suffix.lower() in (".csv", ".tsv") and len(found.fields) < 3):
        return file, []
    if file.layout:
        names = [[field.name for field in fields] for fields in (file.layout, found.fields)]
        has_moved = file.header and found.has_header and set(names[0]) <= set(names[1])
        return file._replace(layout=found.fields) if has_moved else file, []
    advice = "The file is fixed-width text, and `layout` has the columns that line up."
    if not found.has_header:
        advice += (
            " It has no header, so name the fields, and split any that touch by the file's specification."
        )
    return file._replace(layout=found.fields, header=found.has_header, skip_rows=found.skip_rows), [
        Note(advice)
    ]


def find_fields(lines: Sequence[str]) -> FoundFields | None:
    """None unless the lines are laid out in columns, and are not delimited."""
    written = [line for line in lines if line.strip() and not RULE.fullmatch(line)]
    body = _aligned(lines)
    if len(body) < 2 or len(body) * 3 < len(written) - 12:
        return None
    aligned = [lines[index] for index in body]
    # A few lines of prose may line up by chance.
    if _is_delimited(aligned, written[0]) or (len(body) < 5 and not re.search("[0-9]", "".join(aligned))):
        return None
    data = [index for index in body if not is_worded(lines[index].split())] or body[1:]
    header = _header_above(lines, data)
    if header is None:
        data = body
    rows = [lines[index] for index in data]
    spans = _columns(rows, "" if header is None else lines[header])
    if len(spans) < 2:
        return None
    cuts = [
        0,
        *(_cut_between(*pair, rows) for pair in pairwise(spans)),
        max(spans[-1][1], *(len(line.rstrip()) for line in rows)),
    ]
    if header is None:
        cuts[-1] = max(len(line.rstrip()) for line in lines[data[0] :])
    places = list(pairwise(cuts))
    names = column_names(
        ["" if header is None else lines[header][start:end].strip() for start, end in places]
    )
    fields = tuple(FixedField(name, *place) for name, place in zip(names, places, strict=True))
    return FoundFields(fields, header is not None, data[0] if header is None else header)


def _is_delimited(lines: Sequence[str], first: str) -> bool:
    """A name such as `Smith, John` has a comma too, but then a space, and a header has no such comma."""
    is_spaced = ", " in first and not re.search(r"[^,\s] {2,}[^,\s]", first)
    marked = [line for line in lines if _DELIMITER.search(line if is_spaced else line.replace(", ", " "))]
    return len(marked) > 0.8 * len(lines)


def _aligned(lines: Sequence[str]) -> list[int]:
    """The indexes of the lines whose text starts and ends where that of most others does."""
    edges = {
        index: {edge for run in runs for edge in (run.start(), -run.end())}
        for index, line in enumerate(lines)
        if len(runs := list(_RUN.finditer(line))) > 1 and not RULE.fullmatch(line)
    }
    # Titles and headers, which come again on each page, count once.
    distinct = {re.sub(r"(?i)page\W*[0-9]+", "", lines[index]): found for index, found in edges.items()}
    counts = Counter(edge for found in distinct.values() for edge in found)
    least = max(2, 0.4 * max(counts.values(), default=0))
    shared = {edge for edge, count in counts.items() if count >= least}
    matched = {index: len(found & shared) for index, found in edges.items()}
    most = max(matched.values(), default=0)
    return [index for index, count in matched.items() if count >= 2 and count * 2 > most]


def _header_above(lines: Sequence[str], data: Sequence[int]) -> int | None:
    """The nearest line of words above the rows with a heading over most of their columns."""
    spans = _spans([lines[index] for index in data], gap=2)
    for index in range(data[0] - 1, max(-1, data[0] - 8), -1):
        line = lines[index]
        runs = _RUN.findall(line)
        headed = sum(bool(line[start:end].strip()) for start, end in spans)
        if (
            not RULE.fullmatch(line)
            and len(runs) > 1
            and is_worded(runs)
            and max(headed, len(runs)) * 2 > len(spans)
        ):
            return index
    return None


def _columns(rows: Sequence[str], header: str) -> list[Span]:
    """Blocks of text, joined where one space parts them by chance, or a heading stands beside its values."""
    joined: list[Span] = []
    for span in _spans([*_uncrossed(rows, header), header], gap=1):
        if joined and _belong_together(joined[-1], span, rows, header):
            span = joined.pop()[0], span[1]
        joined.append(span)
    return joined


def _uncrossed(rows: Sequence[str], header: str) -> list[str]:
    """Without the few rows, such as a total with a long label, that fill the gaps which the others leave."""
    counts = Counter(at for row in rows for at, letter in enumerate(row) if letter != " ")
    starts = [run.start() for run in _RUN.finditer(header)][1:]
    rare = {at - 1 for at in starts if 0 < counts[at - 1] * 2 < counts[at]}
    return [row for row in rows if not any(len(row[at - 1 : at + 2].replace(" ", "")) == 3 for at in rare)]


def _belong_together(left: Span, right: Span, rows: Sequence[str], header: str) -> bool:
    headed = [bool(header[start:end].strip()) for start, end in (left, right)]
    values = [[text for row in rows if (text := row[start:end]).strip()] for start, end in (left, right)]
    if headed[0] != headed[1] and bool(values[0]) != bool(values[1]):
        return True
    if right[0] - left[1] > 1:
        return False
    if header:
        is_column = len(values[1]) >= 0.8 * len(rows) or _are_amounts(rows, right)
        return not (all(headed) and all(values) and is_column)
    if _are_amounts(rows, left):
        return right[1] - right[0] < 3  # `CR` is the amount's sign, and `EUR` another field
    # With no header, one space ends a field after a code or a date that fills it.
    return not all(
        re.fullmatch(r"(?=.*[0-9])\S{4,}", text) and len(text) == left[1] - left[0] for text in values[0]
    )


def _cut_between(left: Span, right: Span, rows: Sequence[str]) -> int:
    """Text grows to the right and an amount to the left, so the gap goes to whichever may need it."""
    if not _are_amounts(rows, right):
        return right[0]
    return left[1] + 1 if _are_amounts(rows, left) else (left[1] + right[0] + 1) // 2


def _are_amounts(rows: Sequence[str], span: Span) -> bool:
    values = [text for row in rows if (text := row[span[0] : span[1]].strip())]
    return bool(values) and all(map(ENDS_IN_AMOUNT.fullmatch, values))


def _spans(lines: Sequence[str], gap: int) -> list[Span]:
    """The stretches where some line has text, with at least `gap` blanks between them."""
    used = {at for line in lines for at, letter in enumerate(line) if letter != " "}
    picture = "".join("x" if at in used else " " for at in range(max(used, default=0) + 1))
    return [found.span() for found in re.finditer(f"x+(?: {{1,{gap - 1}}}x+)*" if gap > 1 else "x+", picture)]
