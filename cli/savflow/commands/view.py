"""`savflow view`."""

import sys
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from savflow.commands import output
from savflow.commands.options import Env, Format, Params, open_project
from savflow.core.diagnostics import counted
from savflow.render.text import shown_path


def command(
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="Write the page here; `.svg` gives the picture alone."),
    ] = None,
    diff: Annotated[
        str | None,
        typer.Option(
            "--diff", metavar="REV", help="Colour what changed since a revision, snapshot or Savant file."
        ),
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open the page in a browser.")] = False,
    env: Env = None,
    param: Params = None,
    format: Format = "text",
) -> None:
    """Draw the workflow as it is laid out for Savant, in one page that needs no network."""
    view = open_project(env, param).view(out, diff=diff)
    path = shown_path(view.path)
    if format == "json":
        output.finish(True, {"ok": True, "path": path, "nodes": view.nodes})
    output.say(f"Drew {counted(view.nodes, 'node')} in {path}.")
    if view.backup:
        output.say(f"Kept a copy of the replaced file: {shown_path(view.backup)}")
    if not no_open and view.path.suffix.lower() != ".svg" and sys.stdout.isatty():
        webbrowser.open(view.path.as_uri())
    output.suggest("build")
