"""`savflow test`."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from savflow.api import Project
from savflow.commands import output
from savflow.commands.data_options import DataOptions, reads_data, working
from savflow.commands.options import All, Format
from savflow.core.diagnostics import failure, suggestion
from savflow.core.files import write_atomically
from savflow.render.suggestions import INVOCATION, NOT_WITH_UPDATE, path_word
from savflow.render.test import case_lines, junit_xml
from savflow.render.text import shown_path


@reads_data
def command(
    cases: Annotated[
        list[str] | None, typer.Argument(metavar="[CASE...]", help="Folders under tests/; all by default.")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Record the results as the expected ones.")
    ] = False,
    every: All = False,
    junit: Annotated[
        Path | None, typer.Option("--junit", metavar="FILE", dir_okay=False, help="Also write JUnit XML.")
    ] = None,
    *,
    data_options: DataOptions,
    format: Format = "text",
) -> None:
    """Run the workflow on each case's small files, and compare its rows with those expected."""
    overrides = [flag for flag in NOT_WITH_UPDATE if flag in data_options.given()]
    if update and overrides:
        raise typer.BadParameter(
            "--update would record what the case cannot repeat; "
            f"leave out {' and '.join(overrides)}, and change case.yml or the case's files"
        )
    chosen = _chosen(data_options.projects(every), [Path(case).name or case for case in cases or ()])
    with working(data_options) as options:
        results = {
            shown_path(project.root) if every else ".": project.test(names, update=update, options=options)
            for project, names in chosen
        }
    found = [(path, result) for path, own in results.items() for result in own]
    if not found:
        advice = "put a small CSV file for each source in `tests/NAME/`, then run {command}"
        help = suggestion(advice, "test", "--update")
        raise failure("no-cases", "there are no test cases", help)
    if junit:
        write_atomically(junit, junit_xml(results))
    ok = all(result.ok for _, result in found)
    if format == "json":
        listing = [result._asdict() | {"project": path} for path, result in found]
        output.finish(ok, {"ok": ok, "cases": listing})
    output.show(case_lines(found))
    statuses = {each.status for _, result in found for each in result.expectations}
    if "recorded" in statuses:
        directory = INVOCATION.get().directory
        git_diff = shlex.join(["git", *(["-C", directory] if directory else []), "diff"])
        output.show_next(git_diff, "what was recorded is only right if you have checked it")
    elif ok:
        output.suggest("build")
    elif not overrides and "failed" in statuses:
        named = map(path_word, cases or ())
        output.suggest("test", "--update", *named, reason="if the new rows are the right ones")
    output.finish(ok)


def _chosen(projects: Sequence[Project], names: Sequence[str]) -> Iterator[tuple[Project, list[str] | None]]:
    """Among several projects, a case only has to exist in one."""
    known = {name for project in projects for name in project.cases()}
    for project in projects:
        own = [name for name in names if name in project.cases() or name not in known]
        yield project, own if names else None
