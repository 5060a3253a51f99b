"""Shared by the commands that change the workflow: finding new diagnostics, and writing the change."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from savflow.core.diagnostics import Diagnostic
from savflow.graph.ids import NodeId, Reference, renamed_reference
from savflow.graph.model import Files
from savflow.project.folder import defines_workflow
from savflow.state.snapshots import Snapshot, Snapshots
from savflow.state.transaction import Writes, write_together


def with_writes(files: Files, writes: Writes) -> dict[str, bytes]:
    """The workflow's files as they would be after `writes`."""
    changed = {**files, **{path: content for path, content in writes.items() if defines_workflow(path)}}
    return {path: content for path, content in changed.items() if content is not None}


def new_diagnostics(
    before: Iterable[Diagnostic], after: Sequence[Diagnostic], renames: Mapping[NodeId, NodeId] | None = None
) -> list[Diagnostic]:
    """Those in `after` that were not in `before`. A new line number or node name does not make one new."""

    def renamed(name: str | None) -> str | None:
        return renamed_reference(Reference(name), renames) if name and renames else name

    def identity(found: Diagnostic) -> tuple[str | None, ...]:
        keys = (key for key in found.path or () if isinstance(key, str))
        return found.code, found.severity, *map(renamed, (found.node, found.subject, *keys))

    # Several can have the same identity, so count them, and pair up the unchanged ones first.
    old, now = Counter(before), Counter(after)
    unpaired, new = Counter(map(identity, (old - now).elements())), []
    for found in (now - old).elements():
        unpaired[identity(found)] -= 1
        if unpaired[identity(found)] < 0:
            new.append(found)
    return new


def write_change(
    root: Path, before: Files, writes: Writes, action: str, environment: str, summary: str
) -> Snapshot:
    """Writes the change, a snapshot of what it replaces and one of the result, in one transaction.

    The caller holds the lock from before it read `before`.
    """
    snapshots = Snapshots(root)
    after = with_writes(before, writes)
    if after != before and not snapshots.is_newest(before):
        snapshots.prepare(before, f"before-{action}", environment, "The files as they were")
    snapshot, stored = snapshots.prepare(after, action, environment, summary)
    write_together(root, {**stored, **writes})
    return snapshot
