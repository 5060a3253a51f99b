"""`savflow inspect`."""

import sys
from typing import Annotated

import typer

from savflow.commands import output
from savflow.commands.data_options import DataOptions, reads_data, working
from savflow.commands.options import Limit, NodeArgument, RowsFormat
from savflow.core.columns import Column
from savflow.render.diagnostics import diagnostic_lines
from savflow.render.rows import column_table, row_lines, rows_as_json, write_csv


@reads_data
def command(
    node: NodeArgument,
    limit: Limit = 20,
    schema: Annotated[
        bool, typer.Option("--schema", help="Show its columns and their types instead.")
    ] = False,
    profile: Annotated[
        bool, typer.Option("--profile", help="Show each column's blanks, distinct values and totals instead.")
    ] = False,
    left_out: Annotated[
        bool, typer.Option("--left-out", help="Show the rows that a source leaves out, and why, instead.")
    ] = False,
    *,
    data_options: DataOptions,
    format: RowsFormat = "text",
) -> None:
    """Show the rows of any node or branch, computed from the files as they are now."""
    if left_out and (schema or profile):
        raise typer.BadParameter("use it without --schema and --profile", param_hint="--left-out")
    if schema and profile:
        raise typer.BadParameter("use either this or --profile", param_hint="--schema")
    project = data_options.project()
    with working(data_options) as options:
        if schema:
            rows = column_table(Column._fields, project.columns(node, options))
        elif profile:
            profiles = project.profile(node, options)
            rows = column_table(profiles[0]._fields, profiles)
        elif left_out:
            rows = project.left_out(node, limit, options)
        else:
            rows = project.inspect(node, limit, options)
    if format == "json":
        result = rows_as_json(rows) | {"diagnostics": rows.warnings}
        output.finish(True, {"columns": result["rows"]} if schema or profile else result)
    output.show(diagnostic_lines(rows.warnings), err=True)
    if format == "csv":
        write_csv(rows, sys.stdout)
    else:
        output.show(row_lines(rows, "column" if schema or profile else "row"))
        output.suggest("run")
