"""What `test` reports, as text and as JUnit XML."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from savflow.core.control_characters import harmless
from savflow.core.diagnostics import Diagnostic, counted, errors_in, one_line
from savflow.project.case_runs import CaseResult
from savflow.render.diagnostics import completed, diagnostic_lines
from savflow.render.row_diff import SideLabels, example_lines, marked_lines, row_summary
from savflow.render.text import Lines, Styled

_LABELS = SideLabels(removed="missing (-)", added="not expected (+)")
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")  # beside the control characters


def case_lines(found: Sequence[tuple[str, CaseResult]]) -> Lines:
    seen: set[Diagnostic] = set()
    for path, result in found:
        name = result.case if path == "." else f"{path}: {result.case}"
        yield Styled(f"{'ok  ' if result.ok else 'FAIL'}  {name}", "green" if result.ok else "red", bold=True)
        yield from marked_lines(_details(result))
        located = (
            each._replace(file=each.file and Path(path, each.file).as_posix()) for each in result.diagnostics
        )
        # A mistake in the workflow fails every case, so show it only once.
        new = [diagnostic for diagnostic in located if diagnostic not in seen]
        seen.update(new)
        yield from diagnostic_lines(new)
    passed = sum(result.ok for _, result in found)
    failed = f", {len(found) - passed:,} failed" if passed < len(found) else ""
    yield Styled(f"\n{counted(len(found), 'case')}: {passed:,} passed{failed}.", "red" if failed else None)


def _details(result: CaseResult) -> Iterator[str]:
    for node, file, status, rows in result.expectations:
        if status == "recorded":
            yield f"Recorded {file}"
        elif rows:
            yield f"{node} differs from {file}: {row_summary(rows, _LABELS)}"
            yield from example_lines(rows)


def junit_xml(results: Mapping[str, Sequence[CaseResult]]) -> bytes:
    """A suite for each project. Different rows are a failure; a case that cannot run is an error."""
    top = Element("testsuites", name="savflow")
    for path, own in results.items():
        name = _xml_text("savflow" if path == "." else path)
        suite = SubElement(top, "testsuite", name=name)
        for result in own:
            case = SubElement(suite, "testcase", classname=name, name=_xml_text(result.case))
            if not result.ok:
                errors = errors_in(result.diagnostics)
                lines = [*_details(result), *(one_line(completed(error)) for error in errors)]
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
