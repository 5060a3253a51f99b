"""Shared by the commands that change the workflow: finding new diagnostics, and writing the change."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from savflow.core.diagnostics import Diagnostic
from savflow.graph.model import Files, Workflow
from savflow.project.folder import defines_workflow
from savflow.state.snapshots import Snapshot, Snapshots
from savflow.state.transaction import Writes, write_together


def laid_over(files: Files, writes: Writes) -> dict[str, bytes]:
    """The workflow's files as they would be after `writes`."""
    changed = {**files, **{path: content for path, content in writes.items() if defines_workflow(path)}}
    return {path: content for path, content in changed.items() if content is not None}


def not_already_in(
    before: Workflow, diagnostics: Iterable[Diagnostic], renames: Mapping[str, str] | None = None
) -> list[Diagnostic]:
    """Those that `before` did not have. Moving to another line does not make one new."""

    def identity(diagnostic: Diagnostic) -> str:
        text = f"{diagnostic.code} {diagnostic.node} {diagnostic.message}"
        for old_id, new_id in (renames or {}).items():
            text = re.sub(rf"\b{re.escape(old_id)}\b", new_id, text)
        return text

    known = set(map(identity, before.diagnostics))
    return [diagnostic for diagnostic in diagnostics if identity(diagnostic) not in known]


def write_change(
    root: Path, before: Files, writes: Writes, action: str, environment: str, summary: str
) -> Snapshot:
    """Writes the change, a snapshot of what it replaces and one of the result, in one transaction.

    The caller holds the lock from before it read `before`.
    """
    snapshots = Snapshots(root)
    after = laid_over(before, writes)
    if after != before and not snapshots.is_newest(before):
        snapshots.prepare(before, f"before-{action}", environment, "The files as they were")
    snapshot, stored = snapshots.prepare(after, action, environment, summary)
    write_together(root, {**stored, **writes})
    return snapshot
