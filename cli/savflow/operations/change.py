"""Writes a change to applied files, for `rm`, `mv`, `bind` and `restore`."""

from savflow.core.diagnostics import Diagnostic, SavflowError, errors_in
from savflow.graph.diff import compare
from savflow.graph.ids import NodeId
from savflow.graph.model import Workflow
from savflow.operations.workspace import Workspace
from savflow.project.changes import new_diagnostics, with_writes, write_change
from savflow.results import Changed
from savflow.state.paths import STATE_FOLDER
from savflow.state.transaction import Writes


def make_change(
    workspace: Workspace,
    before: Workflow,
    writes: Writes,
    action: str,
    summary: str,
    *,
    renames: dict[NodeId, NodeId] | None = None,
    strict: bool = True,
) -> Changed:
    """The caller must hold the project's lock. If `strict`, a change that causes a new error is refused."""
    writes = {
        path: content
        for path, content in writes.items()
        if content is None or content != before.files.get(path)
    }
    after = workspace.compile(with_writes(before.files, writes))
    caused = new_diagnostics(before.diagnostics, after.diagnostics, renames)
    if strict and (errors := errors_in(caused)):
        message = f"nothing was changed: `{action}` would have caused the errors above"
        raise SavflowError(*errors, Diagnostic("error", "change-refused", message))
    snapshot = None
    if writes:
        snapshot = write_change(workspace.root, before.files, writes, action, workspace.env, summary).id
    paths = [path for path in writes if not path.startswith(STATE_FOLDER)]
    written = tuple(path for path in paths if writes[path] is not None)
    deleted = tuple(path for path in paths if writes[path] is None)
    return Changed(summary, written, deleted, compare(before, after), tuple(caused), snapshot)
