"""Stages the files that are missing or out of date, and remembers what each was made from."""

import glob
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from savflow.core.diagnostics import Diagnostic, failure
from savflow.core.version import code_fingerprint
from savflow.engine.backend import QueryError, duckdb_errors
from savflow.engine.execution import Execution
from savflow.engine.outputs.artifacts import Output, RunArtifact, Scratch, StagedFile
from savflow.engine.outputs.options import WriteOptions
from savflow.engine.reports import OutputFile
from savflow.engine.session import Session
from savflow.engine.tasks import Tasks, fingerprint
from savflow.state.batches import log_path
from savflow.state.escaped_files import remember_escaped
from savflow.state.journal import Journal, Transaction
from savflow.state.kept_copies import appended_copy, lost_appended_files
from savflow.state.manifest import Manifest
from savflow.state.paths import shown_name
from savflow.state.run_state import OutputState, RunState


class OutputWriter:
    def __init__(
        self, session: Session, tasks: Tasks, state: RunState, last: Manifest, options: WriteOptions
    ) -> None:
        self._last = last
        self._session = session
        self._cache = session.cache
        self._tasks = tasks
        self._state = state
        self._options = options
        self._maker = fingerprint(code_fingerprint(), session.options.engine)

    def why_due(self, artifact: RunArtifact) -> str | None:
        """None if its files are up to date."""
        record = self._record(artifact)
        if not record:
            return "not written yet"
        files = {self._session.root / name: file["sha256"] for name, file in record["files"].items()}
        if not all(path.is_file() for path in files):
            return "its file was deleted"
        if record["made_from"] != self._made_from(artifact) or not self._cache.is_current(record["clock"]):
            return "its rows or its settings changed"
        files |= {self._session.root / name: sha256 for name, sha256 in record["companions"].items()}
        if any(not path.is_file() or self._cache.digest(path) != sha256 for path, sha256 in files.items()):
            return "its file was edited"
        if self._options.full:
            return "--full"
        if self._options.append_again and artifact.appends:
            return "--append-again"
        return None if record["maker"] == self._maker else "written by another engine or version"

    def stage(self, artifact: RunArtifact, execution: Execution, scratch: Scratch) -> list[StagedFile]:
        # Here, so that a run with nothing to write does not load the writers.
        from savflow.engine.outputs.staging import Stager

        stager = Stager(self._session, self._tasks, self._last, self._options)
        self._session.progress(f"writing {artifact.place.name}")
        results = [execution.results[port] for port in artifact.ports]
        try:
            with duckdb_errors():
                return list(stager.stage(artifact, results, scratch))
        except QueryError as error:
            raise error.of(f"`{artifact.place.name}` could not be written") from None
        except OSError as error:
            message = f"cannot write `{self._name(artifact.place)}`: {error.strerror}"
            raise failure(
                "file-system", message, "check the free space and the folder's permissions"
            ) from None

    def output_files(self, artifact: RunArtifact, staged: Sequence[StagedFile] | None) -> list[OutputFile]:
        """`staged` is None for an artifact that is up to date."""
        nodes = tuple(artifact.nodes)
        if staged is not None:
            return [
                OutputFile(
                    file.path, nodes, file.sha256, file.scratch is not None, file.escaped, _added(file)
                )
                for file in staged
            ]
        record, added = self._record(artifact), 0 if artifact.appends else None
        return [
            OutputFile(self._session.root / name, nodes, file["sha256"], False, file["escaped"], added)
            for name, file in (record["files"] if record else {}).items()
        ]

    def append_warnings(
        self, artifact: RunArtifact, staged: Sequence[StagedFile] | None
    ) -> Iterator[Diagnostic]:
        record = self._record(artifact)
        plans = [file.append for file in staged or () if file.append]
        yield from (warning for plan in plans for warning in plan.warnings)
        repeated = [partition.step.local_path for plan in plans for partition, rows in plan.added if not rows]
        if repeated or (staged is None and record and record["has_batch"]):
            message = f"`{artifact.place.name}` already has this batch, so its rows were not added again"
            yield Diagnostic("warning", "append-repeat", message, "to add them anyway, pass `--append-again`")

    def remember(self, artifact: RunArtifact, staged: Sequence[StagedFile], execution: Execution) -> None:
        """Once its files are in place."""
        companions = []
        # An input that happens to have an output's bytes must not be taken for its copy from now on.
        literal = {file.sha256 for files in self._tasks.files.values() for file in files if not file.escaped}
        for file in staged:
            if file.scratch:
                self._cache.remember_digest(file.path, file.sha256)
            if file.escaped and file.sha256 not in literal:
                remember_escaped(self._session.root, file.path, file.sha256)
            if file.log:
                companions += [log_path(file.path), appended_copy(self._session.root, file.path)]
        clocks = (execution.entries[port].clock.items() for port in artifact.ports)
        self._state.outputs[self._name(artifact.place)] = {
            "nodes": list(artifact.nodes),
            "made_from": self._made_from(artifact),
            "clock": {unit: reading for clock in clocks for unit, reading in clock},
            "maker": self._maker,
            "files": {
                self._name(file.path): {"sha256": file.sha256, "escaped": file.escaped} for file in staged
            },
            "companions": {
                self._name(path): self._cache.digest(path) for path in companions if path and path.exists()
            },
            "has_batch": any(file.append and file.append.added for file in staged),
        }

    def restore_appended_files(self, outputs: Iterable[Output], journal: Journal) -> list[Diagnostic]:
        """Brings back the history that was deleted from `target/`, so that no run starts it afresh."""
        root, found = self._session.root, []
        for output in outputs:
            with Transaction(journal, [output.folder]) as transaction:
                for path, copy in lost_appended_files(root, output.folder, file_pattern(output)):
                    for to, source in ((log_path(path), log_path(copy)), (path, copy)):
                        transaction.copy(to, source, self._cache.digest(source))
                    message = f"`{self._name(path)}` was deleted, and is back as the last run left it"
                    help = f"redo any later edits; to start afresh, delete it and `{self._name(copy)}`"
                    found.append(Diagnostic("warning", "append-restored", message, help, output.nodes[0]))
                transaction.commit()
        return found

    def _record(self, artifact: RunArtifact) -> OutputState | None:
        return self._state.outputs.get(self._name(artifact.place))

    def _made_from(self, artifact: RunArtifact) -> str:
        return fingerprint([self._tasks.by_port[port].key for port in artifact.ports], artifact.settings)

    def _name(self, path: Path) -> str:
        return shown_name(path, self._session.root)


def file_pattern(output: Output) -> str:
    """Matches every file that it could write, from the output folder."""
    step = output.members[0][1]
    namings = (step.layout.subfolder, step.file)
    folder, file = ("*" if naming.per_value else glob.escape(naming.text) for naming in namings)
    return "/".join(filter(None, (folder, file + step.ending)))


def _added(file: StagedFile) -> int | None:
    return sum(rows for _, rows in file.append.added) if file.append else None
