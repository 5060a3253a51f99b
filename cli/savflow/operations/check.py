"""`check` of a project."""

from savflow.core.diagnostics import SavflowError
from savflow.graph.model import CANVAS_FILE
from savflow.operations.workspace import Workspace
from savflow.results import CheckResult
from savflow.savant.canvas import read_canvas


def check(workspace: Workspace) -> CheckResult:
    workflow = workspace.compile()
    diagnostics = list(workflow.diagnostics)
    try:
        read_canvas(workflow.files.get(CANVAS_FILE))
    except SavflowError as error:
        diagnostics += error.diagnostics
    return CheckResult(diagnostics, len(workflow.nodes))
