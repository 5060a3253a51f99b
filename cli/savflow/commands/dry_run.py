"""`savflow dry-run`."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from savflow.commands import output
from savflow.commands.data_options import DataOptions, reads_data, working
from savflow.commands.lifecycle import (
    Drafts,
    Removals,
    counted_work,
    diff_as_json,
    removal_options,
    show_apply_plan,
)
from savflow.commands.options import Format
from savflow.commands.rows import rows_as_json, show_rows
from savflow.core.diagnostics import counted

if TYPE_CHECKING:
    from savflow.operations.applying import Capabilities, CheckedDraft, DryRun

_MOST_STEPS_NAMED = 8


@reads_data
def command(
    drafts: Drafts = None,
    remove: Removals = None,
    no_preview: Annotated[bool, typer.Option("--no-preview", help="Read no data and run no code.")] = False,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many rows to show.")] = 5,
    *,
    data_options: DataOptions,
    format: Format = "text",
) -> None:
    """Check drafts as if they were applied: errors, columns, what changes, first rows. Writes nothing."""
    project = data_options.project()
    announce = partial(_show_capabilities, err=format == "json")
    with nullcontext() if no_preview else working(data_options) as options:
        result = project.dry_run(
            *drafts or (),
            remove=remove or (),
            preview=not no_preview,
            limit=limit,
            options=options,
            announce=announce,
        )
    if format == "json":
        output.finish(result.ok, dry_run_as_json(result))
    show_dry_run(result)
    if result.ok and not result.plan.empty:
        output.suggest("apply", *map(output.path_word, drafts or ()), *removal_options(remove or ()))
    elif result.ok:
        output.suggest("draft", "KIND", "NAME", "--input", "NODE")
    output.finish(result.ok)


def dry_run_as_json(result: DryRun) -> dict[str, Any]:
    def draft_as_json(draft: CheckedDraft) -> dict[str, Any]:
        steps = [{"type": step_type, "title": title} for step_type, title in draft.steps]
        preview = rows_as_json(draft.rows) if draft.rows else {"rows": None, "row_count": None}
        notes = draft.rows.notes if draft.rows else ()
        return draft._asdict() | preview | {"columns": draft.columns, "steps": steps, "notes": notes}

    return {
        "ok": result.ok,
        "diagnostics": result.diagnostics,
        "drafts": [draft_as_json(draft) for draft in result.drafts],
        **diff_as_json(result.plan.diff),
        "replaced_outputs": result.replaced_outputs,
        "elsewhere": result.plan.elsewhere,
    }


def show_dry_run(result: DryRun) -> None:
    plan = result.plan
    if result.ok and not plan.empty:
        for draft in result.drafts:
            _show_draft(draft)
        show_apply_plan(plan)
        for path in result.replaced_outputs:
            output.say(f"The next run would replace {path}")
        output.say()
    output.show_diagnostics(result.diagnostics)
    if not plan.empty:
        count = counted_work(plan)
        output.say(f"Checked {count}: {output.tally(result.diagnostics)}. Nothing written.")
    else:
        count = counted(len(plan.after.nodes), "node")
        output.say(f"No drafts. Checked {count}: {output.tally(result.diagnostics)}.")


def _show_capabilities(node: str, capabilities: Capabilities, *, err: bool) -> None:
    found = [f"{name} (line {', '.join(map(str, lines))})" for name, lines in capabilities.items()]
    shown = ", ".join(found) or "none found"
    output.say(f"Capabilities of {node}: {shown}\n", "yellow" if found else None, err=err)


def _show_draft(draft: CheckedDraft) -> None:
    output.say(f"{draft.node}  (would {'replace' if draft.replaces else 'become'} {draft.target})", bold=True)
    if draft.columns or draft.open:
        columns = [f"{column.name} ({column.type})" for column in draft.columns]
        columns += ["any that the data delivers"] if draft.open else []
        output.say(f"Columns: {', '.join(columns)}")
    # A query's steps are its author's to judge. Those of a reconcile or a profile are only machinery.
    if len(draft.steps) > _MOST_STEPS_NAMED and not draft.node.startswith("transform."):
        output.say(f"Steps: {len(draft.steps)} of Savant's")
    elif len(draft.steps) > 1:
        output.say("Steps: " + " -> ".join(f"{title} ({step_type})" for step_type, title in draft.steps))
    if draft.note:
        output.say(f"No preview: {draft.note}", "yellow")
    if draft.rows:
        output.say()
        show_rows(draft.rows)
        for note in draft.rows.notes:
            output.say(note)
    if draft.seen_columns:
        output.say(
            "\nThe data delivered these columns. Add them to the draft, so later nodes can be checked:\n"
        )
        output.say(_declaration(draft))
    output.say()


def _declaration(draft: CheckedDraft) -> str:
    from savflow.compiler.nodes import is_node_file
    from savflow.core.yaml_write import block
    from savflow.kinds.python import columns_argument

    if draft.target.endswith(".py") and is_node_file(draft.target):
        return columns_argument(draft.seen_columns)
    return block({"columns": dict(draft.seen_columns)}).rstrip("\n")
