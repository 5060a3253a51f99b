"""`history`."""

from itertools import islice

from savflow.operations.workspace import Workspace
from savflow.project.drafts import files_of, find_node
from savflow.results import SnapshotList
from savflow.state.snapshots import Snapshot, Snapshots


def history(workspace: Workspace, node: str | None, limit: int) -> SnapshotList:
    files = workspace.files()  # first, so that no snapshot of an interrupted command is listed
    store = Snapshots(workspace.root)
    snapshots = store if node is None else _changing(node, store, set(files))
    return SnapshotList(tuple(islice(snapshots, limit or None)), tuple(store.skipped))


def _changing(name: str, store: Snapshots, paths: set[str]) -> list[Snapshot]:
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
