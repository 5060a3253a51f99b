"""`savflow apply`."""

from __future__ import annotations

import sys
from contextlib import nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from savflow.commands import output
from savflow.commands.lifecycle import Drafts, Removals, counted_work, diff_as_json, show_apply_plan
from savflow.commands.options import Env, Format, Params, Yes, open_project
from savflow.commands.suggestions import command_line

if TYPE_CHECKING:
    from savflow.project.apply_plan import ApplyPlan


def command(
    drafts: Drafts = None,
    remove: Removals = None,
    yes: Yes = False,
    commit: Annotated[
        bool, typer.Option("--commit", help="Commit the applied files, and no others.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a node that has changed since its draft was taken.")
    ] = False,
    env: Env = None,
    param: Params = None,
    format: Format = "text",
) -> None:
    """Check drafts again, show the change, ask, and move all of them into the project, or none."""

    def review(plan: ApplyPlan) -> None:
        with redirect_stdout(sys.stderr) if format == "json" else nullcontext():
            _show(plan)
        try:
            output.confirm(f"Apply {counted_work(plan)}?", yes)
        except typer.Exit:
            output.finish(False, _as_json(plan) | {"ok": False, "files": []} if format == "json" else None)

    project = open_project(env, param)
    applied = project.apply(
        *drafts or (), remove=remove or (), commit=commit, force=force, review=None if yes else review
    )
    if format == "json":
        done = {"files": applied.files, "snapshot": applied.snapshot, "commit": applied.commit}
        output.finish(True, _as_json(applied.plan) | done)
    if applied.plan.empty:
        output.say("No drafts to apply.")
        output.suggest("draft", "KIND", "NAME", "--input", "NODE")
        return
    if yes:
        _show(applied.plan)
    committed = f", commit {applied.commit[:10]}" if applied.commit else ""
    output.say(f"Applied {counted_work(applied.plan)}: snapshot {applied.snapshot}{committed}.", "green")
    for path in applied.files:
        output.say(f"  {path}")
    output.suggest("run", reason=f"or `{command_line('build')}`")


def _show(plan: ApplyPlan) -> None:
    output.show_diagnostics(plan.diagnostics)
    show_apply_plan(plan)
    output.say()


def _as_json(plan: ApplyPlan) -> dict[str, object]:
    return {"ok": True, "diagnostics": plan.diagnostics, **diff_as_json(plan.diff)}
