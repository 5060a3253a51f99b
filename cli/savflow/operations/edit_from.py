"""`edit --from`."""

from contextlib import suppress
from pathlib import Path

from savflow.core.diagnostics import Report, SavflowError, failure, suggestion
from savflow.core.yaml_edit import updated
from savflow.core.yaml_read import read_yaml
from savflow.engine.reading import files_at
from savflow.engine.reading.drafting.redrafting import redraft
from savflow.engine.session import errors_before
from savflow.graph.ids import NodeId
from savflow.graph.model import Workflow
from savflow.operations.draft import OUTSIDE, data_path
from savflow.operations.workspace import PathLike, Workspace
from savflow.project.drafts import create_drafts, find_node, require_undrafted
from savflow.project.editor_schemas import refresh_schemas
from savflow.results import Drafted
from savflow.steps.source import Source


def edit_from(workspace: Workspace, node: str, file: PathLike, sheet: str | None) -> Drafted:
    root, files = workspace.root, workspace.files()
    node_id = find_node(node, files)
    workflow = workspace.compile(files)
    source, target = _source_of(workflow, node_id), workflow.nodes[node_id].node.file
    require_undrafted(root, node_id)
    typed = data_path(root, Path(file))
    path = _own_path(root, source, typed.as_posix()) or typed.as_posix()

    text = files[target].decode()
    written = read_yaml("\n".join(text.removeprefix("\ufeff").splitlines()), Report())
    found = redraft(root, source, written, path, sheet)
    content = updated(text, written, found.keys)
    notes = [f"{note.advice} {note.example}".rstrip() for note in found.notes]
    notes += [OUTSIDE] if typed.is_absolute() and path != source.path else []
    notes += ["The file gives no reason to change the source."] if content == text else []
    [draft] = create_drafts(root, {target: content.encode()}, files)
    refresh_schemas(root)
    return Drafted(node_id, root / draft, content, notes)


def _source_of(workflow: Workflow, node_id: NodeId) -> Source:
    compiled = workflow.get(node_id)
    if compiled and compiled.node.kind == "source" and not compiled.node.in_python:
        if errors := errors_before(workflow, node_id):
            raise SavflowError(*errors)
        source = compiled.steps[0].step
        if isinstance(source, Source) and not source.documents:
            return source
    message = f"`{node_id}` is not a source that reads a table, so it cannot be drafted from a file"
    raise failure("invalid-value", message, suggestion("change it with {command}", "edit", node_id))


def _own_path(root: Path, source: Source, path: str) -> str | None:
    """The source's `path`, if it names these files already, perhaps among others."""
    wanted = set(files_at(root, path))
    with suppress(SavflowError):
        if source.path and wanted <= set(files_at(root, source.path)):
            return source.path
    return None
