"""Groups destinations' rows by the file that they go to, and writes each file."""

from collections.abc import Sequence
from pathlib import Path

from savflow.core.diagnostics import listed
from savflow.engine.database import Database
from savflow.engine.writing.delimited import write_csv
from savflow.engine.writing.partitions import Partition, folded, partitions_of
from savflow.steps.destination import Destination
from savflow.steps.support.query import SqlTable


def partitions_by_file(
    items: Sequence[tuple[Destination, SqlTable]], database: Database
) -> list[list[Partition]]:
    """A table's `name` must be one that DuckDB can read."""
    by_file: dict[str, dict[str, Partition]] = {}
    for step, table in items:
        for partition in partitions_of(step, table, database):
            tab = f"/{step.name}" if partition.is_placeholder else folded(partition.tab)
            first = by_file.setdefault(folded(str(partition.path)), {}).setdefault(tab, partition)
            if first is not partition:
                raise _collision(first, partition)
    return [list(tabs.values()) for tabs in by_file.values()]


def write_file(
    partitions: Sequence[Partition],
    database: Database,
    earlier: Path | None,
    scratch: Path,
    for_savant: bool = False,
) -> int:
    """Writes to `scratch`, and counts the cells that it escaped. `earlier` is the file that is appended to.

    With `for_savant` the file is for upload: numbers keep every digit, and CSV has Savant's escapes.
    """
    if not partitions[0].step.layout.excel:
        return write_csv(partitions[0], database, earlier, scratch, for_savant)
    from savflow.engine.writing.workbooks import write_workbook

    write_workbook(partitions, database, earlier, scratch)
    return 0


def _collision(first: Partition, second: Partition) -> Exception:
    if first.step is second.step:
        values = listed(value for partition in (first, second) for value in partition.values)
        help = "clean the column first, so that its values differ by more than case, length or punctuation"
        return second.refusal("output-clash", f"the values {values} give the same name", help)
    problem = f"both `{first.step.name}` and `{second.step.name}` write it"
    return second.refusal("output-clash", problem, "give one of them another `file` or `tab`")
