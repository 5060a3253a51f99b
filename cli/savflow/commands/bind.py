"""`savflow bind`."""

from typing import Annotated

import typer

from savflow.commands.change import IgnoredYes, finish_change
from savflow.commands.options import Env, Format, NodeArgument, open_project


def command(
    node: NodeArgument,
    id_or_url: Annotated[
        str | None,
        typer.Argument(
            metavar="ID_OR_URL", help="The id of a dataset, system or AI provider, or its address in Savant."
        ),
    ] = None,
    folder: Annotated[
        str | None,
        typer.Option("--folder", metavar="URL", help="The link to the folder that a destination writes to."),
    ] = None,
    env: Env = None,
    yes: IgnoredYes = False,
    format: Format = "text",
) -> None:
    """Set a node's id in Savant for one environment, which is created if it is new."""
    if id_or_url is None and folder is None:
        raise typer.BadParameter("give an id, or its address in Savant", param_hint="ID_OR_URL")
    finish_change(open_project(env).bind(node, id_or_url, folder=folder), format, with_diff=False)
