"""What a run's controls found, and which rows are their violations."""

from collections.abc import Sequence
from typing import NamedTuple

from savflow.core.diagnostics import Diagnostic, counted, listed, suggestion
from savflow.engine.execution import Execution
from savflow.engine.reports import ControlResult
from savflow.engine.run_scope import RunScope
from savflow.engine.session import destination_of, rows_port
from savflow.engine.shared_data import sharing_data
from savflow.engine.tasks import Blocker, Port, on_node
from savflow.graph.controls import Control, controls_of
from savflow.graph.ids import NodeId, join_reference
from savflow.graph.model import Compiled


class ControlResults(NamedTuple):
    results: list[ControlResult]
    violations: set[Port]  # results with only violations in them, which a failed run still writes
    diagnostics: list[Diagnostic]


def evaluate_controls(scope: RunScope, execution: Execution) -> ControlResults:
    controls, tasks = ControlResults([], set(), []), scope.tasks
    found = [(compiled, control) for compiled in scope.nodes.values() for control in controls_of(compiled)]
    controls.violations.update(scope.ports[compiled.node.id][control.branch] for compiled, control in found)
    for port, task in tasks.by_port.items():
        if task.inputs and controls.violations.issuperset(task.inputs):
            controls.violations.add(port)
    published = [
        node
        for node, compiled in scope.nodes.items()
        if destination_of(compiled)
        and not scope.blocker(node)
        and rows_port(compiled) not in controls.violations
    ]
    for compiled, control in found:
        node = compiled.node.id
        port = scope.ports[node][control.branch]
        violations, blocker = execution.row_count(port), tasks.blockers.get(port)
        controls.results.append(ControlResult(node, control.severity, control.message, violations))
        checked = [port for other in control.checked for port in scope.ports.get(other, {}).values()]
        # A control that could not run has proved nothing about rows that are there.
        unproved = violations is None and not tasks.blockers.keys() >= set(checked)
        if violations or unproved:
            controls.diagnostics.append(_finding(compiled, control, violations))
        elif blocker and blocker.skipped and control.severity == "error":
            same_data = sharing_data([node], tasks.workflow, tasks.root)
            if unguarded := [output for output in published if output in same_data]:
                controls.diagnostics.append(_skipped(compiled, blocker, unguarded))
    return controls


def _skipped(compiled: Compiled, blocker: Blocker, outputs: Sequence[NodeId]) -> Diagnostic:
    message = (
        f"`{compiled.node.id}` could not be checked without `{blocker.node}`,"
        f" and it guards the data of {listed(outputs)}"
    )
    help = f"give `{blocker.node}` its data, or give the rule `severity: warn` if it should only report"
    return on_node(compiled, Diagnostic("error", "control-failed", message, help))


def _finding(compiled: Compiled, control: Control, violations: int | None) -> Diagnostic:
    reference = join_reference(compiled.node.id, control.branch)
    if violations is None:
        message, help = f"`{reference}` could not be checked", "see why it has no rows, above"
    else:
        message = f"{control.message} ({counted(violations, 'violation')})"
        help = suggestion("see the rows with {command}", "inspect", reference)
    return on_node(compiled, Diagnostic(control.severity, "control-failed", message, help))
