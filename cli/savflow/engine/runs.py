"""A run: what it would do and why, and doing it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal

from savflow.core.diagnostics import Diagnostic, SavflowError, errors_in
from savflow.engine import deliveries
from savflow.engine.courier import Courier
from savflow.engine.deliveries import Delivery, Folders, Output
from savflow.engine.execution import Demand, Execution
from savflow.engine.extent import Extent
from savflow.engine.ledger import Ledger
from savflow.engine.reports import NodePlan, NodeRun, OutputFile, RunReport
from savflow.engine.session import Session
from savflow.engine.tasks import Obstacle, Port, fingerprint, on_node
from savflow.engine.verdicts import judge
from savflow.graph.model import Compiled, Workflow
from savflow.steps.base import MAIN


class Run:
    """Making one only reads: the files' hashes, the cache and the last run's state."""

    def __init__(
        self,
        session: Session,
        workflow: Workflow,
        named: Collection[str] | None,
        folders: Folders,
        full: bool,
    ) -> None:
        self.session = session
        self.workflow = workflow
        self.folders = folders
        self.extent = extent = Extent(workflow, named, session)
        self._full = full
        self._ledger = Ledger(folders.state)
        self._courier = Courier(session, extent.tasks, self._ledger, folders, full)
        self._deliveries = [
            *self._outputs(),
            *deliveries.intermediates(extent.nodes, named or (), workflow, folders.intermediate),
            *deliveries.local_datasets(extent.tasks, folders.upload),
        ]
        self._due = self._due_among(self._deliveries)
        self._unwritten: dict[str, NodeRun] = {}
        ordered = {port for delivery in self._due for port in delivery.ports}
        demand = Demand(ordered | extent.always_stored(), ordered, extent.all_ports, full=full)
        self.execution = Execution(extent.tasks, session.cache, demand)

    def plan(self) -> list[NodePlan]:
        due = self._due_destinations()
        plans: dict[str, NodePlan] = {}
        for node, compiled in self.extent.nodes.items():
            if obstacle := self.extent.obstacle(node):
                plans[node] = NodePlan(node, "skip" if obstacle.skipped else "fail", _because(node, obstacle))
            elif node in due:
                plans[node] = NodePlan(node, "run", due[node])
            elif self._is_new(compiled):
                plans[node] = NodePlan(node, "run", self._why_new(compiled, plans))
            else:
                plans[node] = NodePlan(node, "keep", "unchanged")
        return list(plans.values())

    def carry_out(self) -> RunReport:
        nodes = self.extent.nodes
        self._courier.clear_half_written()
        self.session.execute(self.execution)
        verdicts = judge(self.extent, self.execution)
        diagnostics = [*self._obstacle_diagnostics(), *self.execution.warnings(), *verdicts.diagnostics]
        # Whether a source needs a clean copy is known only once it has been read.
        copies = list(deliveries.clean_copies(nodes, self.execution, self.folders.upload))
        self._due |= self._due_among(copies)
        outputs: list[OutputFile] = []
        uploads: list[OutputFile] = []
        owners: dict[str, str] = {}
        try:
            for delivery in (*self._deliveries, *copies):
                try:
                    files = self._deliver(delivery, verdicts.held)
                except SavflowError as error:
                    diagnostics += [on_node(nodes[delivery.nodes[0]], found) for found in error.diagnostics]
                    self._leave_unwritten(delivery, "failed", error.diagnostics[0].message)
                    continue
                if isinstance(delivery, Output):
                    diagnostics += _clashes(files, owners)
                    outputs += files
                elif delivery.place.parent == self.folders.upload:
                    uploads += files
            written = self._due_destinations()
            outcomes = [self._outcome(compiled, node in written) for node, compiled in nodes.items()]
            self._note(outcomes)
        finally:
            self._ledger.save()
        return RunReport(
            not errors_in(diagnostics), outcomes, outputs, uploads, verdicts.results, diagnostics
        )

    def _outputs(self) -> Iterable[Output]:
        def is_skipped(node: str) -> bool:
            obstacle = self.extent.obstacle(node)
            return obstacle is not None and obstacle.skipped

        for group in deliveries.destination_groups(self.workflow):
            if group[0][0].node in self.extent.nodes:
                # A workbook does without a skipped tab, unless that would drop rows appended earlier.
                ready = [
                    (placed, step)
                    for placed, step in group
                    if step.layout.append or not is_skipped(placed.node)
                ]
                if ready:
                    yield Output(ready, self.folders.outputs, self.workflow)

    def _due_among(self, candidates: Iterable[Delivery]) -> dict[Delivery, str]:
        return {delivery: reason for delivery in candidates if (reason := self._courier.why_due(delivery))}

    def _due_destinations(self) -> dict[str, str]:
        return {
            node: why for each, why in self._due.items() if isinstance(each, Output) for node in each.nodes
        }

    def _deliver(self, delivery: Delivery, held: Mapping[Port, str]) -> list[OutputFile]:
        for port in delivery.ports:
            if obstacle := self.extent.tasks.obstacles.get(port):
                self._leave_unwritten(delivery, "blocked", f"its workbook needs {obstacle.node}")
                return []
            if port in held:
                self._leave_unwritten(delivery, "held", f"held back by {held[port]}")
                return []
        if delivery in self._due:
            self._courier.deliver(delivery, self.execution)
        return [
            OutputFile(path, tuple(delivery.nodes), digest, delivery in self._due)
            for path, digest in self._courier.files(delivery).items()
        ]

    def _leave_unwritten(
        self, delivery: Delivery, status: Literal["failed", "blocked", "held"], reason: str
    ) -> None:
        if isinstance(delivery, Output):
            self._unwritten |= {node: NodeRun(node, status, reason=reason) for node in delivery.nodes}

    def _outcome(self, compiled: Compiled, written: bool) -> NodeRun:
        node = compiled.node.id
        if obstacle := self.extent.obstacle(node):
            if obstacle.skipped:
                return NodeRun(node, "skipped", reason=_because(node, obstacle))
            return NodeRun(
                node, "failed" if obstacle.node == node else "blocked", reason=_because(node, obstacle)
            )
        if node in self._unwritten:
            return self._unwritten[node]
        rows_in = tuple(self.execution.row_count(port) or 0 for port in self.extent.input_ports(compiled))
        rows = {
            branch: self.execution.row_count(port) or 0 for branch, port in self.extent.ports[node].items()
        }
        entries = (self.execution.entries[port] for port in self.extent.ports[node].values())
        return NodeRun(
            node,
            "ran" if written or self._is_new(compiled) else "cached",
            rows_in,
            rows.pop(MAIN, None),
            rows,
            scores=next(filter(None, (entry.scores for entry in entries)), None),
            printed=tuple(self.execution.notes.get(node, ())),
        )

    def _obstacle_diagnostics(self) -> list[Diagnostic]:
        return [
            found._replace(severity="warning", message=f"skipped: {found.message}")
            if obstacle.skipped
            else found
            for obstacle in dict.fromkeys(self.extent.tasks.obstacles.values())
            for found in obstacle.diagnostics
        ]

    def _note(self, outcomes: Iterable[NodeRun]) -> None:
        known = self._ledger.nodes
        self._ledger.nodes = {node: known[node] for node in self.workflow.nodes if node in known}
        for outcome in outcomes:
            if outcome.row_count is not None:
                basis = self._basis(self.extent.nodes[outcome.node])
                self._ledger.nodes[outcome.node] = {"row_count": outcome.row_count, **basis}

    def _basis(self, compiled: Compiled) -> dict[str, str]:
        """What a node's rows come from, in the parts that a plan tells apart."""
        tasks = self.extent.tasks
        files = [
            (file.name, file.sha256) for placed in compiled.steps for file in tasks.files.get(placed.key, ())
        ]
        meanings = dict.fromkeys(tasks.by_port[port].meaning for port in self.extent.step_ports(compiled))
        return {
            "logic": fingerprint(*meanings),
            "data": fingerprint(*files),
            "inputs": fingerprint(*(tasks.by_port[port].key for port in self.extent.input_ports(compiled))),
            "engine": self.session.options.engine,
        }

    def _is_new(self, compiled: Compiled) -> bool:
        return not self.execution.unknown.isdisjoint(self.extent.step_ports(compiled))

    def _why_new(self, compiled: Compiled, plans: Mapping[str, NodePlan]) -> str:
        for port in self.extent.step_ports(compiled):
            if unseen := self.extent.tasks.by_port[port].unseen:
                return unseen
        before = self._ledger.nodes.get(compiled.node.id)
        if self._full or before is None:
            return "--full" if self._full else "never run"
        changed = next((node for node in compiled.node.inputs if plans[node].action == "run"), "its input")
        reasons = {
            "logic": "its definition or a parameter changed",
            "data": "its file changed",
            "inputs": f"{changed} changed",
            "engine": "last run on another engine",
        }
        for part, now in self._basis(compiled).items():
            if before.get(part) != now:
                return reasons[part]
        keys = (self.extent.tasks.by_port[port].key for port in self.extent.step_ports(compiled))
        expired = any(map(self.session.cache.has_expired, keys))
        return "it depends on the date, which changed" if expired else "not in the cache"


def _because(node: str, obstacle: Obstacle) -> str:
    return obstacle.diagnostics[0].message if obstacle.node == node else f"it needs {obstacle.node}"


def _clashes(files: Sequence[OutputFile], owners: dict[str, str]) -> Iterator[Diagnostic]:
    """Names that come from the data can only be compared once they are known. Adds these to `owners`."""
    for file in files:
        node = file.nodes[0]
        owner = owners.setdefault(str(file.path).casefold(), node)
        if owner != node:
            message = f"`{file.path.name}` is also written by `{owner}`"
            yield Diagnostic("error", "output-clash", message, "give one of them another `file`", node)
