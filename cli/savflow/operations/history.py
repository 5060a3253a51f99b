"""`history` and `restore`."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from savflow.core.diagnostics import Diagnostic, SavflowError, failure, suggestion
from savflow.operations.refactoring import Changed, Refactoring

if TYPE_CHECKING:
    from savflow.state.snapshots import Snapshot, Snapshots


class SnapshotList(NamedTuple):
    snapshots: tuple[Snapshot, ...]  # newest first
    diagnostics: tuple[Diagnostic, ...]  # the snapshots that could not be read


class History(Refactoring):
    def history(self, node: str | None = None, limit: int = 0) -> SnapshotList:
        """The snapshots, or those in which one node changed. A `limit` of 0 gives all."""
        from savflow.state.snapshots import Snapshots

        files = self.files()  # first, so that no snapshot of an interrupted command is listed
        store = Snapshots(self.root)
        snapshots = store if node is None else _changing(node, store, set(files))
        return SnapshotList(tuple(islice(snapshots, limit or None)), tuple(store.skipped))

    def restore(self, snapshot: str, node: str | None = None) -> Changed:
        """Puts the project, or one node, back as it was. What that replaces is in a snapshot first."""
        from savflow.project.drafts import files_of, find_node
        from savflow.project.folder import defines_workflow
        from savflow.project.mentions import mentions_restored
        from savflow.state.snapshots import Snapshots
        from savflow.state.transaction import locked

        with locked(self.root):
            store, now = Snapshots(self.root), self.files()
            found = store.find(snapshot, self.env)
            if found is None:
                unknown = failure(
                    "unknown-snapshot",
                    f"there is no snapshot `{snapshot}`",
                    suggestion("see {command}", "history"),
                )
                raise SavflowError(*store.skipped, *unknown.diagnostics)
            then = store.files(found)
            paths = {path for path in (*now, *then) if defines_workflow(path)}
            writes: dict[str, bytes | None] = {}
            if node is not None:
                node = find_node(node, paths)
                if not files_of(node, then):
                    help = suggestion("{command} lists those that have it", "history", node)
                    raise failure("unknown-node", f"the snapshot {found.id} has no `{node}`", help)
                paths = set(files_of(node, paths))
                if not files_of(node, now):
                    writes |= mentions_restored(node, then, now)
            # Deletions first: on some systems, two names that differ only in case are one file.
            writes |= {path: then.get(path) for path in sorted(paths, key=lambda path: (path in then, path))}
            writes = {path: content for path, content in writes.items() if content != now.get(path)}
            summary = f"Restore {node or 'everything'} from {found.id}"
            return self._change(self.compile(now), writes, "restore", summary, strict=False)


def _changing(name: str, store: Snapshots, paths: set[str]) -> list[Snapshot]:
    from savflow.project.drafts import files_of, find_node

    snapshots = list(store)
    for snapshot in snapshots:
        paths.update(store.files(snapshot))
    own = files_of(find_node(name, paths), paths)
    changing: list[Snapshot] = []
    previous: list[bytes | None] = [None] * len(own)
    for snapshot in reversed(snapshots):
        contents = list(map(store.files(snapshot).get, own))
        if contents != previous:
            changing.append(snapshot)
        previous = contents
    return changing[::-1]
