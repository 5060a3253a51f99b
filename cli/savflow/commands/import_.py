"""`savflow import`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from savflow.commands import output
from savflow.commands.options import Env, Format, Params, pairs
from savflow.core.diagnostics import SavflowError, counted, errors_in, listed

if TYPE_CHECKING:
    from savflow.operations.importing import Imported, Merged


def command(
    workflow: Annotated[Path, typer.Argument(metavar="WORKFLOW.json", help="A workflow file from Savant.")],
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Where to make the project; by default, here.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            "--base", metavar="REV", help="The snapshot or git revision that the canvas started from."
        ),
    ] = None,
    env: Env = None,
    param: Params = None,
    format: Format = "text",
) -> None:
    """Make a project from a Savant file. Inside a project, merge the canvas's edits into it as drafts."""
    from savflow.api import Project

    if base is None and (folder or not _in_project()):
        if env or param:
            raise typer.BadParameter("--env and --param apply to a merge, not to a new project")
        imported = Project.import_file(workflow, folder or Path())
        if format == "json":
            output.finish(True, {"ok": True, **imported._asdict()})
        _show_imported(imported)
        return
    merged = Project(folder or ".", env=env, params=pairs(param, "--param")).merge_export(workflow, base)
    if format == "json":
        fields = {key: value for key, value in merged._asdict().items() if key != "diff"}
        output.finish(True, {"ok": True, **fields, "changes": merged.diff.changes})
    _show_merged(merged)


def _in_project() -> bool:
    from savflow.project.folder import find_root

    try:
        return bool(find_root(Path()))
    except SavflowError:
        return False


def _show_imported(imported: Imported) -> None:
    output.show_diagnostics(imported.diagnostics)
    if imported.kept:
        output.say(f"Left as they were: {listed(imported.kept)}.")
    where = output.shown_path(imported.root)
    place = "this folder" if where == "." else where
    made = f"{counted(imported.steps, 'step')} as {counted(len(imported.nodes), 'node')}"
    output.say(f"Imported {made} into {place}: {output.tally(imported.diagnostics)}.")
    there = None if where == "." else where
    if errors_in(imported.diagnostics):
        output.suggest("check", reason="put the errors right", folder=there)
    else:
        output.suggest("build", reason="to run it here, give each source a `path`", folder=there)


def _show_merged(merged: Merged) -> None:
    from savflow.commands.changes import show_diff
    from savflow.commands.lifecycle import removal_options

    output.say(f"The export started from {merged.base}.\n")
    if merged.diff.changes:
        show_diff(merged.diff)
        output.say()
    output.show_diagnostics(merged.diagnostics)
    if merged.drafts:
        output.say(f"Wrote {counted(len(merged.drafts), 'draft')}:")
        output.say("\n".join(f"  {draft}" for draft in merged.drafts))
    if merged.deleted:
        output.say(f"Deleted on the canvas, and still here: {', '.join(merged.deleted)}")
    if merged.drafts or merged.deleted:
        output.suggest("dry-run", *removal_options(merged.deleted))
    else:
        output.say("The canvas has no change that the project lacks.")
        output.suggest("build")
