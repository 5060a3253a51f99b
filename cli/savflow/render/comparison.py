"""What `diff` reports: the change in meaning, and the outputs whose rows differ."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from savflow.core.diagnostics import counted, one_line
from savflow.core.markdown import code, fenced, text
from savflow.graph.diff import tally
from savflow.render.diagnostics import completed, diagnostic_lines
from savflow.render.diff import diff_lines
from savflow.render.row_diff import SideLabels, marked_lines, report_lines, row_summary
from savflow.render.suggestions import command_line
from savflow.render.text import Lines, Styled
from savflow.results import WorkflowComparison

if TYPE_CHECKING:
    from savflow.engine.comparing.data_diff import OutputDiff

BETWEEN_SIDES = SideLabels()
WITH_FILE = SideLabels("Local", "File", "only in the local run (-)", "only in the file (+)")


def comparison_as_json(
    project: str, comparison: WorkflowComparison, outputs: Sequence[OutputDiff] | None
) -> dict[str, object]:
    sides = {"project": project, "old": comparison.old.label, "new": comparison.new.label}
    data = {} if outputs is None else {"data": [output_as_json(each) for each in outputs]}
    return comparison.diff._asdict() | sides | {"diagnostics": comparison.warnings} | data


def output_as_json(compared: OutputDiff) -> dict[str, object]:
    rows = compared.rows._asdict() if compared.rows else {}
    return {"node": compared.node, "status": compared.status, **rows, "diagnostics": compared.diagnostics}


def comparison_lines(comparison: WorkflowComparison, stat: bool, data: bool) -> Lines:
    yield from diff_lines(comparison.diff, details=not stat)
    gap = "\n" if comparison.diff.changes else ""
    yield f"{gap}{tally(comparison.diff)}, from {comparison.old.label} to {comparison.new.label}."
    if made_by := comparison.made_by:
        causes = " and ".join(
            "a commit or pull" if each == "git" else f"`savflow {each}`" for each in made_by
        )
        other = (
            f"`{command_line('diff', 'HEAD', *['--data'] * data)}` shows only what is not committed"
            if "git" in made_by
            else f"see `{command_line('history')}`"
        )
        yield f"That includes what {causes} did since; {other}."
    if errors := comparison.new.workflow.errors:
        check = command_line("check")
        yield Styled(f"The new side has {counted(len(errors), 'error')}; `{check}` explains.", "red")


def output_lines(
    outputs: Sequence[OutputDiff], labels: SideLabels, asked_key: bool, format: str, stat: bool
) -> Lines:
    if not outputs:
        yield "No output's rows can differ."
    for node, status, rows, diagnostics in outputs:
        mark = {"added": "a new output, ", "removed": "no longer an output, "}.get(status, "")
        headline = mark + row_summary(rows, labels) if rows else f"not compared ({status})"
        lines = report_lines(rows, labels, asked_key) if rows and not stat else []
        if format == "markdown":
            lines += (one_line(completed(found)) for found in diagnostics)
            yield f"#### {code(node)}: {text(headline)}\n"
            if lines:
                yield fenced("\n".join(lines), "diff") + "\n"
        else:
            yield Styled(f"\n{node}: {headline}", bold=True)
            yield from marked_lines(lines)
            yield from diagnostic_lines(diagnostics)
