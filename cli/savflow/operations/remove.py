"""`rm`."""

from savflow.core.diagnostics import failure, listed, suggestion
from savflow.operations.change import make_change
from savflow.operations.workspace import Workspace
from savflow.project.changes import with_writes
from savflow.project.drafts import list_drafts
from savflow.project.node_changes import node_with_file, readers_of, removal
from savflow.results import Changed
from savflow.state.transaction import locked


def remove(workspace: Workspace, node: str) -> Changed:
    with locked(workspace.root):
        workflow = workspace.compile()
        files, removed = workflow.files, node_with_file(node, workflow).id
        drafted = workspace.compile(
            with_writes(files, {each.target: each.content for each in list_drafts(workspace.root)})
        )
        readers, drafts = readers_of(removed, workflow), readers_of(removed, drafted)
        if readers or drafts:
            who = listed(readers) if readers else f"the draft of {listed(drafts)}"
            help = "remove those first, or point them at another input"
            if not drafts:
                advice = "the drafts do not: {command} applies them and removes it"
                help = suggestion(advice, "apply", "--rm", removed)
            raise failure("node-in-use", f"`{removed}` is still read by {who}", help)
        writes = removal([removed], workflow, files)
        return make_change(workspace, workflow, writes, "rm", f"Remove {removed}")
