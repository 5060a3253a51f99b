"""The columns of a file that its source does not list."""

from collections.abc import Container
from itertools import islice

from savflow.core.diagnostics import failure, listed, suggestion
from savflow.engine.reading.grid import Grid, cell_text
from savflow.engine.reading.headers import HEAD, UNNAMED, filled
from savflow.steps.source import Source


def unlisted_columns(grid: Grid, source: Source, declared: Container[int]) -> list[str]:
    """Those that are dropped. With `other_columns: stop`, any of them fails the run."""
    others = [] if source.open else [at for at in range(len(grid.names)) if at not in declared]
    names = [grid.names[at] for at in others if not UNNAMED.fullmatch(grid.names[at]) or _is_used(grid, at)]
    if names and source.complete:
        some = "a column" if len(names) == 1 else "columns"
        message = f"{grid.label} has {some} that the source does not list: {listed(names)}"
        fixes = "add to `columns`, by hand or with {command}; to leave it out, set `other_columns: drop`"
        help = suggestion(fixes, "edit", "SOURCE", "--from", "FILE")
        raise failure("new-column", message, help)
    return names


def _is_used(grid: Grid, position: int) -> bool:
    """A column with no header may be only a margin, with a remark or the label of a total in it."""
    texts = (
        [cell_text(cell) for cell in cells] for _, cells in islice(grid.records(), HEAD if grid.head else 0)
    )
    rows = [row for row in texts if filled(row) > 1]
    return sum(filled(row[position : position + 1]) for row in rows) * 2 > len(rows)
