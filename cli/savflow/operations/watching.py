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
    from savflow.project.watcher import Look, Stamp, Watcher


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

        Yields what came of each, until `stop` is set. Takes no snapshots.
        """
        from savflow.project.watcher import Watcher

        self.compile()  # a wrong environment or parameter is not worth waiting on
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
                watcher.wait()

    def _check_drafts(self, workflow: Workflow) -> DryRun:
        from savflow.project.drafts import list_drafts
        from savflow.project.rehearsal import rehearse

        return self._dry_run_of(rehearse(list_drafts(self.root), workflow, self.compile), {})


class _Rounds:
    """What has been dealt with so far. A step that raises has not, so the next look tries it again."""

    def __init__(self, project: Watching, watcher: Watcher, run: bool, options: RunOptions | None) -> None:
        self.project, self.watcher, self.run, self.options = project, watcher, run, options
        self.workflow: Workflow | None = None
        self.last_built: Workflow | None = None
        self.reported: set[tuple[object, ...]] = set()
        self.drafts: dict[str, bytes] = {}
        self.ran_on: tuple[Workflow, dict[Path, Stamp]] | None = None

    def catch_up(self) -> Iterator[Rebuilt | DryRun | RunReport]:
        look = self.watcher.look()
        if SETTINGS_FILE not in look.files:
            self.workflow = None
            raise failure("no-project", f"{SETTINGS_FILE} is gone", "watching goes on until it is back")
        if self.workflow is None or look.files != self.workflow.files:
            self.workflow = None
            yield self._rebuild(look)
        assert self.workflow is not None
        saved, self.drafts = look.drafts.items() - self.drafts.items(), look.drafts
        if saved and (checked := self.project._check_drafts(self.workflow)).drafts:
            yield checked
        if self.run and not self.workflow.errors:
            data = self.watcher.data_status(_data_files(self.workflow, self.project.root))
            if not self.ran_on or self.ran_on[0] is not self.workflow or self.ran_on[1] != data:
                self.ran_on = self.workflow, data
                yield self.project.run(workflow=self.workflow, options=self.options)

    def _rebuild(self, look: Look) -> Rebuilt:
        from savflow.graph.diff import compare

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
        self.workflow = workflow
        if build.ok:
            self.last_built, self.reported = workflow, set(identities.values())
        return Rebuilt(build, diff, tuple(new), seconds)


def _data_files(workflow: Workflow, root: Path) -> list[Path]:
    from savflow.engine.tasks import files_read_by

    files: list[Path] = []
    for placed in workflow.steps():
        with suppress(SavflowError):  # the run says what is missing
            files += files_read_by(placed.step, root)
    return files


def _diagnostics_of(error: SavflowError | OSError) -> tuple[Diagnostic, ...]:
    if isinstance(error, SavflowError):
        return error.diagnostics
    message = f"cannot use `{error.filename2 or error.filename}`: {error.strerror}"
    return (Diagnostic("error", "file-system", message, "watching goes on, and tries again"),)
