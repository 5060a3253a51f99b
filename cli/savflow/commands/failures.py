"""Prints the error that ended a command."""

from itertools import pairwise

import typer

from savflow.commands import output
from savflow.render.diagnostics import diagnostic_lines
from savflow.render.failures import explain
from savflow.render.json_text import json_text


def report_failure(error: Exception, arguments: list[str]) -> int:
    diagnostics, code = explain(error, arguments)
    if "--format=json" in arguments or ("--format", "json") in pairwise(arguments):
        typer.echo(json_text({"ok": False, "diagnostics": diagnostics}))
    else:
        output.show(diagnostic_lines(diagnostics), err=True)
    return code
