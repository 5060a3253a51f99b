"""What the commands that change a project share: their arguments, and how they print a change."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from savflow.commands import output
from savflow.commands.options import complete_node
from savflow.commands.suggestions import command_line
from savflow.core.diagnostics import SavflowError, counted, errors_in
from savflow.graph.model import CANVAS_FILE

if TYPE_CHECKING:
    from savflow.graph.diff import Diff
    from savflow.operations.refactoring import Changed
    from savflow.project.apply_plan import ApplyPlan

_MOST_FILES_LISTED = 20


def complete_draft(incomplete: str) -> list[str]:
    from savflow.project.drafts import drafted_nodes
    from savflow.project.folder import find_root

    try:
        ids = drafted_nodes(find_root(Path.cwd()))
    except SavflowError:
        return []
    return sorted(node_id for node_id in ids if node_id.startswith(incomplete))


Drafts = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[DRAFT]...",
        help="A path, a file name or a node id. All drafts by default.",
        autocompletion=complete_draft,
    ),
]
Removals = Annotated[
    list[str] | None,
    typer.Option(
        "--rm",
        metavar="NODE",
        help="Remove this node in the same change. Repeatable.",
        autocompletion=complete_node,
    ),
]
# These commands keep what they replace, so they do not ask. A script may still pass --yes to all alike.
NeedlessYes = Annotated[bool, typer.Option("--yes", "-y", hidden=True)]


def diff_as_json(diff: Diff) -> dict[str, Any]:
    return {"changes": diff.changes, "affected": diff.affected}


def removal_options(node_ids: Iterable[str]) -> list[str]:
    return [word for node_id in node_ids for word in ("--rm", node_id)]


def counted_work(plan: ApplyPlan) -> str:
    counts = {"draft": len(plan.drafts), "removal": len(plan.removed)}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def show_apply_plan(plan: ApplyPlan) -> None:
    """The change in meaning, then what a diff of meaning cannot say."""
    from savflow.commands.changes import show_diff
    from savflow.project.apply_plan import text_diff

    show_diff(plan.diff)
    changed = {change.node for change in plan.diff.changes}
    for draft in plan.drafts:
        applied = plan.before.files.get(draft.target)
        if applied == draft.content:
            output.say(f"= {draft.node}  (the draft is the same as {draft.target})")
        elif draft.node not in changed and (applied is None or draft.target == CANVAS_FILE):
            output.say(f"{'+' if applied is None else '~'} {draft.target}", "yellow", bold=True)
        elif draft.node not in changed:
            output.say(f"~ {draft.node}  (comments or layout only)", "yellow", bold=True)
            for line in text_diff(applied, draft.content):
                output.say(f"    {line}")
        elif applied is not None and draft.origin is None:
            output.say(f"The draft was not taken from {draft.target}, and replaces all of it.", "yellow")
    if plan.elsewhere:
        count = counted(len(plan.elsewhere), "error")
        output.say(
            f"Elsewhere the project has {count} of its own; `{command_line('check')}` shows where.", "yellow"
        )


def finish_change(changed: Changed, format: str, *, with_diff: bool = True) -> None:
    if format == "json":
        fields = {key: value for key, value in changed._asdict().items() if key != "diff"}
        output.finish(True, {"ok": True} | fields | diff_as_json(changed.diff))
    files = [
        *(f"wrote   {path}" for path in changed.written),
        *(f"deleted {path}" for path in changed.deleted),
    ]
    if not files:
        output.say("Nothing to change: the project is already so.")
    else:
        if with_diff and changed.diff.changes:
            from savflow.commands.changes import show_diff

            show_diff(changed.diff)
            output.say()
        output.show_diagnostics(changed.diagnostics)
        output.say(f"{changed.summary}: snapshot {changed.snapshot}.")
        for line in files[:_MOST_FILES_LISTED]:
            output.say(f"  {line}")
        if files[_MOST_FILES_LISTED:]:
            output.say(f"  and {len(files) - _MOST_FILES_LISTED:,} more")
    output.suggest("check" if errors_in(changed.diagnostics) else "build")
