"""The process that opens the `Project` and runs the tools, one at a time.

It is separate from the server because only a process can be stopped in the middle of a query.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple

import anyio

from savflow.core.diagnostics import failure
from savflow.engine.session import RunOptions
from savflow.mcp.base import CallOptions
from savflow.mcp.changing import WriteTools
from savflow.mcp.reading import ReadTools
from savflow.operations.workspace import Workspace
from savflow.render.diagnostics import diagnostic_lines
from savflow.render.failures import explain
from savflow.render.suggestions import INVOCATION, Invocation
from savflow.render.text import Styled, unstyled
from savflow.state.notices import listening

TIMEOUT_VARIABLE = "SEEKNAL_RUN_TIMEOUT"
LONGEST_ANSWER = 30_000  # characters
_GRACE = 3  # seconds in which a stopped worker may end its own children and clear its scratch files


class Answer(NamedTuple):
    text: str
    failed: bool


class Tools(ReadTools, WriteTools):
    """Each tool yields the lines of its answer, and raises if it fails."""


class Worker:
    def __init__(self, workspace: Workspace, options: RunOptions, timeout: float) -> None:
        # Paths in suggested commands start at the root, so `-C` is needed unless the user is there.
        invocation = INVOCATION.get()
        if invocation.directory or Path.cwd() != workspace.root:
            invocation = invocation._replace(directory=str(workspace.root))
        # A new workspace, so that the compiler's cache is not sent to the process.
        fresh = Workspace(workspace.root, workspace.env, workspace.params, workspace.sources)
        self._arguments = fresh, options, invocation
        self._timeout = timeout
        self._turn = anyio.Lock()
        self._running: tuple[BaseProcess, Connection] | None = None

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Answer:
        """If a call times out or the client cancels it, the process is stopped."""
        async with self._turn:
            answer = None
            try:
                connection = await anyio.to_thread.run_sync(self._connection)
                connection.send((tool, arguments))
                with anyio.fail_after(self._timeout):
                    answer = await anyio.to_thread.run_sync(connection.recv, abandon_on_cancel=True)
            except TimeoutError:
                message = f"`{tool}` timed out after {self._timeout:g} s, and was stopped"
                help = f"run fewer nodes, or start the server with a larger {TIMEOUT_VARIABLE}"
            except (EOFError, OSError):
                message = f"the process that ran `{tool}` ended without an answer"
                help = "it may have run out of memory; the next call starts a new one"
            finally:
                if answer is None:
                    self.stop()
        return answer or Answer(str(failure("tool-stopped", message, help)), True)

    def stop(self) -> None:
        if self._running:
            (process, _), self._running = self._running, None
            process.terminate()
            process.join(_GRACE)
            process.kill()
            process.join()

    def _connection(self) -> Connection:
        if self._running is None or not self._running[0].is_alive():
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs, *self._arguments))
            process.start()
            theirs.close()
            self._running = process, ours
            ours.recv()  # starting up does not count against the time limit
        return self._running[1]


def _work(connection: Connection, workspace: Workspace, options: RunOptions, invocation: Invocation) -> None:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    os.chdir(workspace.root)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_end_with_server, daemon=True).start()
    tools = Tools(workspace, options, invocation)
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        connection.send(None)
        while True:
            connection.send(answer_of(tools, *connection.recv()))


def _end_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def answer_of(tools: Tools, tool: str, arguments: Mapping[str, Any]) -> Answer:
    lines: list[str | Styled] = []
    call = CallOptions(*map(arguments.get, CallOptions._fields))
    arguments = {name: value for name, value in arguments.items() if name not in CallOptions._fields}
    failed = False
    try:
        tools.guard.check_definition()
        with listening(lambda notice: lines.extend(diagnostic_lines([notice]))):
            tools.begin(call, arguments)
            for line in getattr(tools, tool)(**arguments):
                lines.append(line)  # one at a time, to keep those that come before a failure
    except Exception as error:
        lines += diagnostic_lines(explain(error, ["mcp", tool])[0])
        failed = True
    text = "\n".join(map(unstyled, lines)).strip("\n").encode(errors="backslashreplace").decode()
    return Answer(_cut(text), failed)


def _cut(text: str) -> str:
    """Shortens a long answer in the middle, since its end has the result and the next step."""
    if len(text) <= LONGEST_ANSWER:
        return text
    head, tail = text[: LONGEST_ANSWER * 9 // 10], text[-LONGEST_ANSWER // 20 :]
    left_out = len(text) - len(head) - len(tail)
    return (
        f"{head}\n\n[Truncated: {left_out:,} characters are left out here. Ask for less at a time.]\n\n{tail}"
    )
