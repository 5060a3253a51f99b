"""`savflow run`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from savflow.commands import output
from savflow.commands.data_options import DataOptions, Full, Nodes, Out, reads_data, working
from savflow.commands.options import Format
from savflow.core.diagnostics import counted

if TYPE_CHECKING:
    from savflow.engine.reports import NodeRun, RunReport

_MOST_LISTED = 20

Force = Annotated[
    bool, typer.Option("--force", help="Replace files that savflow did not write, or that were edited since.")
]
AppendAgain = Annotated[
    bool, typer.Option("--append-again", help="Append a batch even to a file that already has it.")
]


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
    """Run the workflow on local files, and write its outputs. Only what has changed is computed again."""
    selector = ",".join(nodes) if nodes else None
    with working(data_options) as options:
        report = data_options.project().run(
            selector, full=full, out=out, options=options, force=force, append_again=append_again
        )
    if format == "json":
        output.finish(report.ok, report._asdict())
    show_run(report)
    computed = [outcome.node for outcome in report.nodes if outcome.row_count is not None]
    if report.ok and computed:
        output.suggest("inspect", computed[-1])
    output.finish(report.ok)


def show_run(report: RunReport) -> None:
    if not report.nodes:
        output.say("There is nothing to run.")
        return
    output.show_table(
        ["Node", "Status", "Rows in", "Rows out", ""], map(_row, report.nodes), (2, 3), cut=False
    )
    output.say()
    _show_notes(report)
    output.show_diagnostics(report.diagnostics)
    _show_files(report)
    statuses = [outcome.status for outcome in report.nodes]
    tally = ", ".join(f"{statuses.count(status):,} {status}" for status in dict.fromkeys(statuses))
    passed = sum(control.violations == 0 for control in report.controls)
    checks = f" {passed} of {counted(len(report.controls), 'check')} passed." if report.controls else ""
    summary = f"{counted(len(statuses), 'node')}: {tally}.{checks}"
    output.say(summary if report.ok else f"The run failed. {summary}", None if report.ok else "red")


def _show_files(report: RunReport) -> None:
    for file in report.outputs:
        line = f"{'Wrote' if file.written else 'Up to date:'} {output.shown_path(file.path)}"
        notes = [f"added {counted(file.added, 'row')}"] if file.added is not None else []
        if file.escaped:
            notes.append(
                f"{counted(file.escaped, 'cell')} escaped with ' so that Excel does not evaluate them"
            )
        output.say(f"{line} ({'; '.join(notes)})" if notes else line)
    for label, paths in (
        ("To upload to Savant", [file.path for file in report.uploads]),
        ("From an earlier run", report.older),
        ("Removed, as no node writes it now", report.removed),
        ("Kept a copy of the replaced file", report.backups),
    ):
        for path in paths[:_MOST_LISTED]:
            output.say(f"{label}: {output.shown_path(path)}")
        if len(paths) > _MOST_LISTED:
            output.say(f"{label}: {len(paths) - _MOST_LISTED:,} more")


def _show_notes(report: RunReport) -> None:
    from savflow.engine.reports import scores_text

    for outcome in report.nodes:
        if notes := [*outcome.printed, *([scores_text(outcome.scores)] if outcome.scores else [])]:
            output.say("".join(f"{outcome.node}: {note}\n" for note in notes))


def _row(outcome: NodeRun) -> list[str]:
    rows_in = " + ".join(f"{rows:,}" for rows in outcome.rows_in)
    rows_out = "" if outcome.row_count is None else f"{outcome.row_count:,}"
    branches = ", ".join(f"{branch}: {rows:,}" for branch, rows in (outcome.branches or {}).items())
    # A failure's reason is printed in full below the table.
    note = branches if outcome.status == "failed" else outcome.reason or branches
    return [outcome.node, outcome.status, rows_in, rows_out, note]
