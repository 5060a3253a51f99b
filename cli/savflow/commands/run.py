"""`savflow run`."""

from savflow.commands import output
from savflow.commands.data_options import DataOptions, RunFlags, reads_data, working
from savflow.commands.options import Format
from savflow.render.run import run_lines


@reads_data
def command(flags: RunFlags, data_options: DataOptions, format: Format = "text") -> None:
    """Run the workflow on local files, and write its outputs. Only what has changed is computed again."""
    with working(data_options) as options:
        report = data_options.project().run(**flags.arguments(), options=options)
    if format == "json":
        output.finish(report.ok, report._asdict())
    output.show(run_lines(report))
    computed = [outcome.node for outcome in report.nodes if outcome.row_count is not None]
    written = [node for file in report.outputs for node in file.nodes]
    if report.ok and computed:
        output.suggest("inspect", (written or computed)[-1])
    output.finish(report.ok)
