"""`savflow diff`."""

from __future__ import annotations

from collections.abc import Sequence
from os.path import isfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import typer

from savflow.commands import output
from savflow.commands.changes import show_diff
from savflow.commands.data_options import DataOptions, reads_data, working
from savflow.commands.options import All, complete_node
from savflow.commands.row_changes import SideLabels, report_lines, show_lines, summary
from savflow.commands.suggestions import command_line
from savflow.core.diagnostics import counted, one_line
from savflow.core.markdown import code, fenced, text
from savflow.graph.diff import tally
from savflow.graph.model import split_reference
from savflow.operations.comparing import WorkflowComparison, compare_savant_files
from savflow.view.diff_text import markdown

if TYPE_CHECKING:
    from savflow.engine.comparing.data_diff import OutputDiff

_SIDE = "A snapshot, `built`, a git revision or a Savant file."
_BETWEEN_SIDES = SideLabels()
_WITH_FILE = SideLabels("Local", "File", "only in the local run (-)", "only in the file (+)")


class _Found(NamedTuple):
    comparison: WorkflowComparison
    data: Sequence[OutputDiff] | None = None


@reads_data
def command(
    old: Annotated[
        str | None,
        typer.Argument(
            metavar="[OLD]", help=f"{_SIDE} Also `main...HEAD`. By default the last apply, or else HEAD."
        ),
    ] = None,
    new: Annotated[
        str | None, typer.Argument(metavar="[NEW]", help=f"{_SIDE} By default the files as they are.")
    ] = None,
    stat: Annotated[bool, typer.Option("--stat", help="One line for each changed node.")] = False,
    exit_code: Annotated[
        bool,
        typer.Option("--exit-code", help="Exit with 1 if anything changed; with --data, if an output did."),
    ] = False,
    data: Annotated[
        bool, typer.Option("--data", help="Run both sides, and compare their outputs' rows.")
    ] = False,
    key: Annotated[
        list[str] | None, typer.Option("--key", metavar="COLUMN", help="Match rows by this. Repeatable.")
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(
            "--against", metavar="FILE", help="Compare one output with a file downloaded from Savant."
        ),
    ] = None,
    node: Annotated[
        str | None,
        typer.Option(
            "--node", metavar="NODE", autocompletion=complete_node, help="Compare this node's rows."
        ),
    ] = None,
    every: All = False,
    *,
    data_options: DataOptions,
    format: Annotated[
        Literal["text", "json", "markdown"], typer.Option(help="How to print the result.")
    ] = "text",
) -> None:
    """Show what changed in meaning, which columns and outputs that affects, and what it breaks."""
    keys = key or []
    for_rows = {"--key": key, "--node": node, **data_options._replace(env=None, param=None).given()}
    if against:
        if old or every:
            raise typer.BadParameter(
                "--against compares the files as they are, so it takes no OLD, NEW or --all"
            )
        with working(data_options) as options:
            compared = data_options.project().diff_against(against, key=keys, node=node, options=options)
        _finish_against(compared, str(against), bool(keys), format, stat, exit_code)

    if data:
        found = {}
        with working(data_options) as options:
            for project in data_options.projects(every):
                comparison = project.compare(old, new)
                outputs = project.diff_data(comparison, key=keys, node=node, options=options)
                found[output.shown_path(project.root)] = _Found(comparison, outputs)
    elif needing_data := [flag for flag, value in for_rows.items() if value]:
        raise typer.BadParameter(f"options about rows need --data: {', '.join(needing_data)}")
    elif old and new and isfile(old) and isfile(new):
        found = {".": _Found(compare_savant_files(old, new))}
    else:
        projects = data_options.projects(every)
        found = {output.shown_path(project.root): _Found(project.compare(old, new)) for project in projects}

    ok = all(_is_ok(each, exit_code) for each in found.values())
    if format == "json":
        results = [_as_json(path, each) for path, each in found.items()]
        output.finish(ok, {"projects": results} if every else results[0])
    for path, (comparison, outputs_found) in found.items():
        output.show_diagnostics(comparison.warnings, err=True)
        if format == "markdown":
            output.say(markdown(comparison.diff, comparison.old.workflow, comparison.new.workflow))
        else:
            if every:
                output.say(f"\n== {path}", bold=True)
            _show(comparison, stat, data)
        if outputs_found is not None:
            _show_data(outputs_found, _BETWEEN_SIDES, bool(keys), format, stat)
    if format == "text" and ok:
        changed = not data and any(each.comparison.diff.affected for each in found.values())
        if changed:
            sides = (output.path_word(side) for side in (old, new) if side)
            output.suggest("diff", *sides, "--data", reason="the same change, in rows")
        else:
            output.suggest("build")
    output.finish(ok)


