"""`savflow query`."""

import csv
import sys
from typing import Annotated

import typer

from savflow.commands import output
from savflow.commands.data_options import DataOptions, reads_data, working
from savflow.commands.options import Limit, RowsFormat
from savflow.render.diagnostics import diagnostic_lines
from savflow.render.rows import row_lines, rows_as_json, write_csv


@reads_data
def command(
    metrics: Annotated[list[str] | None, typer.Option(metavar="A,B", help="The metrics, by name.")] = None,
    dimensions: Annotated[
        list[str] | None,
        typer.Option(metavar="X,Y", help="What to split them by. A date takes a period: `Day__month`."),
    ] = None,
    filter: Annotated[
        list[str] | None, typer.Option(metavar="FORMULA", help="Measure only these rows. Repeatable.")
    ] = None,
    order_by: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help='Such as "revenue desc,Region".')
    ] = None,
    limit: Limit = 0,
    *,
    data_options: DataOptions,
    format: RowsFormat = "text",
) -> None:
    """Compute metrics by dimensions, from the files as they are now."""
    where = " AND ".join(f"({each})" for each in filter) if filter and filter[1:] else "".join(filter or ())
    with working(data_options) as options:
        rows = data_options.project().query(
            _names(metrics),
            _names(dimensions),
            filter=where or None,
            order_by=_names(order_by),
            limit=limit,
            options=options,
        )
    if format == "json":
        output.finish(True, rows_as_json(rows) | {"diagnostics": rows.warnings})
    output.show(diagnostic_lines(rows.warnings), err=True)
    if format == "csv":
        write_csv(rows, sys.stdout)
    else:
        output.show(row_lines(rows))
        output.suggest("draft", "destination", "NAME", "--input", "metric.NAME", reason="to publish a metric")


def _names(values: list[str] | None) -> list[str]:
    """As in a CSV file, a name that contains a comma goes in double quotes."""
    lines = (line for value in values or () for line in value.splitlines())
    return [name.strip() for row in csv.reader(lines, skipinitialspace=True) for name in row if name.strip()]
