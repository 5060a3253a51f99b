"""`savflow draft`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from savflow.commands import output
from savflow.commands.data_options import showing_progress
from savflow.commands.options import Env, Format, complete_node, open_project
from savflow.core import registry
from savflow.render.text import shown_path


def command(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND", help=", ".join(registry.kind_names()) + ".", autocompletion=registry.kind_names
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
        Path | None,
        typer.Option(
            "--from",
            metavar="FILE",
            help="The data file that a source describes, or the Flowfile node to copy into a custom node.",
        ),
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The workbook's sheet, with --from.")
    ] = None,
    python: Annotated[
        bool, typer.Option("--python", help="Write a transform, source or model as a Python function.")
    ] = False,
    deps: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The packages that it needs, with --python.")
    ] = None,
    sql: Annotated[bool, typer.Option("--sql", help="Write a transform as a SQL query.")] = False,
    env: Env = None,
    format: Format = "text",
) -> None:
    """Write a commented draft into .seeknal/drafts/, filled in from real columns. Never overwrites."""
    if sheet and not from_file:
        raise typer.BadParameter("it goes with --from FILE", param_hint="--sheet")
    if deps and not python:
        raise typer.BadParameter("it goes with --python", param_hint="--deps")
    # Do not split at the commas in `pandas>=2,<3` and `polars[excel,numpy]`.
    packages = [each.strip() for given in deps or () for each in re.split(r",(?!\s*[<>=!~]|[^\[]*\])", given)]
    inputs = [reference.strip() for given in input or () for reference in given.split(",")]
    with showing_progress("reading the files") as progress:
        drafted = open_project(env).draft(
            kind,
            name,
            inputs=inputs,
            from_file=from_file,
            sheet=sheet,
            python=python,
            deps=[*filter(None, packages)],
            sql=sql,
            progress=progress,
        )
    if format == "json":
        output.finish(True, {"ok": True, **drafted._asdict()})
    for path in filter(None, (drafted.path, drafted.companion)):
        output.say(f"Wrote {shown_path(path)}")
    for note in drafted.notes:
        output.say(f"note: {note}", "yellow")
    named = [] if drafted.reads_drafts else [drafted.node]
    output.suggest("dry-run", *named, reason="after editing the draft")
