"""The files that a run leaves: outputs, intermediate results, and datasets to upload to Savant."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from savflow.core.version import code_fingerprint
from savflow.engine import writing
from savflow.engine.backend import duckdb_errors
from savflow.engine.execution import Execution
from savflow.engine.ledger import Ledger
from savflow.engine.results import Result
from savflow.engine.session import Session, destination_of, fitted_destination, rows_port
from savflow.engine.tasks import Port, Tasks, fingerprint, port_of, shown_name
from savflow.graph.model import Compiled, Placed, Workflow
from savflow.steps.base import MAIN
from savflow.steps.destination import Destination
from savflow.steps.source import Source


class Folders(NamedTuple):
    state: Path  # the environment's
    outputs: Path
    intermediate: Path

    @property
    def upload(self) -> Path:
        return self.state / "upload"


class Delivery:
    """Files that are written together or not at all."""

    nodes: Sequence[str]
    ports: Sequence[Port]
    place: Path  # tells it from every other delivery
    settings: Sequence[object] = (None,)  # for each port: what decides the files, beside its rows
    appends = False

    def write(self, results: Sequence[Result], session: Session) -> list[Path]:
        raise NotImplementedError


class Output(Delivery):
    """One destination, or all those that are tabs of one workbook."""

    def __init__(
        self, members: Sequence[tuple[Placed, Destination]], folder: Path, workflow: Workflow
    ) -> None:
        self.members = members
        self.folder = folder
        self.workflow = workflow
        self.nodes = [placed.node for placed, _ in members]
        self.ports = [port_of(placed.inputs[0]) for placed, _ in members]
        self.place = folder / members[0][1].local_path
        self.settings = [(step.file, step.layout, step.sort, step.decimals) for _, step in members]
        self.appends = any(step.layout.append for _, step in members)
        self.already_appended: set[int] = set()

    def write(self, results: Sequence[Result], session: Session) -> list[Path]:
        items = []
        for index, ((placed, _), result) in enumerate(zip(self.members, results, strict=True)):
            step, table = fitted_destination(placed, result, self.workflow), result.table()
            if step.layout.append and index in self.already_appended:
                table = table._replace(
                    name=f"(SELECT *, 0 AS no_order FROM {table.name} LIMIT 0)", order=("no_order",)
                )
            items.append((step, table))
        return writing.write_outputs(items, session.database, self.folder)


class Intermediate(Delivery):
    def __init__(self, node: str, reference: str, port: Port, folder: Path) -> None:
        self.nodes, self.ports, self.place = [node], [port], folder / f"{reference}.parquet"

    def write(self, results: Sequence[Result], session: Session) -> list[Path]:
        results[0].export(session.connection, self.place)
        return [self.place]


class CleanCopy(Delivery):
    """Stands in for a source's file where Savant would not read the same table from that."""

    def __init__(self, compiled: Compiled, placed: Placed, step: Source, folder: Path) -> None:
        self.nodes, self.ports = [placed.node], [Port(placed.key, MAIN)]
        self.name = compiled.node.name
        self.place = folder / self.name
        self.step = step

    def write(self, results: Sequence[Result], session: Session) -> list[Path]:
        table = results[0].table()
        return [writing.upload_copy(self.step, self.name, table, session.database, self.place.parent)]


def destination_groups(workflow: Workflow) -> list[list[tuple[Placed, Destination]]]:
    """Every destination, those that share a workbook together."""
    groups: dict[str, list[tuple[Placed, Destination]]] = {}
    for compiled in workflow.nodes.values():
        placed = destination_of(compiled)
        if placed and isinstance(placed.step, Destination):
            groups.setdefault(writing.output_name(placed.step), []).append((placed, placed.step))
    return list(groups.values())


def intermediates(
    nodes: Iterable[Compiled], named: Iterable[str], workflow: Workflow, folder: Path
) -> list[Delivery]:
    """Each destination's input, and each node that was asked for by name."""
    references = [
        reference for compiled in nodes if destination_of(compiled) for reference in compiled.node.references
    ]
    references += [node for node in named if not destination_of(workflow.nodes[node])]
    found: list[Delivery] = []
    for reference in dict.fromkeys(references):
        compiled, branch = workflow.find_branch(reference)
        if branch in compiled.outputs:
            found.append(Intermediate(compiled.node.id, reference, rows_port(compiled, branch), folder))
    return found


