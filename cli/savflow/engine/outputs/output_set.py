"""Moves a run's files into place in one transaction, and backs up what it replaces."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from savflow.core.diagnostics import Diagnostic, SavflowError, listed
from savflow.engine.cache import Cache
from savflow.engine.outputs.artifacts import Folders, StagedFile
from savflow.engine.outputs.inputs import ProjectInputs
from savflow.state.batches import log_path
from savflow.state.git_ignore import IGNORE_FILE, ignore_file_for
from savflow.state.journal import Transaction
from savflow.state.kept_copies import appended_copy, new_backup_folder
from savflow.state.manifest import MANIFEST_FILE, ListedFile, Manifest, unfinished_manifest
from savflow.state.paths import confined, shown_name
from savflow.state.run_state import RunState


class OverwriteError(SavflowError):
    """Writing a file would destroy the user's data, so the run writes nothing at all."""


class OverwriteGuard:
    """Says whether a file may be replaced. Only reads."""

    def __init__(
        self,
        root: Path,
        folders: Folders,
        inputs: ProjectInputs,
        cache: Cache,
        state: RunState,
        last: Manifest,
    ) -> None:
        self.root = root
        self.folders = folders
        self.inputs = inputs
        self.digest = cache.digest
        self.last = last
        self._listed = {folders.outputs / file.path: file for file in last.files}
        self.written = {  # by this user's earlier runs
            root / name: ListedFile(name, tuple(output["nodes"]), file["sha256"], file["escaped"])
            for output in state.outputs.values()
            for name, file in output["files"].items()
        }

    def require_writable(self, path: Path) -> None:
        """Refuses a link, a project input and a locked file, even with `--force`."""
        base = self.folders.target if self.is_in_target(path) else self.folders.outputs
        try:
            confined(base, path.relative_to(base))
        except SavflowError as error:
            raise OverwriteError(*error.diagnostics) from None
        if node := self.inputs.reader_of(path):
            message = f"`{self.name(path)}` is read by `{node}`, and writing there would destroy it"
            raise _refusal("output-clash", message, "choose another `--out` folder, or another `file`")
        if path.exists():
            try:
                path.open("r+b").close()
            except OSError as error:
                message = f"cannot replace `{self.name(path)}`: {error.strerror}"
                raise _refusal(
                    "file-system", message, "if it is open in Excel, close it and run again"
                ) from None

    def require_own(self, paths: Sequence[Path]) -> None:
        """Outside `target/`, only `--force` replaces what savflow could not write again."""
        outside = [path for path in paths if path.exists() and not self.is_in_target(path)]
        problems: dict[str, list[str]] = {}
        for path in outside:
            if problem := self._why_not_own(path):
                problems.setdefault(problem, []).append(self.name(path))
        help = "choose another `--out` folder, or pass `--force`, which keeps a copy of what it replaces"
        if found := [f"{listed(names)} {problem}" for problem, names in problems.items()]:
            raise OverwriteError(*(Diagnostic("error", "output-exists", message, help) for message in found))

    def require_unread(self, paths: Iterable[Path]) -> None:
        """A new file that a source's pattern matches would have its rows counted twice by the next run."""
        for path in paths:
            if not path.exists() and (found := self.inputs.pattern_matching(path)):
                message = (
                    f"`{found[0]}` reads `{found[1]}`, so the next run would read `{self.name(path)}` too"
                )
                help = "choose another `--out` folder or a narrower pattern; if that is meant, pass `--force`"
                raise _refusal("output-clash", message, help)

    def is_in_target(self, path: Path) -> bool:
        return path.is_relative_to(self.folders.target)

    def is_as_written(self, path: Path) -> bool:
        """Whether this user's run left it as it is, and no rows were ever appended to it."""
        file = self.written.get(path)
        return file is not None and file.sha256 == self.digest(path) and not log_path(path).exists()

    def name(self, path: Path) -> str:
        return shown_name(path, self.root)

    def _why_not_own(self, path: Path) -> str | None:
        if path == self.folders.manifest:
            return None if self.last.intact else "would be replaced, and savflow did not write it as it is"
        file = self._listed.get(path)
        if log_path(path).exists():
            return "would be replaced, with appended rows or edits that no run can make again"
        if self.is_as_written(path) or (file and not file.edited and file.sha256 == self.digest(path)):
            return None
        if file or path in self.written:
            return "would be replaced, with the edits made since savflow wrote it"
        return "would be replaced, and savflow did not write it"


