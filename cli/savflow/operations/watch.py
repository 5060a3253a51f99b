"""`watch`."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from savflow.core.diagnostics import Diagnostic, SavflowError, failure
from savflow.core.files import Stamp
from savflow.core.secrets import ENV_FILE
from savflow.engine.outputs.options import WriteOptions
from savflow.graph.diff import compare
from savflow.graph.model import SETTINGS_FILE, Workflow
from savflow.operations.build import build
from savflow.operations.dry_run import dry_run_result
from savflow.operations.workspace import Workspace
from savflow.project.apply_plan import plan_apply
from savflow.project.changes import new_diagnostics
from savflow.project.drafts import list_drafts
from savflow.project.watcher import FolderState, Stability, Watcher, just_written
from savflow.results import DryRun, Interrupted, Rebuilt

if TYPE_CHECKING:
    from savflow.engine.reports import RunReport
    from savflow.engine.session import RunOptions

# File times come from a clock that can be a few milliseconds behind.
_CLOCK_LAG_NS = 20_000_000


def watch(
    workspace: Workspace, run: bool, options: RunOptions | None, stop: Event | None
) -> Iterator[Rebuilt | DryRun | RunReport | Interrupted]:
    # Fail at once for a wrong environment, parameter or source.
    if run:
        workspace.for_run()
    else:
        workspace.with_sources()
    with Watcher(workspace.root) as watcher:
        progress, last_failure = _Progress(workspace, watcher, run, options), None
        while not (stop and stop.is_set()):
            try:
                for outcome in progress.catch_up():
                    last_failure = None
                    yield outcome
            except (SavflowError, OSError) as error:
                interrupted = Interrupted(_diagnostics_of(error))
                if interrupted != last_failure:
                    last_failure = interrupted
                    yield interrupted
            watcher.wait(progress.seconds_to_wait())


class _Progress:
    """What has been built, checked and run so far. A step that raises is retried at the next check."""

    def __init__(self, workspace: Workspace, watcher: Watcher, run: bool, options: RunOptions | None) -> None:
        self.workspace, self.watcher, self.run, self.options = workspace, watcher, run, options
        self.files: dict[str, bytes] | None = None  # with `.env`, whose secrets go into the build
        self.workflow: Workflow | None = None
        self.to_run: Workflow | None = None  # the same, reading the files in `sources`
        self.last_built: Workflow | None = None
        self.reported: tuple[Diagnostic, ...] = ()
        self.drafts: dict[str, bytes] = {}
        self.ran: Workflow | None = None
        self.ran_on: dict[Path, Stamp] = {}
        self.stable_files, self.stable_drafts, self.stable_data = Stability(), Stability(), Stability()

    def seconds_to_wait(self) -> float | None:
        """The time until the next postponed build, check or run."""
        timers = (self.stable_files, self.stable_drafts, self.stable_data)
        left = (timer.seconds_left() for timer in timers)
        return min((seconds for seconds in left if seconds > 0), default=None)

    def catch_up(self) -> Iterator[Rebuilt | DryRun | RunReport]:
        try:
            state = self.watcher.read_state()
            files = state.files | _env_file(self.workspace.root)
        except OSError as error:  # Windows will not open a file that is being saved
            if self.stable_files.observe(str(error)):
                raise
            return
        stable = self.stable_files.observe(files)
        if self.workflow is None or files != self.files:
            if not stable and self.files and self.watcher.looks_unfinished(self.files, files):
                return
            self.workflow = self.to_run = None
            try:
                workflow, rebuilt = self._rebuild(state)
            except SavflowError:
                if stable:
                    raise
                return
            if not (rebuilt.build.ok or stable):
                return
            self.files, self.workflow = files, workflow
            yield rebuilt
        yield from self._check_drafts(state, self.workflow)
        if self.run and not self.workflow.errors:
            yield from self._run(self.workflow)

    def _check_drafts(self, state: FolderState, workflow: Workflow) -> Iterator[DryRun]:
        stable = self.stable_drafts.observe(state.drafts)
        saved = state.drafts.items() - self.drafts.items()
        if saved and not stable and self.watcher.looks_unfinished(self.drafts, state.drafts):
            return
        try:
            checked = _check_drafts(self.workspace, workflow) if saved else None
        except SavflowError:
            if not stable:
                return
            self.drafts = state.drafts
            raise
        if stable or (checked and checked.ok):
            self.drafts = state.drafts
            if checked and checked.drafts:
                yield checked

    def _run(self, workflow: Workflow) -> Iterator[RunReport]:
        from savflow.operations.run import data_files, run  # only `--run` needs the engine

        workspace = self.workspace
        if self.to_run is None:
            workspace.require_sources(workflow)
            paths = workspace.source_paths()
            self.to_run = workspace.compile(workflow.files, paths=paths) if paths else workflow
        started = time.time_ns() - _CLOCK_LAG_NS
        data = self.watcher.data_status(data_files(self.to_run, workspace.root))
        stable = self.stable_data.observe(data)
        if self.ran is self.to_run and self.ran_on == data:
            return
        # A half-written data file looks complete, so wait until it stops changing.
        changed = not self.ran_on.items() <= data.items() or just_written(data.values())
        if changed and not stable:
            return
        self.ran, self.ran_on = self.to_run, data
        report = run(workspace, self.to_run, self.options, None, None, WriteOptions())
        # A run can reveal more files that a Python node reads. Those older than the run are up to date.
        after = self.watcher.data_status(data_files(self.to_run, workspace.root))
        older = {file: each for file, each in after.items() if max(each.modified, each.changed) < started}
        self.ran_on = older | data
        # If a file was saved during a failed run, leave the reporting to the next run.
        if report.ok or after == self.ran_on:
            yield report

    def _rebuild(self, state: FolderState) -> tuple[Workflow, Rebuilt]:
        if SETTINGS_FILE not in state.files:
            raise failure("no-project", f"{SETTINGS_FILE} is gone", "restore it; watching continues")
        started = time.perf_counter()
        workflow = self.workspace.compile(state.files)
        built = build(self.workspace, out=None, strict=False, snapshot=False, workflow=workflow)
        seconds = time.perf_counter() - started
        diff = compare(self.last_built, workflow) if built.ok and self.last_built else None
        unseen = new_diagnostics(self.reported, built.diagnostics)
        new = dict.fromkeys(
            found for found in built.diagnostics if found.severity == "error" or found in unseen
        )
        if built.ok:
            self.last_built, self.reported = workflow, built.diagnostics
        return workflow, Rebuilt(built, diff, tuple(new), seconds)


def _diagnostics_of(error: SavflowError | OSError) -> tuple[Diagnostic, ...]:
    if isinstance(error, SavflowError):
        return error.diagnostics
    message = f"cannot use `{error.filename2 or error.filename}`: {error.strerror}"
    return (Diagnostic("error", "file-system", message, "watching continues, and will try again"),)


def _check_drafts(workspace: Workspace, workflow: Workflow) -> DryRun:
    return dry_run_result(workspace, plan_apply(list_drafts(workspace.root), workflow, workspace.compile), {})


def _env_file(root: Path) -> dict[str, bytes]:
    file = root / ENV_FILE
    return {ENV_FILE: file.read_bytes()} if os.path.isfile(file) and os.access(file, os.R_OK) else {}
