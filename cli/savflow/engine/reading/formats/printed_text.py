"""Text whose columns are known by their places in the line: fixed-width files, and lists framed by `|`."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path
from statistics import median_low

from savflow.core.diagnostics import Finding, suggestion
from savflow.engine.database import Database
from savflow.engine.reading.formats.broken_rows import CUT_OFF
from savflow.engine.reading.formats.row_grid import RowGrid
from savflow.engine.reading.formats.text import encoding_of, open_text, unfinished_line
from savflow.engine.reading.grid import Record
from savflow.engine.reading.headers import HEAD, filled
from savflow.steps.source import Source
from savflow.steps.support.naming import column_names

RULE = re.compile(r"[-=_+|:*\s]*[-=_]{3}[-=_+|:*\s]*")
_MOVED = suggestion("correct `layout`, by hand or with {command}", "edit", "SOURCE", "--from", "FILE")
_DIGIT = re.compile("[0-9]")
_NUMBER = re.compile(r"[-+(]?\W?[0-9][0-9.,']*[-)%]?")
ENDS_IN_AMOUNT = re.compile(r".*[0-9][.,][0-9]{2}[-)]?")


def lines_of(path: Path, encoding: str) -> Iterator[str]:
    """Without their ends, and without the marks that start a printer's page or end a DOS file."""
    with open_text(path, encoding) as file:
        yield from (line.strip("\r\n\f\x1a") for line in file)


def first_lines(path: Path, declared_encoding: str, count: int = HEAD) -> list[str]:
    return list(islice(lines_of(path, encoding_of(path, declared_encoding)), count))


class _Printed(RowGrid):
    def __init__(self, path: Path, source: Source, database: Database) -> None:
        super().__init__(path, database)
        self._encoding = encoding_of(path, source.file.encoding)
        self._faults: list[Finding] = []
        self._first_lines = list(islice(lines_of(path, self._encoding), (source.file.skip_rows or 0) + HEAD))

    def findings(self) -> Iterator[Finding]:
        return iter(self._faults)

    def _fault(self, number: int, problem: str, help: str) -> None:
        """Only the first, and none for a title."""
        if self.names and number > self.header_index + self._has_header and not self._faults:
            self._faults.append(Finding("error", "broken-row", f"{self.label}: row {number} {problem}", help))


class FixedWidth(_Printed):
    """With a header it is a printed report, whose titles and labels may run across the columns."""

    def __init__(self, path: Path, source: Source, database: Database) -> None:
        super().__init__(path, source, database)
        self._fields, self._is_report = source.file.layout, source.file.header
        rows = [cells for line in self._first_lines if filled(cells := self._cut(line)) > 1]
        self._usual_cells = median_low([*map(filled, rows)] or [0])
        self._starts_with_digits = sum(bool(_DIGIT.search(cells[0])) for cells in rows) * 2 > len(rows)
        self._right_edges = {field.end for field in self._fields} | {
            word.end()
            for line in self._first_lines
            for word in re.finditer(r"\S+", line)
            if not any(word.start() < field.start < word.end() for field in self._fields)
        }
        self.find_table(source)
        if not self._is_report:
            self.names = column_names([field.name for field in self._fields])
        elif self._cut(self._first_lines[self.header_index])[:-1] != self.head[self.header_index][:-1]:
            message = (
                f"{self.label}: the header in row {self.header_index + 1} does not line up with `layout`"
            )
            self._faults.append(Finding("error", "broken-row", message, _MOVED))

    def all_rows(self) -> Iterator[Record]:
        number, line, lengths = 0, "", set()
        for number, next_line in enumerate(lines_of(self.path, self._encoding), 1):
            lengths.add(len(line))
            line = next_line
            if RULE.fullmatch(line):
                yield number, [line.strip(), *[""] * (len(self._fields) - 1)]
                continue
            if line[self._fields[-1].end :].strip() and not self._is_report:
                self._fault(number, "goes on past the last field", "widen that field in `layout`, or add one")
            yield number, self._report_cells(number, line) if self._is_report else self._cut(line)
        is_short = number > 2 and len(line) not in lengths and len(line) < self._fields[-1].end
        if is_short and re.match(r"\s*\S*[0-9]", line) and unfinished_line(self.path):
            self._fault(number, "is shorter than the others: the file seems cut off", CUT_OFF)

    def _cut(self, line: str) -> list[str]:
        return [line[field.start : field.end].strip() for field in self._fields]

    def _report_cells(self, number: int, line: str) -> list[str]:
        """A word across two fields stays whole: a number goes to the right one, and text to the left."""
        cells = self._cut(line)
        has_number = any(map(_NUMBER.fullmatch, cells))
        is_label = self._starts_with_digits and has_number and cells[0] and not _DIGIT.search(cells[0])
        is_data = filled(cells) >= self._usual_cells and has_number and not is_label
        starts, ends = [field.start for field in self._fields], [field.end for field in self._fields]
        ends[-1] = len(line)
        for at, (left, right) in enumerate(pairwise(self._fields)):
            cut = max(right.start, starts[at])
            if left.end != right.start:
                continue
            if at == 0 and is_label:
                cut = max(cut, _end_of_label(line, (line + " ").index(" ", len(line) - len(line.lstrip()))))
            if cut == right.start and len(line[cut - 1 : cut + 1].strip()) == 2:
                start, end = line.rfind(" ", 0, cut) + 1, (line + " ").index(" ", cut)
                if _NUMBER.fullmatch(line[start:end]) and line[cut:end] in ("-", ")"):
                    cut = end
                elif _NUMBER.fullmatch(line[start:end]):
                    cut = max(start, starts[at])
                    # A sign may follow the digits.
                    if not any(edge > right.start and edge in self._right_edges for edge in (end - 1, end)):
                        self._fault(number, f"has a number across the start of `{right.name}`", _MOVED)
                elif ENDS_IN_AMOUNT.fullmatch(line[start:end]):
                    if not _NUMBER.fullmatch(cells[at + 1]) or line[cut - 1] in "0123456789.,-(":
                        self._fault(
                            number,
                            f"has text that runs into `{right.name}`",
                            _MOVED,
                        )
                elif not is_data:
                    cut = _end_of_label(line, end)
            ends[at] = starts[at + 1] = cut
        return [line[start:end].strip() for start, end in zip(starts, ends, strict=True)]


