"""What savflow and a node's process tell each other: one line of JSON each way."""

from __future__ import annotations

import re
from typing import Any, TypedDict

Columns = list[tuple[str, str]]  # each name with its type
DECIMAL_DIGITS = 38

# Libraries read these to learn how many cores and how much memory they may use. Neither side counts them.
MACHINE_FACTS = re.compile(
    r"/dev/(null|zero|tty|shm(/sem\..*)?|std(out|err))|/sys/(devices/system|fs/cgroup|kernel/mm)(/.*)?"
    r"|/proc/(cpuinfo|meminfo|stat|mounts|filesystems|version|sys/(vm|crypto)/.*)"
    r"|/proc/(self|\d+)(/(auxv|cgroup|exe|maps|mountinfo|mounts|stat|statm|status|task/\d+/comm))?"
)


class Input(TypedDict):
    """A Parquet file that is in order. Its columns go by position."""

    path: str
    columns: Columns


class OutputTable(TypedDict):
    path: str
    declared: Columns | None


class Observe(TypedDict):
    """Asks the process to record what the node depends on."""

    channel: int | None  # a socket, to send the seccomp listener over
    known: list[str]  # the files that are in the cache key already, and the scratch folder


class Observed(TypedDict):
    variables: list[str]  # of the environment
    reads_all_variables: bool
    packages: list[str]  # the folders that they are installed in
    rerun_reason: str | None  # what it did that cannot be checked later: `it reads the clock (line 9)`


class Request(TypedDict):
    runner: str  # the module whose `run` takes the request, and gives a table for each output
    file: str  # the user's file, from the project's root
    code: str
    details: dict[str, Any]  # for that runner
    inputs: list[Input]
    outputs: dict[str, OutputTable]  # by branch
    dry_run: bool
    observe: Observe | None


class WrittenTable(TypedDict):
    columns: Columns
    row_count: int


class NodeProblem(TypedDict):
    code: str
    message: str
    help: str | None
    lines: list[int]  # in the user's file, from the outermost call in


class Reply(TypedDict, total=False):
    outputs: dict[str, WrittenTable]
    warnings: list[NodeProblem]
    scores: dict[str, float]
    observed: Observed
    error: NodeProblem


class NodeError(Exception):
    """A mistake that we can name, as opposed to an exception in the user's code."""

    def __init__(self, code: str, message: str, help: str | None = None) -> None:
        super().__init__(message)
        self.problem = NodeProblem(code=code, message=message, help=help, lines=[])


def warn(reply: Reply, code: str, message: str, help: str | None) -> None:
    reply.setdefault("warnings", []).append(NodeError(code, message, help).problem)


def quoted(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names) or "none"
