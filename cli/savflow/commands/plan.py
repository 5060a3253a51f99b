"""`savflow plan`."""

from savflow.commands import output
from savflow.commands.data_options import DataOptions, Full, Nodes, Out, reads_data, working
from savflow.commands.options import AlreadyAppended, AppendAgain, Force, Format
from savflow.render.run import plan_lines


@reads_data
def command(
    nodes: Nodes = None,
    full: Full = False,
    out: Out = None,
    force: Force = False,
    append_again: AppendAgain = False,
    already_appended: AlreadyAppended = False,
    *,
    data_options: DataOptions,
    format: Format = "text",
) -> None:
    """Show what `savflow run` would do with the same options, and why. Changes nothing."""
    selector = ",".join(nodes) if nodes else None
    with working(data_options) as options:
        plans = data_options.project().plan(
            selector,
            full=full,
            out=out,
            options=options,
            force=force,
            append_again=append_again,
            already_appended=already_appended,
        )
    actions = [plan.action for plan in plans]
    ok = "fail" not in actions
    if format == "json":
        output.finish(ok, {"ok": ok, "nodes": plans})
    output.show(plan_lines(plans))
    if ok:
        output.suggest("run" if "run" in actions else "build")
    output.finish(ok)
