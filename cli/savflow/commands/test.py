"""`savflow test`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from savflow.commands import output
from savflow.commands.engine_options import EngineName, working
from savflow.commands.options import All, Env, Format, Params, open_projects
from savflow.commands.row_changes import Wording, example_lines, show_lines, summary
from savflow.core.diagnostics import Diagnostic, counted, errors_in, failure, one_line
from savflow.core.files import write_atomically
from savflow.core.visible import harmless

if TYPE_CHECKING:
    from savflow.api import Project
    from savflow.project.case_runs import CaseResult

_WORDING = Wording(removed="missing (-)", added="not expected (+)")
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")  # beside the control characters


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
    engine: EngineName = "duckdb",
    env: Env = None,
    param: Params = None,
    format: Format = "text",
) -> None:
    """Run the workflow on each case's small files, and compare its rows with those expected."""
    if update and param:
        raise typer.BadParameter(
            "--update would record what the case cannot repeat; set the parameter in case.yml"
        )
    chosen = _chosen(open_projects(every, env, param), [Path(case).name or case for case in cases or ()])
    with working(engine, None) as options:
        results = {
            output.shown_path(project.root) if every else ".": project.test(
                names, update=update, options=options
            )
            for project, names in chosen
        }
    found = [(path, result) for path, own in results.items() for result in own]
    if not found:
        help = "put a small CSV file for each source in `tests/NAME/`, then run `savflow test --update`"
        raise failure("no-cases", "there are no test cases", help)
    if junit:
        write_atomically(junit, _junit(results))
    ok = all(result.ok for _, result in found)
    if format == "json":
        output.finish(
            ok, {"ok": ok, "cases": [result._asdict() | {"project": path} for path, result in found]}
        )
    _show(found)
    if any(each.status == "recorded" for _, result in found for each in result.expectations):
        output.suggest_next("git diff", "what was recorded is only right if you have checked it")
    elif any(each.status == "failed" for _, result in found for each in result.expectations):
        output.suggest_next(
            "savflow test --update" + " --all" * every, "if the new rows are the right ones", env=env
        )
    elif ok:
        output.suggest_next("savflow build" + " --all" * every, env=env, params=param)
    output.finish(ok)


def _chosen(projects: Sequence[Project], names: Sequence[str]) -> Iterator[tuple[Project, list[str] | None]]:
    """Among several projects, a name need only be one's."""
    known = {name for project in projects for name in project.cases()}
    for project in projects:
        own = [name for name in names if name in project.cases() or name not in known]
        yield project, own if names else None


def _show(found: Sequence[tuple[str, CaseResult]]) -> None:
    seen: set[Diagnostic] = set()
    for path, result in found:
        name = result.case if path == "." else f"{path}: {result.case}"
        output.say(f"{'ok  ' if result.ok else 'FAIL'}  {name}", "green" if result.ok else "red", bold=True)
        show_lines(_details(result))
        placed = (
            each._replace(file=each.file and Path(path, each.file).as_posix()) for each in result.diagnostics
        )
        # A mistake in the workflow fails every case, and is worth reading once.
        new = [diagnostic for diagnostic in placed if diagnostic not in seen]
        seen.update(new)
        output.show_diagnostics(new)
    passed = sum(result.ok for _, result in found)
    failed = f", {len(found) - passed:,} failed" if passed < len(found) else ""
    output.say(f"\n{counted(len(found), 'case')}: {passed:,} passed{failed}.", "red" if failed else None)


def _details(result: CaseResult) -> Iterator[str]:
    for node, file, status, rows in result.expectations:
        if status == "recorded":
            yield f"Recorded {file}"
        elif rows:
            yield f"{node} differs from {file}: {summary(rows, _WORDING)}"
            yield from example_lines(rows)


def _junit(results: Mapping[str, Sequence[CaseResult]]) -> bytes:
    """A suite for each project. Different rows are a failure; what kept a case from running is an error."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    top = Element("testsuites", name="savflow")
    for path, own in results.items():
        name = _xml_text("savflow" if path == "." else path)
        suite = SubElement(top, "testsuite", name=name)
        for result in own:
            case = SubElement(suite, "testcase", classname=name, name=_xml_text(result.case))
            if not result.ok:
                errors = errors_in(result.diagnostics)
                lines = [*_details(result), *map(one_line, errors)]
                tag = "error" if any(error.code != "control-failed" for error in errors) else "failure"
                SubElement(case, tag, message=_xml_text(lines[0])).text = _xml_text("\n".join(lines))
    for element in (top, *top):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(len(list(element.iter(tag)))))
    indent(top)
    document: bytes = tostring(top, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _xml_text(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", harmless(text))
