"""`savflow watch`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import Annotated

import typer

from savflow.commands import output
from savflow.commands.data_options import DataOptions, reads_data
from savflow.commands.options import Format
from savflow.render.json_text import json_text
from savflow.render.watch import outcome_as_json, outcome_lines


@reads_data
def command(
    run: Annotated[bool, typer.Option("--run", help="Also run what a save or a data file affects.")] = False,
    *,
    data_options: DataOptions,
    format: Format = "text",
) -> None:
    """Rebuild on every save, and check drafts as they are saved. As JSON, each result is one line."""
    project, options = data_options.project(), data_options.run_options() if run else None
    with _until_interrupted() as stop:
        for number, outcome in enumerate(project.watch(run=run, options=options, stop=stop)):
            if format == "json":
                typer.echo(json_text(outcome_as_json(outcome), indent=None))
            else:
                output.show(outcome_lines(outcome))
            if number == 0:
                output.progress("Watching for saves. Ctrl-C stops.")
    output.progress("\nStopped watching.")


@contextmanager
def _until_interrupted() -> Iterator[Event]:
    """Exits the block quietly on Ctrl-C. During a query, DuckDB raises its own error for that."""
    stop = Event()

    def interrupt(*_: object) -> None:
        stop.set()
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        yield stop
    except (KeyboardInterrupt, Exception):
        if not stop.is_set():
            raise
    finally:
        signal.signal(signal.SIGINT, previous)
