"""`savflow restore`."""

from __future__ import annotations

from typing import Annotated

import typer

from savflow.commands.lifecycle import NeedlessYes, finish_change
from savflow.commands.options import Env, Format, complete_node, open_project


def command(
    snapshot: Annotated[
        str, typer.Argument(metavar="SNAPSHOT", help="An id from `savflow history`, its start, or `built`.")
    ],
    node: Annotated[
        str | None, typer.Argument(metavar="[NODE]", help="Only this node.", autocompletion=complete_node)
    ] = None,
    env: Env = None,
    yes: NeedlessYes = False,
    format: Format = "text",
) -> None:
    """Put the project, or one node, back as it was. What that replaces is in a snapshot first."""
    finish_change(open_project(env).restore(snapshot, node), format, env=env)
