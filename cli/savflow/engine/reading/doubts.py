"""Values that fit their column, but would probably be read as the wrong day. A run stops at them."""

from typing import NamedTuple

from savflow.core.columns import DATETIME
from savflow.engine.reading import values
from savflow.steps.support.dataset import SourceColumn

# As Excel's day numbers these are the years 2100 to 2752, but 202503 is March and 310325 its last day.
_NO_DAY_NUMBERS = "BETWEEN 73051 AND 311299"


class Doubt(NamedTuple):
    condition: str
    problem: str  # follows the value in a message
    help: str


def doubts(cell: str, column: SourceColumn) -> list[Doubt]:
    found = []
    if column.serial:
        text = values.bare(cell, column.parsing)
        problem = "is a number that, as one of Excel's dates, would be after the year 2099"
        help = 'make it a date in the file, or say how the column is written: `format: "%Y%m"` or `"%d%m%y"`'
        found.append(Doubt(f"TRY_CAST({text} AS DOUBLE) {_NO_DAY_NUMBERS}", problem, help))
    if moves := changes_day(cell, column):
        help = "add `zone: local` to the column to keep the day and the time as written, or `zone: utc`"
        found.append(Doubt(moves, "falls on another day in UTC", help))
    return found


def guarded(value: str, cell: str, column: SourceColumn) -> str:
    """The SQL `value`, which now raises `MISFIT` where the cell is in doubt."""
    stops = [f"WHEN {doubt.condition} THEN error('{values.MISFIT}')" for doubt in doubts(cell, column)]
    return f"CASE {' '.join(stops)} ELSE {value} END" if stops else value


def changes_day(cell: str, column: SourceColumn) -> str | None:
    """The condition that a time is on another day in UTC, if the column can have one and names no `zone`."""
    parsing = column.parsing
    if parsing.zone:
        return None
    if "%z" in (parsing.format or ""):
        local = column._replace(parsing=parsing._replace(zone="local"))
        return f"CAST({values.parsed(cell, column)} AS DATE) <> CAST({values.parsed(cell, local)} AS DATE)"
    if column.serial or (column.type == DATETIME and not parsing.format):
        text = values.bare(cell, parsing)
        written = f"TRY_CAST(regexp_extract({text}, '[0-9]+-[0-9]+-[0-9]+') AS DATE)"
        return f"CASE WHEN strlen({cell}) > 19 THEN CAST({values.timestamp(text)} AS DATE) <> {written} END"
    return None
