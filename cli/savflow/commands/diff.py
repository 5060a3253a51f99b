"""`savflow diff`."""

from __future__ import annotations

from os.path import isfile
from typing import Annotated, Any, Literal

import typer

from savflow.commands import output
from savflow.commands.changes import show_diff
from savflow.commands.options import All, Env, Params, open_projects
from savflow.core.diagnostics import counted
from savflow.graph.diff import tally
from savflow.operations.comparing import Comparison, compare_savant_files
from savflow.view.diff_text import markdown

_SIDE = "A snapshot, `built`, a git revision or a Savant file."


def command(
    old: Annotated[
        str | None,
        typer.Argument(
            metavar="[OLD]", help=f"{_SIDE} Also `main...HEAD`. By default the last apply, or else HEAD."
        ),
    ] = None,
    new: Annotated[
        str | None, typer.Argument(metavar="[NEW]", help=f"{_SIDE} By default the files as they are.")
    ] = None,
    stat: Annotated[bool, typer.Option("--stat", help="One line for each changed node.")] = False,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit with 1 if anything changed.")] = False,
    every: All = False,
    env: Env = None,
    param: Params = None,
    format: Annotated[
        Literal["text", "json", "markdown"], typer.Option(help="How to print the result.")
    ] = "text",
) -> None:
    """Show what changed in meaning, which columns and outputs that affects, and what it breaks."""
    if old and new and isfile(old) and isfile(new):
        compared = {".": compare_savant_files(old, new)}
    else:
        projects = open_projects(every, env, param)
        compared = {output.shown_path(project.root): project.compare(old, new) for project in projects}
    ok = not (exit_code and any(comparison.diff.changes for comparison in compared.values()))
    if format == "json":
        results = [_as_json(path, comparison) for path, comparison in compared.items()]
        output.finish(ok, {"projects": results} if every else results[0])
    for path, comparison in compared.items():
        output.show_diagnostics(comparison.warnings, err=True)
        if format == "markdown":
            output.say(markdown(comparison.diff, comparison.old.workflow, comparison.new.workflow))
            continue
        if every:
            output.say(f"\n== {path}", bold=True)
        _show(comparison, stat)
    if format == "text":
        changed = any(comparison.diff.affected for comparison in compared.values())
        output.suggest_next(
            "savflow diff --data" if changed else "savflow build",
            "the same change, in rows" if changed else "",
        )
    output.finish(ok)


def _as_json(path: str, comparison: Comparison) -> dict[str, Any]:
    sides = {"project": path, "old": comparison.old.label, "new": comparison.new.label}
    return comparison.diff._asdict() | sides | {"diagnostics": comparison.warnings}


def _show(comparison: Comparison, stat: bool) -> None:
    show_diff(comparison.diff, details=not stat)
    gap = "\n" if comparison.diff.changes else ""
    output.say(f"{gap}{tally(comparison.diff)}, from {comparison.old.label} to {comparison.new.label}.")
    if errors := comparison.new.workflow.errors:
        output.say(f"The new side has {counted(len(errors), 'error')}; `savflow check` explains.", "red")