class FramedList(_Printed):
    """As SAP prints a list: `|Document  |    Amount|`. Quotes mean nothing in it, and spaces only pad."""

    def __init__(self, path: Path, source: Source, database: Database) -> None:
        super().__init__(path, source, database)
        framed = [_bars(line) for line in self._first_lines if _is_framed(line)]
        self._bars = max(framed, key=framed.count)
        self.find_table(source)

    def all_rows(self) -> Iterator[Record]:
        width = len(self._bars) - 1
        for number, line in enumerate(lines_of(self.path, self._encoding), 1):
            bars = _bars(line)
            if RULE.fullmatch(line) or not line.lstrip().startswith("|"):
                cells = [line.strip().strip("|")]
            else:
                # A `|` in a value is not where the other rows have one.
                bars = self._bars if set(self._bars) <= set(bars) else bars
                cells = [line[start + 1 : end].strip() for start, end in pairwise(bars)]
                if len(cells) > width:
                    self._fault(
                        number, f"has {len(cells)} cells, but the header has {width}", "export it again"
                    )
                elif not line.rstrip().endswith("|"):
                    self._fault(number, "does not end in `|`: it seems cut off", "export it again")
            yield number, [*cells[:width], *[""] * (width - len(cells))]

    def unlike_savant(self, positions: Collection[int]) -> Iterator[str]:
        yield "it is a list with a frame of `|`"


def is_framed_list(lines: Sequence[str]) -> bool:
    """Its rows start and end with `|`, and unlike delimited text it has rules or padding."""
    barred = [line for line in lines if line.count("|") > 2 and not RULE.fullmatch(line)]
    framed = [line for line in barred if _is_framed(line)]
    places = Counter(_bars(line) for line in framed if " |" in line or "| " in line)
    is_drawn = any(map(RULE.fullmatch, lines)) or max(places.values(), default=0) * 2 > max(len(framed), 2)
    return len(framed) * 2 > len(barred) and len(framed) * 4 > sum(map(bool, lines)) - 20 and is_drawn


def _is_framed(line: str) -> bool:
    return line.count("|") > 2 and line.strip()[0] == line.strip()[-1] == "|" and not RULE.fullmatch(line)


def _bars(line: str) -> tuple[int, ...]:
    return tuple(found.start() for found in re.finditer(r"\|", line))


def _end_of_label(line: str, end: int) -> int:
    """A label goes on over single spaces, up to an amount."""
    while (word := re.compile(r" (\S+)").match(line, end)) and not ENDS_IN_AMOUNT.fullmatch(word[1]):
        end = word.end()
    return end
