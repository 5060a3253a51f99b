"""`view`."""

from pathlib import Path

from savflow.core.diagnostics import failure
from savflow.core.files import write_atomically
from savflow.graph.ids import WORKFLOW, NodeId
from savflow.graph.model import Workflow
from savflow.operations.diff import compare_sides
from savflow.operations.workspace import PathLike, Workspace
from savflow.render.page import change_facts, node_facts, page, with_changes
from savflow.render.picture import OffCanvasNode, picture
from savflow.results import View
from savflow.savant.writer import Writer
from savflow.state.kept_copies import keep_copy
from savflow.state.paths import TARGET_FOLDER, replaceable
from savflow.state.run_state import RunState


def view(workspace: Workspace, out: PathLike | None, diff: str | None) -> View:
    def off_canvas(workflow: Workflow, node_ids: list[NodeId]) -> list[OffCanvasNode]:
        nodes = (workflow.nodes[node_id].node for node_id in node_ids)
        return [OffCanvasNode(node.id, node.title, node.kind) for node in nodes]

    default = f"{TARGET_FOLDER}/{workspace.env}/view.html"
    path = replaceable(workspace.root, default) if out is None else Path(out).resolve()
    if path.suffix.lower() not in (".html", ".htm", ".svg"):
        help = "end the name in `.html` for the page, or in `.svg` for the picture alone"
        raise failure("invalid-value", f"cannot tell what to write into `{path.name}`", help)
    comparison = compare_sides(workspace, diff, None) if diff else None
    workflow = (comparison.new.workflow if comparison else workspace.compile()).require_valid()
    built = Writer().build(workflow)
    drawn = {step.step_node.node for step in built.drawing.steps}
    shelves = {"Not on Savant's canvas": off_canvas(workflow, sorted(workflow.nodes.keys() - drawn))}
    marks: dict[NodeId, str] = {}
    changes = {change.node: change for change in comparison.diff.changes} if comparison else {}
    if comparison:
        marks = dict.fromkeys(comparison.diff.affected, "affected")
        marks |= {node_id: change.change for node_id, change in changes.items()}
        shelves["Removed"] = off_canvas(
            comparison.old.workflow, [at for at in marks if marks[at] == "removed"]
        )
    content = picture(built, shelves, marks)
    if path.suffix.lower() != ".svg":
        row_counts = {node_id: ran["row_count"] for node_id, ran in RunState(workspace.target).nodes.items()}
        facts = node_facts(workflow, row_counts)
        if comparison:
            facts = with_changes(facts, comparison.old.workflow, comparison.diff)
        summary = {
            "description": workflow.settings.spec.get("description", ""),
            "environment": workspace.env,
            "local": built.drawing.scope.local,
            "against": comparison and comparison.old.label,
            "workflow_change": change_facts(changes[WORKFLOW]) if WORKFLOW in changes else None,
        }
        content = page(workflow, content, facts, summary)
    backup = keep_copy(workspace.root, path, content.encode())
    write_atomically(path, content.encode())
    return View(path, len(workflow.nodes), backup)
