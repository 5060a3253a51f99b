"""`savflow edit`."""

from pathlib import Path
from typing import Annotated

import typer

from savflow.commands import output
from savflow.commands.options import Format, NodeArgument, open_project
from savflow.render.text import shown_path


def command(
    node: NodeArgument,
    from_file: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="FILE",
            help="For a source: bring its types and columns up to date with this file.",
        ),
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The workbook's sheet, with --from.")
    ] = None,
    format: Format = "text",
) -> None:
    """Copy an applied node to a draft, with its comments. To edit savflow.yml, give `workflow` as NODE."""
    if sheet is not None and from_file is None:
        raise typer.BadParameter("it goes with --from FILE", param_hint="--sheet")
    project = open_project()
    drafted = project.edit_from(node, from_file, sheet=sheet) if from_file else None
    drafts, notes = ([drafted.path], drafted.notes) if drafted else (project.edit(node), [])
    if format == "json":
        paths = [draft.relative_to(project.root).as_posix() for draft in drafts]
        output.finish(True, {"ok": True, "path": paths[0], "paths": paths, "notes": notes})
    for draft in drafts:
        output.say(f"Wrote {shown_path(draft)}")
    for note in notes:
        output.say(f"  {note}")
    output.suggest("dry-run", reason="once you have reviewed it" if drafted else "once you have changed it")
