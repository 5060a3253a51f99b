"""`savflow build`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from savflow.api import Project
from savflow.commands import output
from savflow.commands.options import All, Env, Format, Params, Strict, open_projects
from savflow.core.diagnostics import SavflowError
from savflow.render.build import build_as_json, build_lines
from savflow.render.text import shown_path
from savflow.results import BuildResult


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
        raise typer.BadParameter("one file cannot contain every project; leave out --all", param_hint="--out")
    projects = open_projects(every, env, param)
    results = [_build(project, out, strict, every) for project in projects]
    ok = all(result.ok for result in results)
    if format == "json" and every:
        listing = [
            {"project": shown_path(project.root), **build_as_json(result)}
            for project, result in zip(projects, results, strict=True)
        ]
        output.finish(ok, {"ok": ok, "projects": listing})
    if format == "json":
        output.finish(ok, build_as_json(results[0]))
    for project, result in zip(projects, results, strict=True):
        if every:
            output.say(f"{shown_path(project.root)}{os.sep}", bold=True)
        output.show(build_lines(result))
    if ok:
        _suggest(results[-1])
    output.finish(ok)


def _build(project: Project, out: Path | None, strict: bool, every: bool) -> BuildResult:
    try:
        return project.build(out, strict=strict)
    except SavflowError as error:
        if not every:
            raise
        return BuildResult(False, None, (), error.diagnostics)


def _suggest(result: BuildResult) -> None:
    if result.unbound:
        output.suggest("bind", result.unbound[0], "ID_OR_URL", reason="then build again")
    elif result.uploads:
        output.suggest("run", reason="writes the datasets to upload")
    else:
        output.suggest("view", reason="see it as Savant will")
