"""`savflow watch`."""

from __future__ import annotations

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event
from typing import TYPE_CHECKING, Annotated, Any

import typer

from savflow.commands import output
from savflow.commands.changes import show_diff
from savflow.commands.data_options import DataOptions, reads_data
from savflow.commands.dry_run import dry_run_as_json, show_dry_run
from savflow.commands.lifecycle import diff_as_json
from savflow.commands.options import Format
from savflow.commands.run import show_run
from savflow.operations.applying import DryRun
from savflow.operations.watching import Interrupted, Rebuilt

if TYPE_CHECKING:
    from savflow.engine.reports import RunReport

    Outcome = Rebuilt | DryRun | RunReport | Interrupted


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
                output.emit_json(_as_json(outcome), indent=None)
            else:
                _show(outcome)
            if number == 0:
                output.progress("Watching for saves. Ctrl-C stops.")
    output.progress("\nStopped watching.")


@contextmanager
def _until_interrupted() -> Iterator[Event]:
    """Ends the block quietly at Ctrl-C, which DuckDB turns into an error of its own if it is at work."""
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


def _as_json(outcome: Outcome) -> dict[str, Any]:
    if isinstance(outcome, Rebuilt):
        changes = diff_as_json(outcome.diff) if outcome.diff else {}
        return {"event": "build", **outcome.build._asdict(), **changes}
    if isinstance(outcome, DryRun):
        return {"event": "dry-run", **dry_run_as_json(outcome)}
    if isinstance(outcome, Interrupted):
        return {"event": "error", "ok": False, "diagnostics": outcome.diagnostics}
    return {"event": "run", **outcome._asdict()}


def _show(outcome: Outcome) -> None:
    output.say(f"\n[{time.strftime('%H:%M:%S')}]", "cyan")
    if isinstance(outcome, Rebuilt):
        _show_rebuilt(outcome)
    elif isinstance(outcome, DryRun):
        show_dry_run(outcome)
    elif isinstance(outcome, Interrupted):
        output.show_diagnostics(outcome.diagnostics)
    else:
        show_run(outcome)


def _show_rebuilt(rebuilt: Rebuilt) -> None:
    build, tally = rebuilt.build, output.tally(rebuilt.build.diagnostics)
    output.show_diagnostics(rebuilt.new_diagnostics)
    if rebuilt.diff:
        show_diff(rebuilt.diff)
    if build.path:
        output.say(
            f"Built {output.shown_path(build.path)} in {rebuilt.seconds * 1000:,.0f} ms: {tally}.", "green"
        )
    else:
        output.say(f"Not built: {tally}. The last good file is untouched.", "red")
