"""The files that earlier runs left: those to remove from `target/`, and those that the manifest must name."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from savflow.engine.outputs.artifacts import Output
from savflow.engine.outputs.output_set import OverwriteGuard
from savflow.engine.outputs.writer import file_pattern
from savflow.graph.ids import NodeId, Reference, split_reference
from savflow.graph.model import Workflow
from savflow.state.batches import log_path, read_log
from savflow.state.manifest import ListedFile, Manifest, RunRecord


class RunOutcome(NamedTuple):
    """What decides whether an earlier run's file is still needed."""

    ok: bool
    current: Collection[Path]  # the files of this run
    finished: Collection[NodeId]  # the nodes that it computed, or found up to date
    appending: Collection[Output]


class OlderFiles:
    def __init__(self, guard: OverwriteGuard, workflow: Workflow, last: Manifest) -> None:
        self._guard = guard
        self._folders = guard.folders
        self._workflow = workflow
        self._last = last

    def sort_out(self, run: RunOutcome) -> tuple[list[ListedFile], list[Path]]:
        """The older outputs that stay, and the stale files to remove."""
        kept, stale = [], []
        appending = {node for output in run.appending for node in output.nodes}
        # Where the file system ignores case, `West.csv` of this run is the `west.csv` of the last.
        by_folded = {str(path).casefold(): path for path in run.current}
        for path, file in self._outputs(run.appending).items():
            twin = by_folded.get(str(path).casefold())
            if not path.is_file() or (twin and twin.exists() and twin.samefile(path)):
                continue
            is_history = log_path(path).exists() or not appending.isdisjoint(file.nodes)
            if self._folders.has_default_outputs and not is_history and self._is_stale(path, file.nodes, run):
                stale.append(path)
            else:
                sha256 = self._guard.digest(path)
                kept.append(file._replace(sha256=sha256, edited=file.edited or sha256 != file.sha256))
        return kept, [*stale, *self._stale_uploads(run), *self._stale_intermediates(run)]

    def _outputs(self, appending: Collection[Output]) -> dict[Path, ListedFile]:
        """The output files that the last manifest lists, and earlier ones that it omits."""
        folder, no_record = self._folders.outputs, RunRecord()
        files = {folder / file.path: file for file in self._last.as_older()}
        unlisted = [
            (path, file.nodes, file.sha256, file.escaped)
            for path, file in self._guard.written.items()
            if self._folders.has_default_outputs and path.is_relative_to(folder) and path == path.resolve()
        ]
        unlisted += [
            (path, tuple(output.nodes), self._guard.digest(path), read_log(path).escaped)
            for output in appending
            for path in sorted(folder.glob(file_pattern(output)))
            if path not in files and log_path(path).exists()
        ]
        for path, nodes, sha256, escaped in unlisted:
            name = path.relative_to(folder).as_posix()
            files.setdefault(path, ListedFile(name, nodes, sha256, escaped, run=no_record))
        return files

    def _stale_uploads(self, run: RunOutcome) -> Iterator[Path]:
        for path in _files_in(self._folders.upload):
            if path in self._guard.written:
                nodes = self._guard.written[path].nodes
            else:  # an upload copy has its node's name
                nodes = tuple(id for id, each in self._workflow.nodes.items() if each.node.name == path.stem)
            if path.suffix in (".csv", ".xlsx") and self._is_stale(path, nodes, run):
                yield path

    def _stale_intermediates(self, run: RunOutcome) -> Iterator[Path]:
        for path in _files_in(self._folders.intermediate):
            is_gone = split_reference(Reference(path.stem))[0] not in self._workflow.nodes
            if is_gone and path in self._guard.written and self._is_stale(path, (), run):
                yield path

    def _is_stale(self, path: Path, nodes: Collection[str], run: RunOutcome) -> bool:
        """Whether each node that wrote it is gone, or has run and not written it again."""
        is_dropped = all(node in run.finished or node not in self._workflow.nodes for node in nodes)
        return run.ok and is_dropped and path not in run.current and not self._guard.inputs.reader_of(path)


def _files_in(folder: Path) -> list[Path]:
    entries = os.scandir(folder) if folder.is_dir() else ()
    return sorted(Path(entry.path) for entry in entries if entry.is_file(follow_symlinks=False))
