"""Writes an artifact's files under scratch names, from which the run moves them into place."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from savflow.core.files import sha256_of
from savflow.engine.outputs.artifacts import Output, RunArtifact, Scratch, StagedFile, Upload
from savflow.engine.outputs.options import WriteOptions
from savflow.engine.results import Result
from savflow.engine.session import Session, rechecked_destination
from savflow.engine.tasks import Tasks
from savflow.engine.writing.appending import Appender, AppendOptions, EarlierRun, log_after
from savflow.engine.writing.files import partitions_by_file, write_file
from savflow.engine.writing.partitions import Partition
from savflow.state.manifest import Manifest


class Stager:
    def __init__(self, session: Session, tasks: Tasks, last: Manifest, options: WriteOptions) -> None:
        self._session = session
        self._tasks = tasks
        self._last = last
        self._options = options

    def stage(
        self, artifact: RunArtifact, results: Sequence[Result], scratch: Scratch
    ) -> Iterator[StagedFile]:
        database = self._session.database
        if isinstance(artifact, Output):
            steps = [
                rechecked_destination(step_node, result, self._tasks.workflow)
                for (step_node, _), result in zip(artifact.members, results, strict=True)
            ]
        elif isinstance(artifact, Upload):
            steps = [artifact.step]
        else:
            results[0].write_parquet(database.connection, staged := scratch(artifact.place))
            yield StagedFile(artifact.place, staged, sha256_of(staged))
            return
        appender = self._appender(artifact.folder) if artifact.appends else None
        tables = list(zip(steps, map(Result.table, results), strict=True))
        for partitions in partitions_by_file(tables, database):
            path = artifact.folder / partitions[0].path
            staged = scratch(path)
            if appender:
                yield self._append(appender, partitions, path, staged)
            else:
                escaped = write_file(
                    partitions, database, None, staged, for_savant=isinstance(artifact, Upload)
                )
                yield StagedFile(path, staged, sha256_of(staged), escaped)

    def _append(
        self, appender: Appender, partitions: Sequence[Partition], path: Path, staged: Path
    ) -> StagedFile:
        plan = appender.plan(partitions, path)
        if not plan.partitions:
            return StagedFile(path, None, self._session.cache.digest(path), plan.log.escaped, plan, plan.log)
        escaped = write_file(plan.partitions, self._session.database, plan.earlier, staged)
        log = log_after(plan, staged, escaped)
        return StagedFile(path, staged, sha256_of(staged), log.escaped, plan, log)

    def _appender(self, folder: Path) -> Appender:
        settings, earlier_runs = self._tasks.workflow.settings, {}
        inputs = {file.sha256 for files in self._tasks.files.values() for file in files}
        for file in self._last.files:
            run = self._last.record if file.run is None else file.run
            with suppress(KeyError, TypeError, ValueError):  # the manifest has no such record
                had_same_inputs = bool(inputs) and inputs <= {entry["sha256"] for entry in run["inputs"]}
                earlier_runs[folder / file.path] = EarlierRun(dict(run["parameters"]), had_same_inputs)
        defaults = settings.spec.get("parameters", {})
        again, already = self._options.append_again, self._options.already_appended
        options = AppendOptions(settings.parameters, defaults, earlier_runs, again, already)
        return Appender(self._session.database, self._session.cache.digest, options)
