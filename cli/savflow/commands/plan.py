"""`savflow plan`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from savflow.commands import output
from savflow.commands.engine_options import AsOf, EngineName, Full, Nodes, Out, Sources, working
from savflow.commands.options import Env, Format, Params, open_project, pairs
from savflow.core.diagnostics import counted

if TYPE_CHECKING:
    from savflow.engine.reports import NodePlan


def command(
    nodes: Nodes = None,
    full: Full = False,
    engine: EngineName = "duckdb",
    as_of: AsOf = None,
    source: Sources = None,
    out: Out = None,
    env: Env = None,
    param: Params = None,
    format: Format = "text",
) -> None:
    """Show what `savflow run` would do with the same options, and why. Changes nothing."""
    sources, selector = pairs(source, "--source"), ",".join(nodes) if nodes else None
    with working(engine, as_of) as options:
        plans = open_project(env, param).plan(selector, full=full, sources=sources, out=out, options=options)
    actions = [plan.action for plan in plans]
    ok = "fail" not in actions
    if format == "json":
        output.finish(ok, {"ok": ok, "nodes": plans})
    show_plan(plans)
    if ok:
        output.suggest_next("savflow run" if "run" in actions else "savflow build", env=env, params=param)
    output.finish(ok)


def show_plan(plans: Sequence[NodePlan]) -> None:
    if changes := [plan for plan in plans if plan.action != "keep"]:
        output.show_table(["Node", "Would", "Why"], changes, cut=False)
        output.say()
    running = sum(plan.action == "run" for plan in plans)
    output.say(f"{running:,} of {counted(len(plans), 'node')} would run. Nothing written.")
