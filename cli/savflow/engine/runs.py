"""A run: which nodes it takes in, what it would do, and doing it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from savflow.core.diagnostics import Diagnostic, SavflowError, counted, errors_in, failure
from savflow.engine.backend import QueryError
from savflow.engine.deliveries import (
    Courier,
    Delivery,
    Folders,
    Output,
    clean_copies,
    destination_groups,
    intermediates,
)
from savflow.engine.execution import Demand, Execution
from savflow.engine.handlers import handler_for
from savflow.engine.ledger import Ledger
from savflow.engine.reports import ControlResult, NodePlan, NodeRun, OutputFile, RunReport
from savflow.engine.session import Session, destination_of, rows_port
from savflow.engine.tasks import Obstacle, Port, Tasks, fingerprint, on_node, port_of
from savflow.graph.controls import controls_of
from savflow.graph.model import Compiled, Workflow, split_reference
from savflow.graph.order import reachable
from savflow.steps.base import MAIN


class Run:
    def __init__(
        self,
        session: Session,
        workflow: Workflow,
        named: Collection[str] | None,
        folders: Folders,
        full: bool,
    ) -> None:
        """`named` limits it to some nodes and what they need."""
        self.session = session
        self.workflow = workflow
        self.nodes = _taken_in(workflow, named)
        self.folders = folders
        self._full = full
        self._ports = _ports_in_use(self.nodes, workflow)
        counted_ports = {port for ports in self._ports.values() for port in ports.values()}
        self.tasks = Tasks(workflow, counted_ports, session.root, session.cache)
        self._ledger = Ledger(folders.state)
        self._courier = Courier(session, self.tasks, self._ledger, folders, full)

        self._outputs = self._planned_outputs()
        self._deliveries = [
            *self._outputs,
            *intermediates(self.nodes.values(), named or (), workflow, folders.intermediate),
        ]
        self._due = {each: reason for each in self._deliveries if (reason := self._courier.why_due(each))}
        ordered = {port for delivery in self._due for port in delivery.ports}
        demand = Demand(ordered | self._kept(), ordered, counted_ports, full=full)
        self.execution = Execution(self.tasks, session.cache, demand)
        self._unwritten: dict[str, NodeRun] = {}  # destinations, with the reason

    def plan(self) -> list[NodePlan]:
        due = {node: why for each, why in self._due.items() if each in self._outputs for node in each.nodes}
        plans: dict[str, NodePlan] = {}
        for node, compiled in self.nodes.items():
            if obstacle := self._obstacle(node):
                plans[node] = NodePlan(node, "skip" if obstacle.skipped else "fail", _because(node, obstacle))
            elif node in due:
                plans[node] = NodePlan(node, "run", due[node])
            elif self._is_new(compiled):
                plans[node] = NodePlan(node, "run", self._why_new(compiled, plans))
            else:
                plans[node] = NodePlan(node, "keep", "unchanged")
        return list(plans.values())

    def carry_out(self) -> RunReport:
        self.session.execute(self.execution)
        controls, held, diagnostics = self._judge_controls()
        copies = list(clean_copies(self.nodes.values(), self.execution, self.folders.upload))
        self._due |= {copy: reason for copy in copies if (reason := self._courier.why_due(copy))}
        outputs: list[OutputFile] = []
        uploads: list[OutputFile] = []
        try:
            for delivery in (*self._deliveries, *copies):
                try:
                    files = self._deliver(delivery, held)
                except SavflowError as error:
                    node = delivery.nodes[0]
                    diagnostics += [on_node(self.nodes[node], found) for found in error.diagnostics]
                    self._leave_unwritten(delivery, "failed", error.diagnostics[0].message)
                    continue
                if delivery in self._outputs:
                    diagnostics += _clashes(files, outputs)
                    outputs += files
                elif delivery.place.parent == self.folders.upload:
                    uploads += files
            nodes = [self._outcome(compiled) for compiled in self.nodes.values()]
            self._note(nodes)
        finally:
            self._ledger.save()
        diagnostics = [*self._obstacle_diagnostics(), *self.execution.warnings(), *diagnostics]
        return RunReport(not errors_in(diagnostics), nodes, outputs, uploads, controls, diagnostics)

    def _planned_outputs(self) -> list[Output]:
        outputs = []
        for group in destination_groups(self.workflow):
            if group[0][0].node in self.nodes:
                # A workbook does without a skipped tab, unless that would drop rows appended earlier.
                ready = [
                    (placed, step)
                    for placed, step in group
                    if step.layout.append or not ((found := self._obstacle(placed.node)) and found.skipped)
                ]
                outputs += [Output(ready, self.folders.outputs, self.workflow)] if ready else []
        return outputs

    def _kept(self) -> set[Port]:
        """What is stored though no output needs it now: handlers' rows, and those that nothing reads."""
        read = {source for compiled in self.nodes.values() for source in compiled.node.inputs}
        ends = (
            self._ports[node]
            for node, compiled in self.nodes.items()
            if node not in read and not destination_of(compiled)
        )
        handled = {port for port, task in self.tasks.by_port.items() if handler_for(task.placed.step)}
        return handled | {port for ports in ends for port in ports.values()}

    def _judge_controls(self) -> tuple[list[ControlResult], dict[Port, str], list[Diagnostic]]:
        """The controls' results, each result that is held back with the control that holds it, and why."""
        results, diagnostics = [], []
        held: dict[Port, str] = {}
        violation_ports = set()
        for node, compiled in self.nodes.items():
            for control in controls_of(compiled):
                port = self._ports[node][control.branch]
                violation_ports.add(port)
                violations = self._row_count(port)
                results.append(ControlResult(node, control.severity, control.message, violations))
                if violations:
                    message = f"{control.message} ({counted(violations, 'violation')})"
                    help = f"see them with `savflow inspect {f'{node}.{control.branch}'.rstrip('.')}`"
                    diagnostics.append(
                        on_node(compiled, Diagnostic(control.severity, "control-failed", message, help))
                    )
                # A control that could not run has proved nothing.
                if violations != 0 and control.severity == "error":
                    for checked in control.checked:
                        held |= dict.fromkeys(self._ports.get(split_reference(checked)[0], {}).values(), node)
        for port, task in self.tasks.by_port.items():
            holder = next((held[source] for source in task.inputs if source in held), None)
            if holder and port not in violation_ports:  # the violations themselves may be published
                held.setdefault(port, holder)
        return results, held, diagnostics

    def _deliver(self, delivery: Delivery, held: dict[Port, str]) -> list[OutputFile]:
        for port in delivery.ports:
            if obstacle := self.tasks.obstacles.get(port):
                self._leave_unwritten(delivery, "blocked", f"its workbook needs {obstacle.node}")
                return []
            if port in held:
                self._leave_unwritten(delivery, "held", f"held back by {held[port]}")
                return []
        if delivery in self._due:
            self.session.progress(f"writing {delivery.place.name}")
            try:
                self._courier.deliver(delivery, self.execution)
            except QueryError as error:
                raise failure(
                    "step-failed", f"`{delivery.place.name}` could not be written: {error}"
                ) from None
            if delivery.appends:  # if the run is killed now, the next must not add these rows again
                self._ledger.save()
        return [
            OutputFile(self.session.root / name, tuple(delivery.nodes), digest, delivery in self._due)
            for name, digest in self._courier.files(delivery).items()
        ]

    def _leave_unwritten(
        self, delivery: Delivery, status: Literal["failed", "blocked", "held"], reason: str
    ) -> None:
        self._due.pop(delivery, None)
        if delivery in self._outputs:
            self._unwritten |= {node: NodeRun(node, status, reason=reason) for node in delivery.nodes}

    def _outcome(self, compiled: Compiled) -> NodeRun:
        node = compiled.node.id
        if obstacle := self._obstacle(node):
            reason = _because(node, obstacle)
            if obstacle.skipped:
                return NodeRun(node, "skipped", reason=reason)
            return NodeRun(node, "failed" if obstacle.node == node else "blocked", reason=reason)
        if node in self._unwritten:
            return self._unwritten[node]
        inputs = (split_reference(reference) for reference in compiled.node.references)
        rows_in = tuple(self._row_count(self._ports[source][branch]) or 0 for source, branch in inputs)
        rows = {branch: self._row_count(port) or 0 for branch, port in self._ports[node].items()}
        written = destination_of(compiled) and any(node in each.nodes for each in self._due)
        status: Literal["ran", "cached"] = "ran" if written or self._is_new(compiled) else "cached"
        return NodeRun(node, status, rows_in, rows.pop(MAIN, None), rows)

    def _note(self, outcomes: Iterable[NodeRun]) -> None:
        known = self._ledger.nodes
        self._ledger.nodes = {node: known[node] for node in self.workflow.nodes if node in known}
        for outcome in outcomes:
            if outcome.row_count is not None:
                basis = self._basis(self.nodes[outcome.node])
                self._ledger.nodes[outcome.node] = {"row_count": outcome.row_count, **basis}

    def _basis(self, compiled: Compiled) -> dict[str, str]:
        """What a node's rows come from, in the parts that a plan tells apart."""
        own = self._own_ports(compiled)
        files = [(file.name, file.sha256) for port in own for file in self.tasks.files.get(port.step, ())]
        inputs = (split_reference(reference) for reference in compiled.node.references)
        return {
            "logic": fingerprint(*dict.fromkeys(self.tasks.by_port[port].meaning for port in own)),
            "data": fingerprint(*files),
            "inputs": fingerprint(
                *(self.tasks.by_port[self._ports[node][branch]].key for node, branch in inputs)
            ),
            "engine": self.session.options.engine,
        }

    def _why_new(self, compiled: Compiled, plans: dict[str, NodePlan]) -> str:
        before = self._ledger.nodes.get(compiled.node.id)
        if self._full or before is None:
            return "--full" if self._full else "never run"
        changed = [node for node in compiled.node.inputs if plans[node].action == "run"]
        reasons = {
            "logic": "its definition or a parameter changed",
            "data": "its file changed",
            "inputs": f"{changed[0] if changed else 'its input'} changed",
            "engine": "last run on another engine",
        }
        basis = self._basis(compiled)
        why = [reason for part, reason in reasons.items() if before[part] != basis[part]]
        if not why and any(
            self.session.cache.has_expired(self.tasks.by_port[port].key) for port in self._own_ports(compiled)
        ):
            return "it depends on the date, which changed"
        return why[0] if why else "not in the cache"

    def _own_ports(self, compiled: Compiled) -> list[Port]:
        ports = (Port(placed.key, branch) for placed in compiled.steps for branch in placed.outputs)
        return [port for port in ports if port in self.tasks.by_port]

    def _is_new(self, compiled: Compiled) -> bool:
        return any(port in self.execution.unknown for port in self._own_ports(compiled))

    def _obstacle(self, node: str) -> Obstacle | None:
        return self.tasks.first_obstacle(self._ports[node].values())

    def _row_count(self, port: Port) -> int | None:
        return None if port in self.tasks.obstacles else self.execution.entries[port].row_count

    def _obstacle_diagnostics(self) -> list[Diagnostic]:
        return [
            found._replace(severity="warning", message=f"skipped: {found.message}")
            if obstacle.skipped
            else found
            for obstacle in dict.fromkeys(self.tasks.obstacles.values())
            for found in obstacle.diagnostics
        ]


