"""`savflow inspect`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from savflow.commands import output
from savflow.commands.data_options import DataOptions, reads_data, working
from savflow.commands.options import Limit, NodeArgument, RowsFormat
from savflow.commands.rows import emit_csv, rows_as_json, show_rows
from savflow.core.columns import Column

if TYPE_CHECKING:
    from savflow.operations.running import Rows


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
    *,
    data_options: DataOptions,
    format: RowsFormat = "text",
) -> None:
    """Show the rows of any node or branch, computed from the files as they are now."""
    if schema and profile:
        raise typer.BadParameter("use either this or --profile", param_hint="--schema")
    project = data_options.project()
    with working(data_options) as options:
        if schema:
            rows = _described(Column._fields, project.columns(node, options))
        elif profile:
            profiles = project.profile(node, options)
            rows = _described(profiles[0]._fields, profiles)
        else:
            rows = project.inspect(node, limit, options)
    if format == "json":
        result = rows_as_json(rows)
        output.finish(
            True,
            {"columns": result["rows"]} if schema or profile else result | {"diagnostics": rows.warnings},
        )
    output.show_diagnostics(rows.warnings, err=True)
    if format == "csv":
        emit_csv(rows.columns, rows.rows)
    else:
        show_rows(rows, "column" if schema or profile else "row")
        output.suggest("run")


def _described(facts: Sequence[str], columns: Sequence[tuple[Any, ...]]) -> Rows:
    """Facts about columns as a table, with a row for each column."""
    from savflow.operations.running import Rows

    header = (Column(fact, "string" if fact in Column._fields else "number") for fact in facts)
    return Rows(tuple(header), list(columns), len(columns), ())
