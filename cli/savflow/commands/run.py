"""`savflow run`."""

from savflow.commands import output
from savflow.commands.data_options import DataOptions, Full, Nodes, Out, reads_data, working
from savflow.commands.options import AlreadyAppended, AppendAgain, Force, Format
from savflow.render.run import run_lines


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
    """Run the workflow on local files, and write its outputs. Only what has changed is computed again."""
    selector = ",".join(nodes) if nodes else None
    with working(data_options) as options:
        report = data_options.project().run(
            selector,
            full=full,
            out=out,
            options=options,
            force=force,
            append_again=append_again,
            already_appended=already_appended,
        )
    if format == "json":
        output.finish(report.ok, report._asdict())
    output.show(run_lines(report))
    computed = [outcome.node for outcome in report.nodes if outcome.row_count is not None]
    if report.ok and computed:
        output.suggest("inspect", computed[-1])
    output.finish(report.ok)
