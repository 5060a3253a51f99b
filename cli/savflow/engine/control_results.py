"""What a run's controls found, and which rows are their violations."""

from typing import NamedTuple

from savflow.core.diagnostics import Diagnostic, counted, suggestion
from savflow.engine.execution import Execution
from savflow.engine.reports import ControlResult
from savflow.engine.run_scope import RunScope
from savflow.engine.tasks import Port, on_node
from savflow.graph.controls import Control, controls_of
from savflow.graph.ids import join_reference
from savflow.graph.model import Compiled


class ControlResults(NamedTuple):
    results: list[ControlResult]
    violations: set[Port]  # results with only violations in them, which a failed run still writes
    diagnostics: list[Diagnostic]


def evaluate_controls(scope: RunScope, execution: Execution) -> ControlResults:
    controls = ControlResults([], set(), [])
    for node, compiled in scope.nodes.items():
        for control in controls_of(compiled):
            port = scope.ports[node][control.branch]
            controls.violations.add(port)
            violations = execution.row_count(port)
            controls.results.append(ControlResult(node, control.severity, control.message, violations))
            checked = [port for other in control.checked for port in scope.ports.get(other, {}).values()]
            # A control that could not run has proved nothing about rows that are there.
            unproved = violations is None and not scope.tasks.blockers.keys() >= set(checked)
            if violations or unproved:
                controls.diagnostics.append(_finding(compiled, control, violations))
    for port, task in scope.tasks.by_port.items():
        if task.inputs and controls.violations.issuperset(task.inputs):
            controls.violations.add(port)
    return controls


def _finding(compiled: Compiled, control: Control, violations: int | None) -> Diagnostic:
    reference = join_reference(compiled.node.id, control.branch)
    if violations is None:
        message, help = f"`{reference}` could not be checked", "see why it has no rows, above"
    else:
        message = f"{control.message} ({counted(violations, 'violation')})"
        help = suggestion("see the rows with {command}", "inspect", reference)
    return on_node(compiled, Diagnostic(control.severity, "control-failed", message, help))
