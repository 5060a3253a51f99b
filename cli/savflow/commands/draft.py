"""`savflow draft`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from savflow.commands import output
from savflow.commands.options import Env, Format, complete_node, open_project
from savflow.core import registry


def _complete_kind(incomplete: str) -> list[str]:
    return [kind for kind in registry.kind_names() if kind.startswith(incomplete)]


def command(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND", help=", ".join(registry.kind_names()) + ".", autocompletion=_complete_kind
        ),
    ],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Letters, digits and `_`.")],
    input: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NODE",
            help="The node that it reads. Repeat it for several.",
            autocompletion=complete_node,
        ),
    ] = None,
    from_file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Describe this data file as a source.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The workbook's sheet, with --from.")
    ] = None,
    env: Env = None,
    format: Format = "text",
) -> None:
    """Write a commented draft into .seeknal/drafts/, filled in from real columns. Never overwrites."""
    if sheet and not from_file:
        raise typer.BadParameter("it goes with --from FILE", param_hint="--sheet")
    inputs = [reference.strip() for given in input or () for reference in given.split(",")]
    drafted = open_project(env).draft(kind, name, inputs=inputs, from_file=from_file, sheet=sheet)
    if format == "json":
        output.finish(True, {"ok": True, **drafted._asdict()})
    output.say(f"Wrote {output.shown_path(drafted.path)}")
    for note in drafted.notes:
        output.say(f"note: {note}", "yellow")
    output.suggest_next(f"savflow dry-run {drafted.node}", "after editing the draft")
