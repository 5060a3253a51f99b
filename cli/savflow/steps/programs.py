"""Steps that are Python, and so run in a process of their own and never in Savant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from savflow.core import markdown
from savflow.core.columns import OPEN, Schema
from savflow.core.diagnostics import Report, suggestion
from savflow.core.parameters import Parameter
from savflow.core.registry import Json
from savflow.steps.base import MAIN, Checked, Origins, Step
from savflow.steps.support.declared import Declared, with_declared

# A custom node's branch that holds its artifacts, not rows. No output can have this name.
ARTIFACTS = "/artifacts"


class Program(NamedTuple):
    """What a process needs, and all else that decides whether a cached result will do."""

    file: str
    code: str  # as much of the file as bears on the result
    dependencies: tuple[str, ...]
    timeout: float
    requires_python: str | None = None
    files: tuple[str, ...] = ()  # that the user says it reads
    secrets: tuple[str, ...] = ()  # the environment variables whose values must never be shown
    cache: bool | None = None  # None: only if all that it was seen to read can be checked


@dataclass
class ProgramStep(Step):
    inlets = None
    local = True

    program: Program

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        """Code cannot be traced, so a new column is taken to come from every column that is mentioned."""
        mentions = self.mentions()
        read = [(index, name) for index, each in enumerate(inputs) for name in each.names if name in mentions]
        new = (name for name in self.declared(branch) if not any(each.find(name) for each in inputs))
        return dict.fromkeys(new, read)

    def mentions(self) -> str:
        return self.program.code

    def declared(self, branch: str) -> list[str]:
        raise NotImplementedError


@dataclass
class PythonFunction(ProgramStep):
    type = "python"

    function: str
    references: tuple[str, ...]  # one for each input
    params: Mapping[str, Parameter]
    columns: Declared

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        return self.passing(_delivered(self.columns, report, "the function"))

    def declared(self, branch: str) -> list[str]:
        return [column.name for column in self.columns or ()]

    def readout(self) -> str:
        return f"Runs the Python function {markdown.code(self.function)}."


@dataclass
class CustomNode(ProgramStep):
    """Its inputs are the tables, then the artifacts of each custom node before it."""

    type = "custom"

    name: str
    tables: int
    settings: Json
    outputs: Mapping[str, Declared]  # by Flowfile's names; the first is the main branch
    capabilities: Mapping[str, tuple[int, ...]]  # each with its lines

    @property
    def branches(self) -> dict[str, str]:
        """Each branch with its output's name."""
        return {name if position else MAIN: name for position, name in enumerate(self.outputs)}

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        several = len(self.outputs) > 1
        schemas = {
            branch: _delivered(self.outputs[name], report, f"the output `{name}`" if several else "the node")
            for branch, name in self.branches.items()
        }
        return Checked(self, schemas | {ARTIFACTS: Schema()})

    def mentions(self) -> str:
        return f"{self.program.code} {self.settings}"

    def declared(self, branch: str) -> list[str]:
        return [column.name for column in self.outputs.get(self.branches.get(branch, "")) or ()]

    def readout(self) -> str:
        return f"Runs the Flowfile node {markdown.code(self.name)}."


def _delivered(columns: Declared, report: Report, of: str) -> Schema:
    if columns is not None:
        return with_declared(Schema(), columns, report, "")
    message = f"the columns of {of} are not declared, so the names that later steps use cannot be checked"
    report.warning(
        "open-schema",
        message,
        help=suggestion("declare `columns`; {command} offers the list that it sees", "dry-run"),
    )
    return OPEN
