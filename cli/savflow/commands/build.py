"""`savflow build`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from savflow.commands import output
from savflow.commands.options import All, Env, Format, Params, Strict, open_projects
from savflow.core.diagnostics import SavflowError, counted, errors_in, listed

if TYPE_CHECKING:
    from savflow.api import Project
    from savflow.operations.building import BuildResult


def command(
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="Write the workflow here.")
    ] = None,
    strict: Strict = False,
    every: All = False,
    env: Env = None,
    param: Params = None,
    format: Format = "text",
) -> None:
    """Write the workflow file that Savant imports, and IMPORT.md, which says how. Reads no data."""
    if out and every:
        raise typer.BadParameter("one file cannot hold every project; leave out --all", param_hint="--out")
    projects = open_projects(every, env, param)
    results = [_build(project, out, strict, every) for project in projects]
    ok = all(result.ok for result in results)
    if format == "json" and every:
        listing = [
            {"project": output.shown_path(project.root), **_as_json(result)}
            for project, result in zip(projects, results, strict=True)
        ]
        output.finish(ok, {"ok": ok, "projects": listing})
    if format == "json":
        output.finish(ok, _as_json(results[0]))
    for project, result in zip(projects, results, strict=True):
        if every:
            output.say(f"{output.shown_path(project.root)}{os.sep}", bold=True)
        show_build(result)
    if ok:
        _suggest(results[-1])
    output.finish(ok)


def _build(project: Project, out: Path | None, strict: bool, every: bool) -> BuildResult:
    from savflow.operations.building import BuildResult

    try:
        return project.build(out, strict=strict)
    except SavflowError as error:
        if not every:
            raise
        return BuildResult(False, None, (), error.diagnostics)


def _as_json(result: BuildResult) -> dict[str, Any]:
    return result._asdict() | {
        "path": result.path and output.shown_path(result.path),
        "instructions": result.instructions and output.shown_path(result.instructions),
        "uploads": [{"node": node, "path": output.shown_path(path)} for node, path in result.uploads],
    }


def show_build(result: BuildResult) -> None:
    output.show_diagnostics(result.diagnostics)
    if not result.path or not result.instructions:
        why = "" if errors_in(result.diagnostics) else ", and --strict allows none"
        output.say(f"Nothing built: {output.tally(result.diagnostics)}{why}.")
        return
    output.say(f"Built {output.shown_path(result.path)}: {counted(result.node_count, 'node')}.", "green")
    if result.backup:
        output.say(f"Kept a copy of the replaced file: {output.shown_path(result.backup)}")
    if result.secrets:
        output.say(f"It holds {counted(len(result.secrets), 'secret')}, so only you can read it.")
    if result.laid_out_afresh:
        output.say("The positions in seeknal/canvas.json left no room, so the canvas is laid out afresh.")
    if result.local:
        output.say(f"Local, so not computed by Savant: {listed(result.local, most=len(result.local))}.")
    for node, path in result.uploads:
        output.say(
            f"`{node}` reaches Savant as a dataset, which will not refresh itself: "
            f"upload {output.shown_path(path)} after each `savflow run`."
        )
    if rules := dict.fromkeys(rule.node for rule in result.unenforced):
        what = "will not enforce these rules"
        if result.unenforced[0].counted:
            what = "will count these rules' violations in the output `Controls`, but hold nothing back"
        output.say(f"Savant {what}: {listed(rules, most=len(rules))}.")
    if result.unbound:
        output.say(f"Not ready to import. Unbound: {listed(result.unbound)}.", "yellow")
    output.say(f"How to import it: {output.shown_path(result.instructions)}")


def _suggest(result: BuildResult) -> None:
    if result.unbound:
        output.suggest("bind", result.unbound[0], "ID_OR_URL", reason="then build again")
    elif result.uploads:
        output.suggest("run", reason="writes the datasets to upload")
    else:
        output.suggest("view", reason="see it as Savant will")
