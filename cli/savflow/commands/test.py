"""`savflow test`."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from savflow.commands import output
from savflow.commands.data_options import DataOptions, reads_data, working
from savflow.commands.options import All, Format
from savflow.commands.row_changes import SideLabels, example_lines, show_lines, summary
from savflow.commands.suggestions import INVOCATION, NOT_WITH_UPDATE
from savflow.core.control_characters import harmless
from savflow.core.diagnostics import Diagnostic, counted, errors_in, failure, one_line, suggestion
from savflow.core.files import write_atomically

if TYPE_CHECKING:
    from savflow.api import Project
    from savflow.project.case_runs import CaseResult

_WORDING = SideLabels(removed="missing (-)", added="not expected (+)")
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")  # beside the control characters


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
            output.shown_path(project.root) if every else ".": project.test(
                names, update=update, options=options
            )
            for project, names in chosen
        }
    found = [(path, result) for path, own in results.items() for result in own]
    if not found:
        advice = "put a small CSV file for each source in `tests/NAME/`, then run {command}"
        help = suggestion(advice, "test", "--update")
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
        directory = INVOCATION.get().directory
        git_diff = shlex.join(["git", *(["-C", directory] if directory else []), "diff"])
        output.show_next(git_diff, "what was recorded is only right if you have checked it")
    elif ok:
        output.suggest("build")
    elif not overrides and any(
        each.status == "failed" for _, result in found for each in result.expectations
    ):
        named = map(output.path_word, cases or ())
        output.suggest("test", "--update", *named, reason="if the new rows are the right ones")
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
        step_node = (
            each._replace(file=each.file and Path(path, each.file).as_posix()) for each in result.diagnostics
        )
        # A mistake in the workflow fails every case, and is worth reading once.
        new = [diagnostic for diagnostic in step_node if diagnostic not in seen]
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
                lines = [*_details(result), *(one_line(output.completed(error)) for error in errors)]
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
