"""The steps that some results need, each with a key that changes exactly when its rows may."""

from __future__ import annotations

import os
import pickle
from collections.abc import Iterable, Sequence
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from savflow.core.diagnostics import Diagnostic, SavflowError, failure
from savflow.engine.cache import Cache, stamp
from savflow.engine.handlers import Skipped, handler_for
from savflow.graph.model import Compiled, Placed, Stream, Workflow
from savflow.state.paths import shown_name
from savflow.steps.base import RecordedStep, Step


class Port(NamedTuple):
    """One branch of one step."""

    step: str
    branch: str


class Task(NamedTuple):
    placed: Placed
    inputs: tuple[Port, ...]
    meaning: str  # of the step alone
    key: str  # of the step, its files and all that comes before it
    unseen: str | None = None  # why its key is new every time


class InputFile(NamedTuple):
    path: Path
    name: str
    sha256: str
    stamp: str


class Obstacle(NamedTuple):
    """Why a step, and so all after it, has no rows."""

    node: str
    skipped: bool  # otherwise it failed
    diagnostics: tuple[Diagnostic, ...]


class Tasks:
    def __init__(self, workflow: Workflow, ports: Iterable[Port], root: Path, cache: Cache) -> None:
        self.workflow = workflow
        self.root = root
        self.by_port: dict[Port, Task] = {}  # each after its inputs
        self.files: dict[str, tuple[InputFile, ...]] = {}  # by step
        self.obstacles: dict[Port, Obstacle] = {}
        self._cache = cache
        self._steps = {placed.key: placed for placed in workflow.steps()}

        branches: dict[str, set[str]] = {}
        for port in ports:
            branches.setdefault(port.step, set()).add(port.branch)
        for placed in reversed(self._steps.values()):
            if placed.key in branches:
                for stream in placed.inputs:
                    branches.setdefault(stream.step, set()).add(stream.branch)
        for placed in self._steps.values():
            if placed.key in branches:
                self._add(placed, sorted(branches[placed.key]))

    def fail(self, port: Port, error: SavflowError) -> None:
        """Stops a step and all after it."""
        obstacle = self._obstacle(self.by_port[port].placed, error)
        for other, task in self.by_port.items():
            if other.step == port.step:
                self.obstacles.setdefault(other, obstacle)
            elif inherited := self.first_obstacle(task.inputs):
                self.obstacles[other] = inherited

    def require_files_unchanged(self, placed: Placed) -> None:
        """A result must never be stored under the hash of other contents than it was read from."""
        for file in self.files.get(placed.key, ()):
            if stamp(file.path) != file.stamp:
                raise failure("file-changed", f"`{file.name}` changed while it was being read", "run again")

    def _add(self, placed: Placed, branches: Iterable[str]) -> None:
        inputs = tuple(port_of(stream) for stream in placed.inputs)
        obstacle = self.first_obstacle(inputs)
        handler = handler_for(placed.step)
        meaning = handler.meaning(placed.step, self.workflow) if handler else placed.step
        # A step with open inputs is checked again on the data, and may only then resolve its parameters.
        is_open = any(stream.schema.open for stream in placed.inputs)
        own = fingerprint(meaning, placed.quiet, is_open and self.workflow.settings.parameters)
        try:
            paths = files_read_by(placed.step, self.root)
            self.files[placed.key] = tuple(self._input_file(path) for path in paths)
        except SavflowError as error:
            obstacle = obstacle or self._obstacle(placed, error)
        contents = [(file.name, file.sha256) for file in self.files.get(placed.key, ())]
        upstream = [self.by_port[port].key for port in inputs]
        if unseen := handler.unseen(placed.step) if handler else None:
            upstream.append(os.urandom(16).hex())
        # A handler computes all its branches at once, so none is left for a later run.
        for branch in placed.outputs if handler else branches:
            port = Port(placed.key, branch)
            key = fingerprint(own, contents, upstream, branch)
            self.by_port[port] = Task(placed, inputs, own, key, unseen)
            if obstacle:
                self.obstacles[port] = obstacle

    def first_obstacle(self, ports: Iterable[Port]) -> Obstacle | None:
        """A failure counts for more than a skip."""
        found = [self.obstacles[port] for port in ports if port in self.obstacles]
        return min(found, key=lambda obstacle: obstacle.skipped, default=None)

    def _obstacle(self, placed: Placed, error: SavflowError) -> Obstacle:
        compiled = self.workflow.nodes[placed.node]
        diagnostics = tuple(on_node(compiled, diagnostic) for diagnostic in error.diagnostics)
        return Obstacle(placed.node, isinstance(error, Skipped), diagnostics)

    def _input_file(self, path: Path) -> InputFile:
        path = Path(os.path.abspath(path))
        name = shown_name(path, self.root)
        try:
            before = stamp(path)
            return InputFile(path, name, self._cache.digest(path), before)
        except OSError as error:
            help = "check the path, which starts at the project's folder, and the file's permissions"
            raise failure("file-system", f"cannot read `{name}`: {error.strerror}", help) from None


def files_read_by(step: Step, root: Path) -> Sequence[Path]:
    """Raises `SavflowError` if they cannot be found, and `Skipped` if the step names none but needs one."""
    if handler := handler_for(step):
        return handler.files(step, root)
    return [recorded_file(step.recorded, root)] if isinstance(step, RecordedStep) else []


def recorded_file(path: str | None, root: Path) -> Path:
    if path is None:
        message = "only Savant can compute this step, and it has no recorded results"
        help = "download its results from Savant, and name the file under `recorded`"
        raise Skipped(Diagnostic("error", "not-recorded", message, help))
    return root / path.replace("\\", "/")


def port_of(stream: Stream) -> Port:
    return Port(stream.step, stream.branch)


def on_node(compiled: Compiled, diagnostic: Diagnostic) -> Diagnostic:
    node = compiled.node
    return diagnostic._replace(node=diagnostic.node or node.id, file=diagnostic.file or node.file)


def fingerprint(*values: object) -> str:
    buffer = BytesIO()
    pickler = pickle.Pickler(buffer, protocol=5)
    # With its memo, pickle would tell equal values apart by which of them happen to be one object.
    pickler.fast = True
    pickler.dump(values)
    return sha256(buffer.getvalue()).hexdigest()[:32]
