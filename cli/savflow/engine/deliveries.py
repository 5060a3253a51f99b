"""The files that a run leaves: outputs, intermediate results, and datasets to upload to Savant."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from savflow.engine import writing
from savflow.engine.execution import Execution
from savflow.engine.results import Result
from savflow.engine.session import Session, destination_of, fitted_destination, rows_port
from savflow.engine.tasks import Port, Tasks, port_of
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
    appends = only_appends = False

    def write(self, results: Sequence[Result], delivered: Collection[int], session: Session) -> list[Path]:
        """`delivered` has the positions of the results whose rows the files already hold."""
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
        self.only_appends = all(step.layout.append for _, step in members)

    def write(self, results: Sequence[Result], delivered: Collection[int], session: Session) -> list[Path]:
        items = []
        for index, ((placed, _), result) in enumerate(zip(self.members, results, strict=True)):
            step, table = fitted_destination(placed, result, self.workflow), result.table()
            if step.layout.append and index in delivered:
                table = table._replace(
                    name=f"(SELECT *, 0 AS no_order FROM {table.name} LIMIT 0)", order=("no_order",)
                )
            items.append((step, table))
        return writing.write_outputs(items, session.database, self.folder)


class Intermediate(Delivery):
    def __init__(self, node: str, reference: str, port: Port, folder: Path) -> None:
        self.nodes, self.ports, self.place = [node], [port], folder / f"{reference}.parquet"

    def write(self, results: Sequence[Result], delivered: Collection[int], session: Session) -> list[Path]:
        results[0].export(session.connection, self.place)
        return [self.place]


class CleanCopy(Delivery):
    """Stands in for a source's file where Savant would not read the same table from that."""

    def __init__(self, compiled: Compiled, placed: Placed, step: Source, folder: Path) -> None:
        self.nodes, self.ports = [placed.node], [Port(placed.key, MAIN)]
        self.name = compiled.node.name
        self.place = folder / self.name
        self.step = step

    def write(self, results: Sequence[Result], delivered: Collection[int], session: Session) -> list[Path]:
        table = results[0].table()
        return [writing.upload_copy(self.step, self.name, table, session.database, self.place.parent)]


class LocalDataset(Delivery):
    """Rows that Savant cannot compute, and so must be given as a file."""

    def __init__(self, node: str, name: str, port: Port, folder: Path) -> None:
        self.nodes, self.ports, self.place = [node], [port], folder / name

    def write(self, results: Sequence[Result], delivered: Collection[int], session: Session) -> list[Path]:
        return [
            writing.upload_dataset(self.place.name, results[0].table(), session.database, self.place.parent)
        ]


def destination_groups(workflow: Workflow) -> list[list[tuple[Placed, Destination]]]:
    """Every destination, those that share a workbook together."""
    groups: dict[str, list[tuple[Placed, Destination]]] = {}
    for compiled in workflow.nodes.values():
        placed = destination_of(compiled)
        if placed and isinstance(placed.step, Destination):
            groups.setdefault(writing.output_name(placed.step), []).append((placed, placed.step))
    return list(groups.values())


def intermediates(
    nodes: Mapping[str, Compiled], named: Iterable[str], workflow: Workflow, folder: Path
) -> list[Delivery]:
    """Each destination's input, and each node that was asked for by name."""
    references = [
        reference
        for compiled in nodes.values()
        if destination_of(compiled)
        for reference in compiled.node.references
    ]
    references += [node for node in named if not destination_of(workflow.nodes[node])]
    found: list[Delivery] = []
    for reference in dict.fromkeys(references):
        compiled, branch = workflow.find_branch(reference)
        if branch in compiled.outputs:
            found.append(Intermediate(compiled.node.id, reference, rows_port(compiled, branch), folder))
    return found


def clean_copies(nodes: Mapping[str, Compiled], execution: Execution, folder: Path) -> Iterator[Delivery]:
    for compiled in nodes.values():
        for placed in compiled.steps:
            if isinstance(placed.step, Source) and (entry := execution.entries.get(Port(placed.key, MAIN))):
                codes = [notice.code for notice in entry.notices or ()]
                if writing.needs_upload_copy(placed.step, codes):
                    yield CleanCopy(compiled, placed, placed.step, folder)


def local_datasets(tasks: Tasks, folder: Path) -> list[Delivery]:
    if not any(task.placed.step.local for task in tasks.by_port.values()):
        return []
    from savflow.savant.scope import scope_of

    return [
        LocalDataset(upload.node, upload.name, port_of(upload.stream), folder)
        for upload in scope_of(tasks.workflow).uploads
        if port_of(upload.stream) in tasks.by_port
    ]
