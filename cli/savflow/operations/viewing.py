"""`view`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from savflow.core.diagnostics import failure
from savflow.core.files import write_atomically
from savflow.graph.model import Workflow
from savflow.operations.comparing import Comparing
from savflow.state.kept_copies import keep_copy
from savflow.state.paths import TARGET_FOLDER, replaceable


class View(NamedTuple):
    path: Path
    nodes: int
    backup: Path | None = None  # a copy of the file that it replaced


class Viewing(Comparing):
    def view(self, out: str | os.PathLike[str] | None = None, *, diff: str | None = None) -> View:
        """Writes the canvas as one HTML page, or as a picture if `out` ends in `.svg`.

        `diff` names a snapshot, a git revision or a Savant file; what changed since then is coloured.
        """
        from savflow.graph.diff import WORKFLOW
        from savflow.savant.writer import Writer
        from savflow.view.page import change_facts, node_facts, page, with_changes
        from savflow.view.picture import OffCanvasNode, picture

        def apart(workflow: Workflow, node_ids: list[str]) -> list[OffCanvasNode]:
            nodes = (workflow.nodes[node_id].node for node_id in node_ids)
            return [OffCanvasNode(node.id, node.title, node.kind) for node in nodes]

        path = (
            replaceable(self.root, f"{TARGET_FOLDER}/{self.env}/view.html")
            if out is None
            else Path(out).resolve()
        )
        if path.suffix.lower() not in (".html", ".htm", ".svg"):
            help = "end the name in `.html` for the page, or in `.svg` for the picture alone"
            raise failure("invalid-value", f"cannot tell what to write into `{path.name}`", help)
        comparison = self.compare(diff) if diff else None
        workflow = (comparison.new.workflow if comparison else self.compile()).require_valid()
        built = Writer().build(workflow)
        drawn = {step.step_node.node for step in built.drawing.steps}
        shelves = {"Not on Savant's canvas": apart(workflow, sorted(workflow.nodes.keys() - drawn))}
        marks: dict[str, str] = {}
        changes = {change.node: change for change in comparison.diff.changes} if comparison else {}
        if comparison:
            marks = dict.fromkeys(comparison.diff.affected, "affected")
            marks |= {node_id: change.change for node_id, change in changes.items()}
            shelves["Removed"] = apart(
                comparison.old.workflow, [at for at in marks if marks[at] == "removed"]
            )
        content = picture(built, shelves, marks)
        if path.suffix.lower() != ".svg":
            facts = node_facts(workflow, self._last_row_counts())
            if comparison:
                facts = with_changes(facts, comparison.old.workflow, comparison.diff)
            summary = {
                "description": workflow.settings.spec.get("description", ""),
                "environment": self.env,
                "local": built.drawing.scope.local,
                "against": comparison and comparison.old.label,
                "workflow_change": change_facts(changes[WORKFLOW]) if WORKFLOW in changes else None,
            }
            content = page(workflow, content, facts, summary)
        backup = keep_copy(self.root, path, content.encode())
        write_atomically(path, content.encode())
        return View(path, len(workflow.nodes), backup)

    def _last_row_counts(self) -> dict[str, int]:
        from savflow.state.run_state import RunState

        ran = RunState(self.target).nodes
        return {node_id: entry["row_count"] for node_id, entry in ran.items()}