def clean_copies(nodes: Iterable[Compiled], execution: Execution, folder: Path) -> Iterator[Delivery]:
    for compiled in nodes:
        for placed in compiled.steps:
            if isinstance(placed.step, Source) and (entry := execution.entries.get(Port(placed.key, MAIN))):
                codes = [notice.code for notice in entry.notices or ()]
                if writing.needs_upload_copy(placed.step, codes):
                    yield CleanCopy(compiled, placed, placed.step, folder)


class Courier:
    """Knows which deliveries are still as they were written, and writes the others."""

    def __init__(self, session: Session, tasks: Tasks, ledger: Ledger, folders: Folders, full: bool) -> None:
        self._session = session
        self._tasks = tasks
        self._ledger = ledger
        self._folders = folders
        self._full = full
        self._maker = fingerprint(code_fingerprint(), session.options.engine)

    def why_due(self, delivery: Delivery) -> str | None:
        """None if its files are up to date."""
        record = self._ledger.written.get(self._name(delivery.place))
        if record is None:
            return "not written yet"
        files = {self._session.root / name: digest for name, digest in record["files"].items()}
        if not all(path.is_file() for path in files):
            return "its file was deleted"
        if len(self._unchanged_parts(delivery)) < len(delivery.ports) or len(record["parts"]) != len(
            delivery.ports
        ):
            return "its rows or its settings changed"
        if delivery.appends:  # the same rows are never added twice
            return None
        if any(self._session.cache.digest(path) != digest for path, digest in files.items()):
            return "its file was edited"
        if self._full:
            return "--full"
        return None if record["maker"] == self._maker else "written by another engine or version"

    def files(self, delivery: Delivery) -> dict[str, str]:
        """The SHA-256 of each file as it was written, by its name from the project's root."""
        return dict(self._ledger.written[self._name(delivery.place)]["files"])

    def deliver(self, delivery: Delivery, execution: Execution) -> None:
        name, cache = self._name(delivery.place), self._session.cache
        earlier = self._ledger.written.get(name, {}).get("files", {})
        if isinstance(delivery, Output) and all((self._session.root / file).is_file() for file in earlier):
            delivery.already_appended = self._unchanged_parts(delivery)
        with duckdb_errors():
            paths = delivery.write([execution.results[port] for port in delivery.ports], self._session)
        files = {self._name(path): cache.digest(path) for path in paths}
        clocks = [dict(execution.entries[port].clock) for port in delivery.ports]
        parts = dict(zip(self._keys(delivery), clocks, strict=True))
        self._ledger.written[name] = {
            "parts": parts,
            "maker": self._maker,
            "files": earlier | files if delivery.appends else files,
        }
        if not delivery.appends:
            self._remove_leftovers({file: earlier[file] for file in earlier.keys() - files.keys()})

    def _remove_leftovers(self, files: dict[str, str]) -> None:
        """Files for values that the data no longer has. Outside `target/` they may be someone's archive."""
        for name, digest in files.items():
            path = self._session.root / name
            ours = path.is_relative_to(self._folders.state) and path.is_file()
            claimed = any(name in record["files"] for record in self._ledger.written.values())
            if ours and not claimed and self._session.cache.digest(path) == digest:
                path.unlink()

    def _unchanged_parts(self, delivery: Delivery) -> set[int]:
        parts = self._ledger.written.get(self._name(delivery.place), {}).get("parts", {})
        keys = enumerate(self._keys(delivery))
        return {index for index, key in keys if key in parts and self._session.cache.is_current(parts[key])}

    def _keys(self, delivery: Delivery) -> list[str]:
        return [
            fingerprint(self._tasks.by_port[port].key, own)
            for port, own in zip(delivery.ports, delivery.settings, strict=True)
        ]

    def _name(self, path: Path) -> str:
        return shown_name(path, self._session.root)
