"""A comparison of rows in words, the same for a terminal, a pull request and a JUnit report."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from savflow.core.diagnostics import counted, listed
from savflow.render.diff import column_words
from savflow.render.rows import cell_text
from savflow.render.text import Lines, Styled, aligned

if TYPE_CHECKING:
    from savflow.engine.comparing.row_diff import RowDiff


_COLORS = {"+": "green", "-": "red", "~": "yellow"}


class SideLabels(NamedTuple):
    """What the two sides are called, and the rows that only one of them has."""

    old: str = "Old"
    new: str = "New"
    removed: str = "removed"
    added: str = "added"


def row_summary(rows: RowDiff, labels: SideLabels) -> str:
    counts = {labels.removed: rows.removed, labels.added: rows.added, "changed": rows.changed}
    parts = [f"{counted(count, 'row')} {word}" for word, count in counts.items() if count]
    if rows.reordered:
        parts.append("the same rows, sorted differently")
    if any(rows.columns):
        parts.append(f"columns: {column_words(rows.columns)}")
    return ", ".join(parts) or f"the same {counted(rows.new_rows, 'row')}"


def example_lines(rows: RowDiff) -> list[str]:
    added, removed, changed = rows.examples
    marked = [*(("-", row) for row in removed), *(("+", row) for row in added)]
    lines = []
    if marked:
        # Sort the old and new versions of a row next to each other.
        marked.sort(key=lambda pair: _place(next(iter(pair[1].values()))))
        names = list(marked[0][1])
        right = [at for at, name in enumerate(names, 1) if any(_is_number(row[name]) for _, row in marked)]
        cells = ([mark, *map(_shown, row.values())] for mark, row in marked)
        lines += aligned([" ", *names], cells, right, cut=False)
    for key, old, new in changed:
        values = (
            f"{name}: {_shown(old[name]) or '(blank)'} -> {_shown(new[name]) or '(blank)'}" for name in old
        )
        lines.append(f"~  {_key_words(key)}:  {';  '.join(values)}".replace("\n", "\\n"))
    more = rows.added + rows.removed + rows.changed - len(marked) - len(changed)
    if lines and more:
        lines.append(f"   and {more:,} more")
    return lines


def report_lines(rows: RowDiff, labels: SideLabels, asked_key: bool) -> list[str]:
    """How rows were matched, the totals, and examples."""
    if rows.repeated_key:
        key, count = rows.repeated_key
        matching = f"The key is not unique: {count:,} rows have {_key_words(key)}. Compared as whole rows."
    elif rows.key:
        matching = f"Matched by {listed(rows.key)}."
    elif asked_key:
        matching = "It lacks the key on one side or both. Compared as whole rows."
    else:
        matching = "Compared as whole rows; --key COLUMN would show which values changed."
    if rows.same:
        return [matching] if rows.repeated_key else []
    counts = ("Rows", rows.old_rows, rows.new_rows, rows.new_rows - rows.old_rows)
    sums = (total._replace(column=f"Sum of {total.column}") for total in rows.totals)
    cells = (
        [name, _amount(old), _amount(new), _amount(difference, "+") if difference else ""]
        for name, old, new, difference in (counts, *sums)
    )
    table = aligned(["", labels.old, labels.new, "Difference"], cells, (1, 2, 3))
    examples = example_lines(rows)
    return [matching, "", *table, *([""] if examples else []), *examples]


def marked_lines(lines: Iterable[str]) -> Lines:
    for line in lines:
        yield Styled(f"  {line}".rstrip(), _COLORS.get(line[:1]))


def _shown(value: Any) -> str:
    text = cell_text(value)
    return f'"{text}"' if text != text.strip() else text


def _key_words(key: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {_shown(value) or '(blank)'}" for name, value in key.items())


def _amount(value: float | Decimal | None, sign: str = "") -> str:
    if isinstance(value, Decimal):
        return format(value, f"{sign},f")
    return "" if value is None else format(value, f"{sign}," if isinstance(value, int) else f"{sign},.15g")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _place(value: Any) -> tuple[bool, Any]:
    return value is not None, value
