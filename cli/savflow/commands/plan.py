"""`savflow plan`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from savflow.commands import output
from savflow.commands.data_options import DataOptions, Full, Nodes, Out, reads_data, working
from savflow.commands.options import Format
from savflow.commands.run import AppendAgain, Force
from savflow.core.diagnostics import counted

if TYPE_CHECKING:
    from savflow.engine.reports import NodePlan


@reads_data
def command(
    nodes: Nodes = None,
    full: Full = False,
    out: Out = None,
    force: Force = False,
    append_again: AppendAgain = False,
    *,
    data_options: DataOptions,
    format: Format = "text",
) -> None:
    """Show what `savflow run` would do with the same options, and why. Changes nothing."""
    selector = ",".join(nodes) if nodes else None
    with working(data_options) as options:
        plans = data_options.project().plan(
            selector, full=full, out=out, options=options, force=force, append_again=append_again
        )
    actions = [plan.action for plan in plans]
    ok = "fail" not in actions
    if format == "json":
        output.finish(ok, {"ok": ok, "nodes": plans})
    show_plan(plans)
    if ok:
        output.suggest("run" if "run" in actions else "build")
    output.finish(ok)


def show_plan(plans: Sequence[NodePlan]) -> None:
    if changes := [plan for plan in plans if plan.action != "keep"]:
        output.show_table(["Node", "Would", "Why"], changes, cut=False)
        output.say()
    running = sum(plan.action == "run" for plan in plans)
    output.say(f"{running:,} of {counted(len(plans), 'node')} would run. Nothing written.")
