"""`savflow history`."""

from typing import Annotated

import typer

from savflow.commands import output
from savflow.commands.options import Format, complete_node, open_project
from savflow.render.diagnostics import diagnostic_lines
from savflow.render.listings import snapshot_lines
from savflow.render.suggestions import command_line

_SCREENFUL = 40


def command(
    node: Annotated[
        str | None,
        typer.Argument(metavar="[NODE]", help="Only where this node changed.", autocompletion=complete_node),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit", "-n", min=0, help=f"How many to list; 0 for all. As text, {_SCREENFUL} by default."
        ),
    ] = None,
    format: Format = "text",
) -> None:
    """List snapshots, newest first."""
    snapshots, skipped = open_project().history(node, limit or 0)
    if format == "json":
        output.finish(True, {"ok": True, "snapshots": snapshots, "diagnostics": skipped})
    output.show(diagnostic_lines(skipped), err=True)
    if not snapshots:
        output.say(f"No snapshot contains `{node}` yet." if node else "No snapshots yet.")
        output.suggest("build", reason="`apply` and `build` each take one")
        return
    output.show(snapshot_lines(snapshots, _SCREENFUL if limit is None else None))
    earlier = snapshots[min(1, len(snapshots) - 1)].id
    restore = command_line("restore", earlier, *filter(None, [node]))
    output.suggest("diff", earlier, reason=f"or `{restore}`")
