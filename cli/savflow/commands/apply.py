"""`savflow apply`."""

from typing import Annotated

import typer

from savflow.commands import output
from savflow.commands.draft_options import Drafts, Removals
from savflow.commands.options import Env, Format, Params, open_project
from savflow.project.apply_plan import ApplyPlan
from savflow.render.drafts import apply_plan_as_json, change_count, review_lines
from savflow.render.suggestions import command_line


def command(
    drafts: Drafts = None,
    remove: Removals = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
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
        output.show(review_lines(plan), err=format == "json")
        if not output.confirmed(f"Apply {change_count(plan)}?"):
            declined = {"ok": False, **apply_plan_as_json(plan), "files": []}
            output.finish(False, declined if format == "json" else None)

    project = open_project(env, param)
    applied = project.apply(
        *drafts or (), remove=remove or (), commit=commit, force=force, review=None if yes else review
    )
    if format == "json":
        done = {"files": applied.files, "snapshot": applied.snapshot, "commit": applied.commit}
        output.finish(True, {"ok": True, **apply_plan_as_json(applied.plan), **done})
    if applied.plan.empty:
        output.say("No drafts to apply.")
        output.suggest("draft", "KIND", "NAME", "--input", "NODE")
        return
    if yes:
        output.show(review_lines(applied.plan))
    committed = f", commit {applied.commit[:10]}" if applied.commit else ""
    output.say(f"Applied {change_count(applied.plan)}: snapshot {applied.snapshot}{committed}.", "green")
    for path in applied.files:
        output.say(f"  {path}")
    output.suggest("run", reason=f"or `{command_line('build')}`")
