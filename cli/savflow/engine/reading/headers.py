"""Finds a table's header among the first rows of a file, and its declared columns in that header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from savflow.core.columns import name_key
from savflow.engine.reading.reports.cells import is_rule
from savflow.engine.reading.reports.header_rows import header_span, joined
from savflow.steps.source import Source
from savflow.steps.support.naming import column_names

Rows = Sequence[Sequence[str]]

HEAD = 200  # how many rows are searched, past those that a source says to skip
UNNAMED = re.compile(r"Column(_[0-9]+)?")

_NUMBER = re.compile(r"[-+(−]?\W{0,2}[0-9][0-9.,'\s]*\W{0,3}")
_DATE = re.compile(r"[0-9]{1,4}[-/. ]([0-9]{1,2}|[A-Za-z]{3,9})[-/. ][0-9]{2,4}([ T][0-9:.]+)?")
_YEAR = re.compile(r"(19|20)[0-9]{2}")


def loose_key(name: str) -> str:
    """What is left of a header when case, spacing and invisible characters are ignored."""
    return re.sub(r"[\s_\u200b-\u200f\u2060\ufeff\xad]", "", unicodedata.normalize("NFKC", name).casefold())


def stacking_keys(names: Sequence[str]) -> list[str]:
    """What matches each column with those of other files."""
    keys = [loose_key(name) for name in names]
    repeated = {key for key, times in Counter(keys).items() if times > 1}
    return [name if key in repeated else key for name, key in zip(names, keys, strict=True)]


def positions_of(headers: Sequence[str], names: Sequence[str]) -> list[list[int]]:
    """The positions of each declared header. More than one means that it is ambiguous."""
    exact = {name_key(name): index for index, name in enumerate(names)}
    declared = set(map(name_key, headers))
    loose: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        if name_key(name) not in declared:
            loose.setdefault(loose_key(name), []).append(index)
    return [
        [exact[name_key(header)]] if name_key(header) in exact else loose.get(loose_key(header), [])
        for header in headers
    ]


def find_header(rows: Rows, source: Source) -> tuple[int, int]:
    """The index of the header's last row, and how many declared columns it has. `skip_rows` wins a tie."""
    stated, more = source.file.skip_rows, source.file.header_rows - 1
    if not source.file.header:
        return stated or 0, 0
    wanted = {loose_key(column.header) for column in source.columns if not UNNAMED.fullmatch(column.header)}
    best, most = -1, 0
    for index in ([stated] if stated is not None and stated < len(rows) else []) + [*range(len(rows))]:
        header = joined(rows[index : index + more + 1]) if more else rows[index]
        found = len(wanted.intersection(map(loose_key, column_names(header)))) if wanted else 0
        if found > most:
            best, most = index, found
        if most == len(wanted):
            break
    if most:
        return best + more, most
    if stated is None:
        stated = header_span(rows, guess_header(rows)).start if more else guess_header(rows)
    return stated + more, 0


def guess_header(rows: Rows) -> int:
    """The first row that is about as wide as the table and is not a title or a `label: value` line."""
    rows = [[] if is_rule(cell.strip() for cell in row) else row for row in rows]
    widths = [filled(row) for row in rows]
    widest = max(widths, default=0)
    wide = [index for index, width in enumerate(widths) if width * 2 > widest]
    worded = [index for index in wide[:20] if is_worded(rows[index])]
    # A header may leave some columns unnamed, so a narrow row counts if the table follows it directly.
    if wide and wide[0] and wide[0] not in worded and is_worded(rows[wide[0] - 1]):
        start = wide[0] - 1
        while start and widths[start - 1] and widths[start] < 2:
            start -= 1
        if widths[start] > 1:
            return start
    for index in wide:
        later = [other for other in worded if other > index]
        starts = later[:1] + [other for other in later if not widths[other - 1]][:1]
        if not any(_is_preamble(rows[index:start], rows[start : start + 2]) for start in starts):
            return index
    return 0


def _is_preamble(above: Rows, table: Rows) -> bool:
    """Whether wide rows only introduce what may be a table. In doubt they do not, so that no row is lost."""
    first, header = above[0], table[0]
    if filled(header) < filled(first):
        return False
    if first[0].rstrip().endswith(":"):
        return True
    if len(table) > 1 and filled(table[1]) > len(first) < filled(header) and not is_worded(table[1]):
        return True  # a title with a comma in it, which is too short to name the table's columns
    set_apart = not all(map(filled, above))
    if filled(header) > filled(first):
        return set_apart or not is_worded(first)
    labels = all(is_worded(row[:1]) for row in above if filled(row))
    return set_apart and labels and filled(table[-1][:1]) > 0 and not is_worded(table[-1][:1])


def looks_like_data(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether a supposed header has numbers and dates just where the next row does."""
    pairs = [(_shape(a), _shape(b)) for a, b in zip(first, second, strict=False) if a.strip() and b.strip()]
    values = [cell.strip() for cell in first if _shape(cell) != "text"]
    periods = len(values) > 1 and values == [str(number + 1) for number in range(len(values))]
    return not (is_worded(first) or periods) and all(a == b for a, b in pairs)


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def is_worded(row: Sequence[str]) -> bool:
    return filled(row) > 0 and all(_shape(cell) == "text" or _YEAR.fullmatch(cell.strip()) for cell in row)


def _shape(cell: str) -> str:
    return (
        "date" if _DATE.fullmatch(cell.strip()) else "number" if _NUMBER.fullmatch(cell.strip()) else "text"
    )
