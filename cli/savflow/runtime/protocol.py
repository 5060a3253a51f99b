"""What savflow and a node's process tell each other: one line of JSON each way."""

from __future__ import annotations

from typing import Any, TypedDict

Columns = list[tuple[str, str]]  # each name with its type


class Input(TypedDict):
    """A Parquet file that is in order. Its columns go by position."""

    path: str
    columns: Columns


class Output(TypedDict):
    path: str
    declared: Columns | None


class Request(TypedDict):
    runner: str  # the module here whose `run` takes the request, and gives a table for each output
    file: str  # the user's file, from the project's root
    code: str
    details: dict[str, Any]  # for that runner
    inputs: list[Input]
    outputs: dict[str, Output]  # by branch
    dry_run: bool


class Written(TypedDict):
    columns: Columns
    row_count: int


class Problem(TypedDict):
    code: str
    message: str
    help: str | None
    lines: list[int]  # in the user's file, from the outermost call in


class Reply(TypedDict, total=False):
    outputs: dict[str, Written]
    warnings: list[Problem]
    scores: dict[str, float]
    error: Problem


class Refusal(Exception):
    """A mistake that we can name, as opposed to an exception in the user's code."""

    def __init__(self, code: str, message: str, help: str | None = None) -> None:
        super().__init__(message)
        self.problem = Problem(code=code, message=message, help=help, lines=[])


def warn(reply: Reply, code: str, message: str, help: str | None) -> None:
    reply.setdefault("warnings", []).append(Refusal(code, message, help).problem)


def quoted(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names) or "none"