def _finish_against(
    compared: OutputDiff, file: str, asked_key: bool, format: str, stat: bool, exit_code: bool
) -> None:
    ok = not exit_code or compared.status == "same"
    if format == "json":
        output.finish(ok, {"changes": [], "affected": [], "against": file, "data": [_data_as_json(compared)]})
    _show_data([compared], _WITH_FILE, asked_key, format, stat)
    if format == "text" and ok:
        output.suggest(
            *["build"] if compared.status == "same" else ["lineage", split_reference(compared.node)[0]]
        )
    output.finish(ok)


def _is_ok(found: _Found, exit_code: bool) -> bool:
    if found.data is None:
        return not (exit_code and found.comparison.diff.changes)
    return all(each.status == "same" if exit_code else each.status != "failed" for each in found.data)


def _as_json(path: str, found: _Found) -> dict[str, Any]:
    comparison = found.comparison
    sides = {"project": path, "old": comparison.old.label, "new": comparison.new.label}
    data = {} if found.data is None else {"data": [_data_as_json(each) for each in found.data]}
    return comparison.diff._asdict() | sides | {"diagnostics": comparison.warnings} | data


def _data_as_json(compared: OutputDiff) -> dict[str, Any]:
    rows = compared.rows._asdict() if compared.rows else {}
    return {"node": compared.node, "status": compared.status, **rows, "diagnostics": compared.diagnostics}


def _show(comparison: WorkflowComparison, stat: bool, data: bool) -> None:
    show_diff(comparison.diff, details=not stat)
    gap = "\n" if comparison.diff.changes else ""
    output.say(f"{gap}{tally(comparison.diff)}, from {comparison.old.label} to {comparison.new.label}.")
    if made_by := comparison.made_by:
        doers = " and ".join("a commit or pull" if each == "git" else f"`savflow {each}`" for each in made_by)
        other = (
            f"`{command_line('diff', 'HEAD', *['--data'] * data)}` shows only what is not committed"
            if "git" in made_by
            else f"see `{command_line('history')}`"
        )
        output.say(f"That includes what {doers} did since; {other}.")
    if errors := comparison.new.workflow.errors:
        check = command_line("check")
        output.say(f"The new side has {counted(len(errors), 'error')}; `{check}` explains.", "red")


def _show_data(
    outputs: Sequence[OutputDiff], wording: SideLabels, asked_key: bool, format: str, stat: bool
) -> None:
    if not outputs:
        output.say("No output's rows can differ.")
    for node, status, rows, diagnostics in outputs:
        mark = {"added": "a new output, ", "removed": "no longer an output, "}.get(status, "")
        headline = mark + summary(rows, wording) if rows else f"not compared ({status})"
        lines = report_lines(rows, wording, asked_key) if rows and not stat else []
        if format == "markdown":
            lines += (one_line(output.completed(found)) for found in diagnostics)
            output.say(f"#### {code(node)}: {text(headline)}\n")
            if lines:
                output.say(fenced("\n".join(lines), "diff") + "\n")
        else:
            output.say(f"\n{node}: {headline}", bold=True)
            show_lines(lines)
            output.show_diagnostics(diagnostics)
