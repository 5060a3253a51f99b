"""Blank rows, which are not data."""

from savflow.engine.reading.grid import Grid


def has_values(grid: Grid) -> str:
    """The condition that a row is not blank. A CASE stops at the first cell that has a value."""
    if not grid.laid_out:
        return "true"
    tests = (
        f"t{index} IS NOT NULL" if index in grid.types else f"t{index} >= '!' OR trim(t{index}) <> ''"
        for index in range(len(grid.names))
    )
    return f"CASE {' '.join(f'WHEN {test} THEN true' for test in tests)} END"
