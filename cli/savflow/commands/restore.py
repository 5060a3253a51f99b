"""`savflow restore`."""

from typing import Annotated

import typer

from savflow.commands.change import IgnoredYes, finish_change
from savflow.commands.options import Env, Format, complete_node, open_project
from savflow.core.diagnostics import SavflowError
from savflow.state.snapshots import BUILT

_MOST_COMPLETED = 20


def _complete_snapshot() -> list[str]:
    try:
        ids = [snapshot.id for snapshot in open_project().history(limit=_MOST_COMPLETED).snapshots]
    except SavflowError:
        return []
    return list(dict.fromkeys((*ids, BUILT)))


def command(
    snapshot: Annotated[
        str,
        typer.Argument(
            metavar="SNAPSHOT",
            help="An id from `savflow history`, its first characters, or `built`.",
            autocompletion=_complete_snapshot,
        ),
    ],
    node: Annotated[
        str | None, typer.Argument(metavar="[NODE]", help="Only this node.", autocompletion=complete_node)
    ] = None,
    env: Env = None,
    yes: IgnoredYes = False,
    format: Format = "text",
) -> None:
    """Put the project, or one node, back as it was. The current files are saved in a snapshot first."""
    finish_change(open_project(env).restore(snapshot, node), format)
