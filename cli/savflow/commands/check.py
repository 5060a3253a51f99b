"""`savflow check`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from savflow.api import Project
from savflow.commands import output
from savflow.commands.options import All, Env, Params, Strict, open_projects
from savflow.core.diagnostics import Diagnostic, SavflowError, counted, errors_in, listed
from savflow.graph.model import NODE_ENDINGS, SETTINGS_FILE
from savflow.project.folder import repository_top
from savflow.render.diagnostics import completed, diagnostic_lines, github_annotation, tally
from savflow.render.suggestions import command_line, path_word
from savflow.render.text import shown_path


def command(
    workflow: Annotated[
        Path | None,
        typer.Argument(metavar="[WORKFLOW.json]", help="A Savant file to check, in place of the project."),
    ] = None,
    strict: Strict = False,
    every: All = False,
    env: Env = None,
    param: Params = None,
    format: Annotated[
        Literal["text", "json", "github"],
        typer.Option(
            "--format", help="How to print the result; `github` annotates the lines in a pull request."
        ),
    ] = "text",
) -> None:
    """Check every node's keys, columns and types, or any Savant file. Reads no data."""
    if workflow and (every or env or param):
        raise typer.BadParameter("--all, --env and --param apply to projects, not to a Savant file")
    if workflow and (workflow.is_dir() or workflow.suffix in NODE_ENDINGS):
        raise typer.BadParameter(
            f"`{workflow}` is not a Savant file. To check a project, give no file, or use -C DIR; "
            f"to check a draft, use `{command_line('dry-run')}`"
        )
    if workflow:
        found = Project.check_file(workflow)._asdict()
    else:
        found = _check_projects(every, env, param, format == "github")
    diagnostics = found["diagnostics"]
    ok = not (diagnostics if strict else errors_in(diagnostics))
    if format == "json":
        output.finish(ok, {"ok": ok, **found})
    if format == "github":
        output.say("".join(github_annotation(completed(diagnostic)) + "\n" for diagnostic in diagnostics))
    else:
        output.show(diagnostic_lines(diagnostics))
    if unchecked := found.get("unchecked"):
        output.say(
            f"Not checked: the column names in {listed(unchecked)}, whose inputs the file does not describe."
        )
    scope = f" in {counted(len(found['projects']), 'project')}" if every else ""
    output.say(f"Checked {counted(found['nodes'], 'node')}{scope}: {tally(diagnostics)}.")
    if ok and format == "text":
        output.suggest(*["import", path_word(workflow)] if workflow else ["build"])
    output.finish(ok)


def _check_projects(every: bool, env: str | None, params: list[str] | None, from_top: bool) -> dict[str, Any]:
    """With several projects, or for GitHub, paths are rewritten to include the project's folder."""
    diagnostics: list[Diagnostic] = []
    nodes, projects = 0, open_projects(every, env, params)
    for project in projects:
        try:
            own, count, _ = project.check()
            nodes += count
        except SavflowError as error:
            own = [found._replace(file=found.file or SETTINGS_FILE) for found in error.diagnostics]
        for found in own:
            if found.file and (every or from_top):
                file = project.root / found.file
                found = found._replace(file=_in_repository(file) if from_top else shown_path(file))
            diagnostics.append(found)
    roots = [shown_path(project.root) for project in projects]
    return {"diagnostics": diagnostics, "nodes": nodes, **({"projects": roots} if every else {})}


def _in_repository(file: Path) -> str:
    top = repository_top(file.parent)
    return file.relative_to(top).as_posix() if top else Path(shown_path(file)).as_posix()
