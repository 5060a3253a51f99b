"""Runs one request in a child process, which never outlives its time limit or savflow."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple
from urllib.parse import quote, quote_plus

from savflow import runtime
from savflow.engine.python.recorder import Recorder
from savflow.runtime.protocol import NodeProblem, Reply, Request
from savflow.runtime.seccomp import architecture

_MOST_PRINTED = 200_000  # bytes, from the end
_MOST_LINES = 40


class Outcome(NamedTuple):
    reply: Reply
    printed: list[str]  # the last lines


def run_child(
    interpreter: Path,
    request: Request,
    root: Path,
    timeout: float,
    secrets: Collection[str],
    recorder: Recorder | None,
) -> Outcome:
    """No message or printed line of the outcome contains any of `secrets`."""
    timed_out = threading.Event()
    ours, theirs = socket.socketpair()
    # A model has no code of the user's, and reads no file.
    observe = request["observe"] if request["code"] and architecture() else None
    if observe:
        observe["channel"] = theirs.fileno()
    # Files, since a process that the node starts could keep a pipe open for ever.
    with ours, theirs, tempfile.TemporaryFile() as replies, tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(
            [interpreter, "-u", Path(runtime.__file__).with_name("start.py")],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=replies,
            stderr=printed,
            cwd=root,
            env=_environment(),
            start_new_session=True,
            pass_fds=[theirs.fileno()] if observe else [],
        )
        theirs.close()

        def expire() -> None:
            timed_out.set()
            _kill(process)

        timer = threading.Timer(timeout, expire)
        with process:
            try:
                timer.start()
                _send(process, request)
                if observe and recorder:
                    from savflow.engine.python.tracing import follow  # it needs modules that Windows lacks

                    follow(process, ours, recorder)
                process.wait()
            finally:
                timer.cancel()
                _kill(process)
        replies.seek(0)
        try:
            reply: Reply = json.load(replies)
        except ValueError:
            reply = Reply(error=_no_reply(timeout if timed_out.is_set() else None, process.returncode))
        lines = _redacted(_tail(printed), secrets).splitlines()
    for problem in filter(None, (reply.get("error"), *reply.get("warnings", ()))):
        problem["message"] = _redacted(problem["message"], secrets)
        problem["help"] = problem["help"] and _redacted(problem["help"], secrets)
    return Outcome(reply, lines if len(lines) <= _MOST_LINES else ["…", *lines[-_MOST_LINES:]])


def _environment() -> dict[str, str]:
    """The user's variables, but none that would bring in other packages or make two runs differ."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return kept | {"PYTHONHASHSEED": "0", "PYTHONSAFEPATH": "1", "PYTHONUTF8": "1", "MPLBACKEND": "Agg"}


def _send(process: subprocess.Popen[bytes], request: Request) -> None:
    """Leaves the pipe open: the child ends itself when that closes."""
    assert process.stdin
    with suppress(OSError), open(process.stdin.fileno(), "wb", closefd=False) as pipe:  # it is gone already
        pipe.write(json.dumps(request).encode() + b"\n")


def _kill(process: subprocess.Popen[bytes]) -> None:
    """The process, and those that it started."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)


def _no_reply(timeout: float | None, exit_code: int) -> NodeProblem:
    if timeout is not None:
        message = f"the node timed out: it was stopped at its time limit of {timeout:g} s"
        return NodeProblem(code="timed-out", message=message, help="give it a larger `timeout`", lines=[])
    ending = f"exit code {exit_code}" if exit_code >= 0 else f"signal {-exit_code}"
    help = "it may have run out of memory, or a package may have crashed"
    message = f"the node's process ended with {ending} before it gave a result"
    return NodeProblem(code="python-failed", message=message, help=help, lines=[])


def _tail(file: IO[bytes]) -> str:
    if file.seek(max(file.seek(0, os.SEEK_END) - _MOST_PRINTED, 0)):
        file.readline()  # half a line could contain half a secret
    return file.read().decode(errors="replace")


def _redacted(text: str, secrets: Collection[str]) -> str:
    """Hides each secret, each of its lines, and its escaped forms in a `repr`, JSON or a URL."""
    if not secrets:
        return text
    forms = {
        form.strip()
        for secret in secrets
        for form in (
            *secret.splitlines(),
            repr(secret)[1:-1],
            json.dumps(secret)[1:-1],
            quote(secret, errors="replace"),
            quote_plus(secret, errors="replace"),
        )
    }
    for form in sorted(filter(None, forms), key=len, reverse=True):
        text = text.replace(form, "***")
    return text
