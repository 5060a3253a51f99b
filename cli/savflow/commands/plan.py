"""`savflow plan`."""

from savflow.commands import output
from savflow.commands.data_options import DataOptions, RunFlags, reads_data, working
from savflow.commands.options import Format
from savflow.render.run import plan_lines


@reads_data
def command(flags: RunFlags, data_options: DataOptions, format: Format = "text") -> None:
    """Show what `savflow run` would do with the same options, and why. Changes nothing."""
    with working(data_options) as options:
        plans = data_options.project().plan(**flags.arguments(), options=options)
    actions = [plan.action for plan in plans]
    ok = "fail" not in actions
    if format == "json":
        output.finish(ok, {"ok": ok, "nodes": plans})
    output.show(plan_lines(plans))
    if ok:
        output.suggest("run" if "run" in actions else "build")
    output.finish(ok)