def _taken_in(workflow: Workflow, named: Collection[str] | None) -> dict[str, Compiled]:
    """An output brings along the other tabs of its workbook, and the controls on what it is made from."""
    if named is None:
        return dict(workflow.nodes)
    graph = workflow.graph()
    groups = ({placed.node for placed, _ in group} for group in destination_groups(workflow))
    destinations = {node for group in groups if not group.isdisjoint(named) for node in group}
    published = reachable(graph, destinations)
    controls = [
        node
        for node, compiled in workflow.nodes.items()
        for control in controls_of(compiled)
        if any(split_reference(checked)[0] in published for checked in control.checked)
    ]
    needed = reachable(graph, [*named, *destinations, *controls])
    return {node: compiled for node, compiled in workflow.nodes.items() if node in needed}


def _ports_in_use(nodes: dict[str, Compiled], workflow: Workflow) -> dict[str, dict[str, Port]]:
    """For each node, its main branch and those that something reads."""
    ports = {
        node: {MAIN: rows_port(compiled)} if MAIN in compiled.outputs else {}
        for node, compiled in nodes.items()
    }
    for node, compiled in nodes.items():
        used = [split_reference(reference) for reference in compiled.node.references]
        for source, branch in (*used, *((node, control.branch) for control in controls_of(compiled))):
            ports[source].setdefault(branch, port_of(workflow.nodes[source].outputs[branch]))
    return ports


def _because(node: str, obstacle: Obstacle) -> str:
    return obstacle.diagnostics[0].message if obstacle.node == node else f"it needs {obstacle.node}"


def _clashes(files: Sequence[OutputFile], earlier: Sequence[OutputFile]) -> list[Diagnostic]:
    """Names that come from the data can only be compared once they are known."""
    owners = {str(file.path).casefold(): file.nodes[0] for file in earlier}
    return [
        Diagnostic(
            "error",
            "output-clash",
            f"`{file.path.name}` is also written by `{owner}`",
            "give one of them another `file`",
            file.nodes[0],
        )
        for file in files
        if (owner := owners.get(str(file.path).casefold()))
    ]
