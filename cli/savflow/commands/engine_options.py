"""The options and the progress display of the commands that compute rows."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from savflow.commands import output
from savflow.commands.options import complete_node

if TYPE_CHECKING:
    from savflow.engine.session import RunOptions

_SECONDS_BETWEEN_REPORTS = 2

EngineName = Annotated[Literal["duckdb", "spark"], typer.Option("--engine", help="What computes the rows.")]
AsOf = Annotated[
    str | None,
    typer.Option("--as-of", metavar="DATE", help="What TODAY() and NOW() give, such as 2025-03-31."),
]
Nodes = Annotated[
    list[str] | None,
    typer.Option(
        "--nodes",
        metavar="SELECTOR",
        autocompletion=complete_node,
        help="Only these and what they need, such as `report`, `orders+` or `tag:close`.",
    ),
]
Full = Annotated[bool, typer.Option("--full", help="Use nothing from the cache.")]
Sources = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="NODE=FILE", help="Read this file instead. Repeatable."),
]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", file_okay=False, help="Write the outputs and the manifest here."),
]
MemoryLimit = Annotated[
    str | None,
    typer.Option("--memory-limit", metavar="SIZE", help="Such as 4GB. Beyond it, DuckDB works on disk."),
]


@contextmanager
def working(
    engine: Literal["duckdb", "spark"], as_of: str | None, memory_limit: str | None = None
) -> Iterator[RunOptions]:
    """Options for the engine. While the block lasts, what it is working on is shown every few seconds."""
    from savflow.engine.session import RunOptions

    started, finished, activity = time.monotonic(), threading.Event(), "checking the files"

    def note(text: str) -> None:
        nonlocal activity
        activity = text

    def report() -> None:
        shown, waited = None, 0
        while not finished.wait(_SECONDS_BETWEEN_REPORTS):
            waited += 1
            # One long query gets a line now and then, not a screenful.
            if activity != shown or waited % 15 == 0:
                shown = activity
                output.progress(f"[{time.monotonic() - started:3.0f}s] {shown}")

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield RunOptions(engine, read_as_of(as_of), memory_limit, note)
    finally:
        finished.set()
        reporter.join()


def read_as_of(typed: str | None) -> datetime | None:
    """Typer's own conversion would read 20250131 as a number of seconds."""
    try:
        return None if typed is None else datetime.fromisoformat(typed)
    except ValueError:
        message = f"`{typed}` is not a date such as 2025-03-31, or a time such as 2025-03-31T18:00"
        raise typer.BadParameter(message, param_hint="--as-of") from None
