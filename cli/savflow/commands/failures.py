"""Turns whatever ended a command into a message and an exit code."""

from __future__ import annotations

import os
from itertools import pairwise

from savflow.commands import output
from savflow.core.diagnostics import Diagnostic, SavflowError
from savflow.core.version import VERSION

FAILED = 1
INTERNAL_ERROR = 70  # sysexits' EX_SOFTWARE


def report_failure(error: Exception, arguments: list[str]) -> int:
    if isinstance(error, SavflowError):
        diagnostics, code = error.diagnostics, FAILED
    elif isinstance(error, OSError) and error.strerror:
        diagnostics, code = (_file_problem(error),), FAILED
    else:
        diagnostics, code = (_internal_error(error, arguments),), INTERNAL_ERROR
    formats = [value for flag, value in pairwise(arguments) if flag == "--format"]
    formats += [
        argument.removeprefix("--format=") for argument in arguments if argument.startswith("--format=")
    ]
    if "json" in formats:
        output.emit_json({"ok": False, "diagnostics": diagnostics})
    else:
        output.show_diagnostics(diagnostics, err=True)
    return code


def _file_problem(error: OSError) -> Diagnostic:
    path = error.filename2 or error.filename
    subject = (
        f"cannot use `{output.shown_path(os.fsdecode(path))}`"
        if isinstance(path, str | bytes)
        else "cannot go on"
    )
    help = "check the path, its permissions and the free space, and close any program that holds the file"
    if isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError):
        help = "check the path"
    return Diagnostic("error", "file-system", f"{subject}: {error.strerror}", help)


def _internal_error(error: Exception, arguments: list[str]) -> Diagnostic:
    import tempfile
    import traceback

    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", errors="backslashreplace", prefix="savflow-", suffix=".log", delete=False
    ) as log:
        print(f"savflow {VERSION} {arguments}", file=log)
        traceback.print_exception(error, file=log)
    message = f"internal error in savflow, not in your project ({type(error).__name__})"
    return Diagnostic("error", "internal", message, f"please report it with the log at {log.name}")
