"""`savflow lineage`."""

from typing import Annotated, Literal

import typer

from savflow.commands import output
from savflow.commands.options import Env, NodeArgument, open_project
from savflow.render.lineage import lineage_as_json, lineage_chart, lineage_lines


def command(
    node: NodeArgument,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="Trace this column alone.")] = None,
    env: Env = None,
    format: Annotated[
        Literal["text", "mermaid", "json"], typer.Option(help="How to print the result.")
    ] = "text",
) -> None:
    """Show what a node, or one of its columns, comes from and what it goes into."""
    lineage = open_project(env).lineage(node, column)
    if format == "json":
        output.finish(True, lineage_as_json(lineage))
    if format == "mermaid":
        output.say(lineage_chart(lineage))
    else:
        output.show(lineage_lines(lineage))
        output.suggest("inspect", lineage.start.node)
