"""Where a file departs from its source's upload settings. We read past these; Savant would not."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime

from savflow.core.columns import name_key
from savflow.core.diagnostics import counted
from savflow.engine.reading.formats.delimited import Delimited
from savflow.engine.reading.formats.text import blocks
from savflow.engine.reading.reports.lines import SourceGrid
from savflow.steps.source import Source
from savflow.steps.support.dataset import SourceColumn, file_type, savant_charset


def differences(
    lines: SourceGrid, source: Source, positions: Sequence[tuple[SourceColumn, int | None]], blank_rows: int
) -> Iterator[str]:
    if source.connector not in ("csv", "excel"):
        return
    grid, upload = lines.grid, source.upload()
    if file_type(grid.path.name) != source.connector:
        yield f"the dataset is {source.connector}, and {grid.label} is not"
    yield from grid.unlike_savant([position for _, position in positions if position is not None])
    if grid.header_index != upload.skip_rows:
        yield f"its header is in row {grid.header_index + 1}, and `skip_rows` is {upload.skip_rows}"
    if isinstance(grid, Delimited):
        if grid.delimiter != upload.delimiter and len(grid.names) > 1:
            yield f"its delimiter is {grid.delimiter!r}, and the source's is {upload.delimiter!r}"
        if savant_charset(grid.encoding) != upload.charset and not all(
            block.isascii() for block in blocks(grid.path)
        ):
            yield f"it is UTF-8, and the source's `encoding` is {source.file.encoding}"
        if grid.has_escaped_formulas:
            yield "savflow wrote it with `escape_formulas`, and Savant would keep each `'`"
        if grid.spaced:
            yield "a space follows each delimiter"
        if not grid.escape and grid.has_backslash_quote():
            yield "it has a backslash before a quote, which Savant takes for an escape"
    if any(column.serial for column in source.columns) and grid.counts_from_1904():
        yield "it numbers its days from 1904, so its dates would be four years early"
    for column, position in positions:
        if position is not None:
            yield from _column_differences(column, lines.names[position], lines.native.get(position, set()))
    if lines.merged_labels:
        yield "it has labels that are merged across rows, which Savant would give only to the first"
    if blank_rows:
        yield f"it has {counted(blank_rows, 'blank row')}, which Savant may keep"


def _column_differences(column: SourceColumn, header: str, stored: set[type]) -> Iterator[str]:
    parsing = column.parsing
    if name_key(header) != name_key(column.header):
        yield f"the header `{column.header}` is spelt `{header}`"
    if stored & {date, datetime} and not column.serial:
        yield f"`{header}` has Excel dates, which reach Savant as serial numbers"
    if column.serial and str in stored and not (parsing.blanks or parsing.on_error == "blank"):
        yield f"`{header}` has dates that are stored as text"
    if stored & {int, float} and (parsing.decimal != "." or parsing.percent):
        yield f"`{header}` has cells that are stored as numbers, not as the text that it declares"
