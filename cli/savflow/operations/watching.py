"""`watch`."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from savflow.core.diagnostics import Diagnostic, SavflowError, failure
from savflow.graph.model import SETTINGS_FILE, Workflow
from savflow.operations.applying import Applying, DryRun
from savflow.operations.browsing import Browsing
from savflow.operations.building import Building
from savflow.operations.running import Running

if TYPE_CHECKING:
    from threading import Event

    from savflow.engine.reports import RunReport
    from savflow.engine.session import RunOptions
    from savflow.graph.diff import Diff
    from savflow.operations.building import BuildResult
    from savflow.project.watcher import FolderState, Stamp, Watcher


class Rebuilt(NamedTuple):
    build: BuildResult
    diff: Diff | None  # against the last project that built; None the first time
    new_diagnostics: tuple[Diagnostic, ...]  # every error, and the warnings not reported before
    seconds: float


class Interrupted(NamedTuple):
    """Something kept the project from being read, built or run. Watching goes on."""

    diagnostics: tuple[Diagnostic, ...]


class Watching(Applying, Running, Building, Browsing):
    def watch(
        self, *, run: bool = False, options: RunOptions | None = None, stop: Event | None = None
    ) -> Iterator[Rebuilt | DryRun | RunReport | Interrupted]:
        """Builds now and after every save, checks saved drafts, and with `run` runs what is affected.

        Yields what came of each, until `stop` is set. Takes no snapshots. A failure, and anything
        that looks like the middle of a save, waits until the files have stayed the same for a moment.
        """
        from savflow.project.watcher import Watcher

        self._with_sources()  # a wrong environment, parameter or source is not worth waiting on
        with Watcher(self.root) as watcher:
            rounds, last_trouble = _Rounds(self, watcher, run, options), None
            while not (stop and stop.is_set()):
                try:
                    for outcome in rounds.catch_up():
                        last_trouble = None
                        yield outcome
                except (SavflowError, OSError) as error:
                    trouble = Interrupted(_diagnostics_of(error))
                    if trouble != last_trouble:
                        last_trouble = trouble
                        yield trouble
                watcher.wait(rounds.seconds_to_wait())

    def _check_drafts(self, workflow: Workflow) -> DryRun:
        from savflow.project.apply_plan import plan_apply
        from savflow.project.drafts import list_drafts

        return self._dry_run_of(plan_apply(list_drafts(self.root), workflow, self.compile), {})


class _Rounds:
    """What has been dealt with so far. A step that raises has not, so the next look tries it again."""

    def __init__(self, project: Watching, watcher: Watcher, run: bool, options: RunOptions | None) -> None:
        from savflow.project.watcher import Stability

        self.project, self.watcher, self.run, self.options = project, watcher, run, options
        self.files: dict[str, bytes] | None = None
        self.workflow: Workflow | None = None
        self.to_run: Workflow | None = None  # the same, reading the files in `sources`
        self.last_built: Workflow | None = None
        self.reported: set[tuple[object, ...]] = set()
        self.drafts: dict[str, bytes] = {}
        self.ran: Workflow | None = None
        self.ran_on: dict[Path, Stamp] = {}
        self.stable_files, self.stable_drafts, self.stable_data = Stability(), Stability(), Stability()

    def seconds_to_wait(self) -> float | None:
        """Until something that was put off is due."""
        timers = (self.stable_files, self.stable_drafts, self.stable_data)
        left = (timer.seconds_left() for timer in timers)
        return min((seconds for seconds in left if seconds > 0), default=None)

    def catch_up(self) -> Iterator[Rebuilt | DryRun | RunReport]:
        try:
            look = self.watcher.look()
        except OSError as error:  # Windows will not open a file that is being saved
            if self.stable_files.observe(str(error)):
                raise
            return
        stable = self.stable_files.observe(look.files)
        if self.workflow is None or look.files != self.files:
            if not stable and self.files and self.watcher.looks_unfinished(self.files, look.files):
                return
            self.workflow = self.to_run = None
            try:
                workflow, rebuilt = self._rebuild(look)
            except SavflowError:
                if stable:
                    raise
                return
            if not (rebuilt.build.ok or stable):
                return
            self.files, self.workflow = look.files, workflow
            yield rebuilt
        yield from self._check_drafts(look, self.workflow)
        if self.run and not self.workflow.errors:
            yield from self._run(self.workflow)

    def _check_drafts(self, look: FolderState, workflow: Workflow) -> Iterator[DryRun]:
        stable = self.stable_drafts.observe(look.drafts)
        saved = look.drafts.items() - self.drafts.items()
        if saved and not stable and self.watcher.looks_unfinished(self.drafts, look.drafts):
            return
        try:
            checked = self.project._check_drafts(workflow) if saved else None
        except SavflowError:
            if not stable:
                return
            self.drafts = look.drafts
            raise
        if stable or (checked and checked.ok):
            self.drafts = look.drafts
            if checked and checked.drafts:
                yield checked

    def _run(self, workflow: Workflow) -> Iterator[RunReport]:
        from savflow.project.watcher import just_written

        project = self.project
        if self.to_run is None:
            project._require_sources(workflow)
            paths = project._source_paths()
            self.to_run = project.compile(workflow.files, paths=paths) if paths else workflow
        data = self._data_status(self.to_run)
        stable = self.stable_data.observe(data)
        if self.ran is self.to_run and self.ran_on == data:
            return
        # Half of a data file looks like a whole one, so any change to one is waited out.
        changed = not self.ran_on.items() <= data.items() or just_written(data.values())
        if changed and not stable:
            return
        self.ran, self.ran_on = self.to_run, data
        report = project.run(workflow=self.to_run, options=self.options)
        # If a save began during the run, the next run says whether anything is wrong.
        if report.ok or self._data_status(self.to_run) == data:
            yield report

    def _data_status(self, workflow: Workflow) -> dict[Path, Stamp]:
        return self.watcher.data_status(_data_files(workflow, self.project.root))

    def _rebuild(self, look: FolderState) -> tuple[Workflow, Rebuilt]:
        from savflow.graph.diff import compare

        if SETTINGS_FILE not in look.files:
            raise failure("no-project", f"{SETTINGS_FILE} is gone", "watching goes on until it is back")
        started = time.perf_counter()
        workflow = self.project.compile(look.files)
        build = self.project.build(snapshot=False, workflow=workflow)
        seconds = time.perf_counter() - started
        diff = compare(self.last_built, workflow) if build.ok and self.last_built else None
        identities = {found: (found.code, found.node, found.message) for found in build.diagnostics}
        new = [
            found
            for found, key in identities.items()
            if found.severity == "error" or key not in self.reported
        ]
        if build.ok:
            self.last_built, self.reported = workflow, set(identities.values())
        return workflow, Rebuilt(build, diff, tuple(new), seconds)


def _data_files(workflow: Workflow, root: Path) -> list[Path]:
    from savflow.engine.tasks import files_read_by

    files: list[Path] = []
    for step_node in workflow.steps():
        with suppress(SavflowError):  # the run says what is missing
            files += files_read_by(step_node.step, root)
    return files


def _diagnostics_of(error: SavflowError | OSError) -> tuple[Diagnostic, ...]:
    if isinstance(error, SavflowError):
        return error.diagnostics
    message = f"cannot use `{error.filename2 or error.filename}`: {error.strerror}"
    return (Diagnostic("error", "file-system", message, "watching goes on, and tries again"),)