class OutputSet:
    """Collects a run's changes to files. Nothing changes before `commit`."""

    def __init__(self, guard: OverwriteGuard, transaction: Transaction, force: bool) -> None:
        self.backups: list[Path] = []  # the copies of what was replaced
        self._guard = guard
        self._transaction = transaction
        self._force = force
        self._outputs = guard.folders.outputs
        self._backup_folder = new_backup_folder(guard.root)
        self._manifest = guard.folders.manifest

    def scratch(self, path: Path) -> Path:
        self._guard.require_writable(path)
        return self._transaction.scratch(path)

    def require_replaceable(self, files: Sequence[StagedFile]) -> None:
        if not self._force:
            self._guard.require_unread(file.path for file in files)
            self._guard.require_own([file.path for file in files if self._changes(file) and _replaces(file)])

    def ignore_in_git(self, names: Sequence[str], patterns: Sequence[str]) -> None:
        """`patterns` match the files that the workflow's destinations write."""
        if not self._guard.is_in_target(self._outputs):
            ignore_file = confined(self._outputs, IGNORE_FILE)
            if content := ignore_file_for(self._outputs, [*names, MANIFEST_FILE], patterns):
                self._transaction.write(ignore_file, content, belongs_to=self._outputs)

    def commit(self, files: Sequence[StagedFile], stale: Sequence[Path], manifest: bytes | None) -> None:
        changed = [file for file in files if self._changes(file)]
        in_outputs = [path for path in (*(file.path for file in changed), *stale) if self._is_output(path)]
        if not in_outputs and self._manifest.is_file() and self._manifest.read_bytes() == manifest:
            manifest = None
        if manifest:
            self._prepare_manifest(changes_files=bool(in_outputs))
        for path in stale:
            self._back_up(path)
            self._transaction.delete(path)
        for file in files:
            self._put(file)
        if manifest:
            self._transaction.write(self._manifest, manifest)
        self._transaction.commit()
        for path in stale:
            self._remove_empty_folders(path)

    def _changes(self, file: StagedFile) -> bool:
        return file.scratch is not None and not (
            file.path.is_file() and self._guard.digest(file.path) == file.sha256
        )

    def _is_output(self, path: Path) -> bool:
        others = self._guard.folders.upload, self._guard.folders.intermediate
        return path.is_relative_to(self._outputs) and path.parent not in others

    def _prepare_manifest(self, changes_files: bool) -> None:
        self._guard.require_writable(self._manifest)
        if not self._force:
            self._guard.require_own([self._manifest])
        if not self._guard.is_in_target(self._manifest):
            self._back_up(self._manifest)
        if changes_files:  # if the run is killed, this tells readers that the folder is incomplete
            self._transaction.write(
                self._manifest, unfinished_manifest(self._guard.last), belongs_to=self._outputs
            )

    def _put(self, file: StagedFile) -> None:
        path, changes = file.path, self._changes(file)
        if changes and (_replaces(file) or not self._guard.is_in_target(path)):
            self._back_up(path)
        if file.log or (changes and os.path.lexists(log_path(path))):
            self._put_log(file, file.scratch if changes and file.scratch else path)
        if changes and file.scratch:
            self._transaction.put(path, file.scratch, file.sha256)

    def _put_log(self, file: StagedFile, content: Path) -> None:
        """Writes an appended file's batch log beside it, and keeps a copy of both outside `target/`."""
        path, copy = file.path, appended_copy(self._guard.root, file.path)
        has_history = file.log and any(batch.is_trusted for batch in file.log.batches)
        if file.log:
            self._transaction.write(log_path(path), file.log.content(), belongs_to=path)
        else:
            self._transaction.delete(log_path(path), belongs_to=path)
        if copy and file.log and has_history:
            self._transaction.write(log_path(copy), file.log.content(), belongs_to=path)
            self._transaction.copy(copy, content, file.sha256, belongs_to=path)
        elif copy and copy.exists():
            self._transaction.delete(log_path(copy), belongs_to=path)
            self._transaction.delete(copy, belongs_to=path)

    def _back_up(self, path: Path) -> None:
        guard = self._guard
        if not path.is_file() or path.parent == guard.folders.intermediate:
            return
        if guard.is_in_target(path) and guard.is_as_written(path):
            return
        base = self._outputs if self._is_output(path) else guard.folders.environment
        for file in (path, log_path(path)):
            if file.is_file():
                backup = self._backup_folder / file.relative_to(base)
                self._transaction.copy(backup, file, guard.digest(file), belongs_to=path)
        self.backups.append(self._backup_folder / path.relative_to(base))

    def _remove_empty_folders(self, removed: Path) -> None:
        with suppress(OSError):
            for folder in removed.parents:
                if self._outputs in folder.parents:
                    folder.rmdir()


def _replaces(file: StagedFile) -> bool:
    """Whether any of the file's content is lost. Appending loses none."""
    return file.append is None or file.append.replaces_edits


def _refusal(code: str, message: str, help: str) -> OverwriteError:
    return OverwriteError(Diagnostic("error", code, message, help))
