"""`savflow inspect`."""

from __future__ import annotations

from typing import Annotated, Literal

import typer

from savflow.commands import output
from savflow.commands.engine_options import AsOf, EngineName, working
from savflow.commands.options import Env, NodeArgument, Params, open_project
from savflow.commands.rows import emit_csv, rows_as_json, show_rows


def command(
    node: NodeArgument,
    limit: Annotated[int, typer.Option("--limit", "-n", min=0, help="How many rows; 0 for all.")] = 20,
    engine: EngineName = "duckdb",
    as_of: AsOf = None,
    env: Env = None,
    param: Params = None,
    format: Annotated[
        Literal["text", "json", "csv"], typer.Option("--format", help="How to print the result.")
    ] = "text",
) -> None:
    """Show the rows of any node or branch, computed from the files as they are now."""
    with working(engine, as_of) as options:
        rows = open_project(env, param).inspect(node, limit, options)
    if format == "json":
        output.finish(True, rows_as_json(rows) | {"diagnostics": rows.warnings})
    output.show_diagnostics(rows.warnings, err=True)
    if format == "csv":
        emit_csv(rows.columns, rows.rows)
    else:
        show_rows(rows)
        output.suggest_next("savflow run")
