"""`bind`."""

from savflow.compiler.settings import Options
from savflow.core.diagnostics import SavflowError
from savflow.core.yaml_edit import updated
from savflow.graph.model import DEFAULT_ENVIRONMENT, SETTINGS_FILE
from savflow.operations.change import make_change
from savflow.operations.workspace import Workspace
from savflow.project.bindings import new_binding, with_other_tabs
from savflow.results import Changed
from savflow.state.transaction import locked


def bind(workspace: Workspace, node: str, id_or_url: str | None, folder: str | None) -> Changed:
    with locked(workspace.root):
        files = workspace.files()
        workflow = workspace.compiler.compile(files, Options())
        if not workflow.settings.spec:
            raise SavflowError(*(error for error in workflow.errors if error.file == SETTINGS_FILE))
        exists = workspace.env in (DEFAULT_ENVIRONMENT, *workflow.settings.spec["environments"])
        workflow = workspace.compile(files) if exists else workflow
        compiled = workflow.find(node)
        if not compiled.steps and (errors := [e for e in workflow.errors if e.node == compiled.node.id]):
            raise SavflowError(*errors)
        current = compiled.binding if exists else None
        binding = new_binding(compiled, id_or_url, folder, current)
        tabs = with_other_tabs(compiled, workflow)
        bound = [each.node.id for each in tabs if not exists or each.binding == current]
        text = files[SETTINGS_FILE].decode()
        for node_id in bound:
            text = updated(text, current, binding, ("environments", workspace.env, "bindings", node_id))
        summary = f"Bind {', '.join(bound)} in {'' if exists else 'the new environment '}{workspace.env}"
        return make_change(workspace, workflow, {SETTINGS_FILE: text.encode()}, "bind", summary)
