"""Prints the error that ended a command, and what it found of one that was killed."""

from itertools import pairwise

import typer

from savflow.commands import output
from savflow.core.diagnostics import Diagnostic
from savflow.render.diagnostics import diagnostic_lines
from savflow.render.failures import explain
from savflow.render.json_text import json_text


def report_notice(notice: Diagnostic) -> None:
    output.show(diagnostic_lines([notice]), err=True)


def report_failure(error: Exception, arguments: list[str]) -> int:
    diagnostics, code = explain(error, arguments)
    if "--format=json" in arguments or ("--format", "json") in pairwise(arguments):
        typer.echo(json_text({"ok": False, "diagnostics": diagnostics}))
    else:
        output.show(diagnostic_lines(diagnostics), err=True)
    return code
