"""`mv`."""

from savflow.core.diagnostics import SavflowError, failure
from savflow.graph.model import require_valid_name
from savflow.operations.change import make_change
from savflow.operations.workspace import Workspace
from savflow.project.drafts import list_drafts, node_of
from savflow.project.node_changes import node_with_file
from savflow.project.renaming import Renaming
from savflow.results import Changed
from savflow.state.transaction import locked


def rename(workspace: Workspace, node: str, name: str) -> Changed:
    with locked(workspace.root):
        workflow, drafts = workspace.compile(), list_drafts(workspace.root)
        old = node_with_file(node, workflow)
        name = name.removeprefix(f"{old.kind}.")
        if not old.readable or node_of(old.file) != old.id:
            raise SavflowError(*(error for error in workflow.errors if error.file == old.file))
        require_valid_name(old.kind, name)
        renaming = Renaming(old, name)
        for other in {*workflow.nodes, *(draft.node for draft in drafts)} - {old.id}:
            if other.casefold() == renaming.new_id.casefold():
                what = "node" if other in workflow.nodes else "draft of"
                raise failure("duplicate-node", f"there is already a {what} `{other}`", "choose another name")
        writes = renaming.writes(workspace.root, workflow, drafts) if name != old.name else {}
        summary = f"Rename {old.id} to {renaming.new_id}"
        return make_change(workspace, workflow, writes, "mv", summary, renames={old.id: renaming.new_id})
