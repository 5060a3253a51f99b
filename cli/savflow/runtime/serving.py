"""Answers one request: the reply goes to standard output, and all that the node prints to standard error."""

from __future__ import annotations

import atexit
import decimal
import gc
import json
import linecache
import os
import re
import signal
import sys
import threading
import traceback
from importlib import import_module
from types import ModuleType
from typing import Any

from savflow.runtime.protocol import DECIMAL_DIGITS, NodeError, NodeProblem, Reply, Request

_DECIMAL_WITH_FLOAT = re.compile(
    r"TypeError: .*('decimal.Decimal' and '(numpy.)?float|float(64)?' and 'decimal.Decimal'"
    r"|of type decimal.Decimal)"
)
_DECIMAL_HELP = (
    'a decimal column holds `Decimal` values: stay exact with `Decimal("1.1")` or `Decimal(str(x))`, '
    "or calculate in floats with `.astype(float)`"
)


def serve() -> None:
    # Importing pandas makes a great many objects, and next to no garbage.
    gc.set_threshold(200_000)
    # Python would round a product to 28 digits.
    decimal.getcontext().prec = decimal.DefaultContext.prec = DECIMAL_DIGITS
    request: Request = json.loads(sys.stdin.buffer.readline())
    parent_pipe, replies = os.dup(0), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    threading.Thread(target=_end_with_parent, args=(parent_pipe,), daemon=True).start()

    reply = Reply()
    try:
        # Here, so that a broken package is reported.
        from savflow.runtime import observing, polars_rounding, tables

        runner = import_module(request["runner"])
        observer = observing.start_observing(request)
        results = runner.run(request, reply)
        reply["outputs"] = {
            branch: tables.write(table, request["outputs"][branch], request["inputs"], reply)
            for branch, table in results.items()
        }
        if observer:
            reply["observed"] = observer.result()
        if "polars" in sys.modules:
            polars_rounding.warn_of_rounding(request, reply["outputs"], reply)
    except BaseException as error:  # `sys.exit` and Polars' panics among them
        reply = Reply(error=_problem(error, request["file"]))
    with replies:
        json.dump(reply, replies)
    # Not the usual way out, which waits for stray threads and spends 0.1 s on taking pandas apart.
    atexit._run_exitfuncs()
    os._exit(0)


def load(request: Request, **names: Any) -> ModuleType:
    """Runs the user's file as a module, in which `names` are already defined."""
    file, code = request["file"], request["code"]
    linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
    module = sys.modules["savflow_node"] = ModuleType("savflow_node")
    vars(module).update(names, __file__=os.path.abspath(file))
    exec(compile(code, file, "exec", dont_inherit=True), vars(module))
    return module


def _problem(error: BaseException, file: str) -> NodeProblem:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == file]
    if isinstance(error, NodeError):
        return {**error.problem, "lines": lines}
    if isinstance(error, SyntaxError) and error.filename == file:
        lines.append(error.lineno or 1)
    code = "missing-package" if isinstance(error, ModuleNotFoundError) else "python-failed"
    message = f"{type(error).__name__}: {error}".strip().removesuffix(":")
    help = _DECIMAL_HELP if _DECIMAL_WITH_FLOAT.match(message) else None
    return NodeProblem(code=code, message=message, help=help, lines=lines)


def _end_with_parent(parent_pipe: int) -> None:
    """savflow keeps this pipe open, so nothing is left running even if it is killed."""
    os.read(parent_pipe, 1)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
