"""What `dry-run` and `apply` report."""

from savflow.compiler.nodes import is_node_file
from savflow.core.diagnostics import counted
from savflow.core.yaml_write import block
from savflow.graph.ids import kind_of
from savflow.graph.model import CANVAS_FILE
from savflow.project.apply_plan import ApplyPlan, text_diff
from savflow.render.diagnostics import diagnostic_lines, tally
from savflow.render.diff import diff_as_json, diff_lines
from savflow.render.rows import row_lines, rows_as_json
from savflow.render.suggestions import command_line
from savflow.render.text import Lines, Styled
from savflow.results import Capabilities, CheckedDraft, DryRun

_MOST_STEPS_NAMED = 8


def change_count(plan: ApplyPlan) -> str:
    counts = {"draft": len(plan.drafts), "removal": len(plan.removed)}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def apply_plan_lines(plan: ApplyPlan) -> Lines:
    """The change in meaning, then changes to comments and layout."""
    yield from diff_lines(plan.diff)
    changed = {change.node for change in plan.diff.changes}
    for draft in plan.drafts:
        applied = plan.before.files.get(draft.target)
        if applied == draft.content:
            yield f"= {draft.node}  (the draft is the same as {draft.target})"
        elif draft.node not in changed and (applied is None or draft.target == CANVAS_FILE):
            yield Styled(f"{'+' if applied is None else '~'} {draft.target}", "yellow", bold=True)
        elif draft.node not in changed:
            yield Styled(f"~ {draft.node}  (comments or layout only)", "yellow", bold=True)
            for line in text_diff(applied, draft.content):
                yield f"    {line}"
        elif applied is not None and draft.origin is None:
            yield Styled(f"The draft was not taken from {draft.target}, and replaces all of it.", "yellow")
    if plan.elsewhere:
        count = counted(len(plan.elsewhere), "error")
        yield Styled(
            f"Elsewhere the project has {count} of its own; `{command_line('check')}` shows where.", "yellow"
        )


def dry_run_as_json(result: DryRun) -> dict[str, object]:
    def draft_as_json(draft: CheckedDraft) -> dict[str, object]:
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


def dry_run_lines(result: DryRun) -> Lines:
    plan = result.plan
    if result.ok and not plan.empty:
        for draft in result.drafts:
            yield from _draft_lines(draft)
        yield from apply_plan_lines(plan)
        for path in result.replaced_outputs:
            yield f"The next run would replace {path}"
        yield ""
    yield from diagnostic_lines(result.diagnostics)
    if not plan.empty:
        count = change_count(plan)
        yield f"Checked {count}: {tally(result.diagnostics)}. Nothing written."
    else:
        count = counted(len(plan.after.nodes), "node")
        yield f"No drafts. Checked {count}: {tally(result.diagnostics)}."


def capability_lines(node: str, capabilities: Capabilities) -> Lines:
    found = [f"{name} (line {', '.join(map(str, lines))})" for name, lines in capabilities.items()]
    shown = ", ".join(found) or "none found"
    yield Styled(f"Capabilities of {node}: {shown}\n", "yellow" if found else None)


def _draft_lines(draft: CheckedDraft) -> Lines:
    yield Styled(
        f"{draft.node}  (would {'replace' if draft.replaces else 'become'} {draft.target})", bold=True
    )
    if draft.columns or draft.open:
        columns = [f"{column.name} ({column.type})" for column in draft.columns]
        columns += ["any that the data delivers"] if draft.open else []
        yield f"Columns: {', '.join(columns)}"
    # List a SQL transform's steps in full. For kinds with many steps, such as reconcile, give a count.
    if len(draft.steps) > _MOST_STEPS_NAMED and kind_of(draft.node) != "transform":
        yield f"Steps: {len(draft.steps)} of Savant's"
    elif len(draft.steps) > 1:
        yield "Steps: " + " -> ".join(f"{title} ({step_type})" for step_type, title in draft.steps)
    if draft.note:
        yield Styled(f"No preview: {draft.note}", "yellow")
    if draft.rows:
        yield ""
        yield from row_lines(draft.rows)
        yield from draft.rows.notes
    if draft.seen_columns:
        yield "\nThe data delivered these columns. Add them to the draft, so later nodes can be checked:\n"
        yield _declaration(draft)
    yield ""


def _declaration(draft: CheckedDraft) -> str:
    if draft.target.endswith(".py") and is_node_file(draft.target):
        from savflow.kinds.python import columns_argument

        return columns_argument(draft.seen_columns)
    return block({"columns": dict(draft.seen_columns)}).rstrip("\n")


def apply_plan_as_json(plan: ApplyPlan) -> dict[str, object]:
    return {"diagnostics": plan.diagnostics, **diff_as_json(plan.diff)}


def review_lines(plan: ApplyPlan) -> Lines:
    yield from diagnostic_lines(plan.diagnostics)
    yield from apply_plan_lines(plan)
    yield ""
