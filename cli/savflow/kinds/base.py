"""What every kind offers: it expands into steps, is recovered from them, and fills in its draft."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, ClassVar, NamedTuple

from savflow.core.columns import BROKEN, VALUE_TYPES, Column, Schema
from savflow.core.diagnostics import Report
from savflow.core.registry import Json
from savflow.graph.model import Compiled, Files, Node, Placed, Settings, Stream
from savflow.steps.base import MAIN, Step
from savflow.steps.sorting import Sort, SortKey

MOST_COLUMNS = 16_384  # as many as a spreadsheet holds


class Expansion:
    """One node becoming steps. Each step is checked as it is added, so the next can use its columns.

    A kind reads the world only through this object, which is what lets the compiler reuse its result.
    """

    def __init__(
        self,
        node: Node,
        inputs: Mapping[str, tuple[Stream, Any]],
        settings: Settings,
        files: Files,
        report: Report,
    ) -> None:
        self.node = node
        self.report = report
        self.binding = settings.bindings.get(node.id)
        self.path = settings.paths.get(node.id)  # the environment's or the command line's data file
        self.steps: list[Placed] = []
        self.outputs: dict[str, Stream] = {}
        self.shared: Any = None
        self.cost = 1  # of expanding it again, counted in plain nodes
        self.files_read: dict[str, bytes | None] = {}
        self._inputs = inputs
        self._files = files

    def input(self, reference: str) -> Stream:
        return self._inputs[reference][0]

    def shared_by(self, reference: str) -> Any:
        """What the node referred to left in `shared`."""
        return self._inputs[reference][1]

    def shared_upstream(self) -> list[Any]:
        """What its inputs left in `shared`, after all that it inherits: see `Kind.inherits_shared`."""
        return [shared for _, shared in self._inputs.values() if shared is not None]

    def own_file(self) -> bytes:
        return self._files[self.node.file]

    def file(self, path: str) -> bytes | None:
        """Another of the project's files under `seeknal/`."""
        self.files_read[path] = self._files.get(path)
        return self.files_read[path]

    def add(
        self,
        step: Step,
        *inputs: Stream,
        part: str = "",
        title: str | None = None,
        description: str = "",
        quiet: bool = False,
    ) -> Stream:
        """Adds a step, whose branches become the node's until another is added or `outputs` is set.

        The step with no `part` stands for the node: it takes the node's title, description and
        `savant` settings. Each other step needs a `part` of its own.
        """
        node, spec = self.node, self.node.spec
        checked, schemas = step.check([stream.schema for stream in inputs], self.report)
        if any(len(schema.columns) > MOST_COLUMNS for schema in schemas.values()):
            help = "drop the columns that nothing needs; a blend keeps those of both sides"
            self.report.error("limit", f"the result has more than {MOST_COLUMNS:,} columns", help=help)
            schemas = dict.fromkeys(schemas, BROKEN)
        key = f"{node.id}/{part}" if part else node.id
        title = title or (f"{node.title}: {part}" if part else node.title)
        description = description if part else spec.get("description", "")
        passthrough = {} if part else spec.get("savant", {})
        self.steps.append(
            Placed(
                key,
                node.id,
                title,
                description,
                spec.get("group"),
                checked,
                inputs,
                schemas,
                passthrough,
                quiet,
            )
        )
        self.outputs = {branch: Stream(key, branch, schema) for branch, schema in schemas.items()}
        return self.outputs[MAIN]


class DraftInput(NamedTuple):
    reference: str
    schema: Schema
    compiled: Compiled | None  # None for the stand-in that a draft with no `--input` shows

    @property
    def known_columns(self) -> tuple[Column, ...] | None:
        """Its columns, if a draft can declare them all."""
        known = not self.schema.open and all(column.type in VALUE_TYPES for column in self.schema)
        return self.schema.columns if known else None


class Kind:
    reference_keys: ClassVar[tuple[str, ...]] = ("input",)
    draft_inputs: ClassVar[int] = 1  # how many `--input`s its draft takes
    draft_takes_more: ClassVar[bool] = False  # and any number beyond those
    step_types: ClassVar[tuple[str, ...]] = ()  # the Savant steps that import as this kind
    on_demand: ClassVar[bool] = False  # stays out of the workflow file unless it feeds a destination
    # It also gets the `shared` of each earlier node of its kind, whatever nodes lie between.
    inherits_shared: ClassVar[bool] = False

    def references(self, spec: Json) -> list[str]:
        """The nodes that it reads: the very strings in `spec`, so that they can be placed and renamed."""
        found: list[str] = []
        for key in self.reference_keys:
            value = spec.get(key, [])
            found += [value] if isinstance(value, str) else value
        return found

    def reads_rows(self, spec: Json) -> bool:
        """One that does not only names what it depends on, and so may name an output."""
        return True

    def expand(self, spec: Json, expansion: Expansion) -> None:
        raise NotImplementedError

    def recover(self, step: Any, inputs: Sequence[str], schemas: Sequence[Schema]) -> Json:
        """The kind's own keys for a step read from a Savant file. Defaults are left out afterwards."""
        raise NotImplementedError

    def binding(self, step: Any) -> Any:
        """The ids in a recovered step that belong to one workspace, and so go under `bindings`."""
        return None

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        """Values for the `$placeholders` of its template, chosen so that the draft passes as it is."""
        raise NotImplementedError


def read_sort(entries: Sequence[str | Mapping[str, str]]) -> Sort:
    keys: list[SortKey] = []
    for entry in entries:
        pairs = [(entry, "asc")] if isinstance(entry, str) else entry.items()
        keys += [SortKey(column, direction == "desc") for column, direction in pairs]
    return tuple(keys)


def write_sort(sort: Sort) -> list[str | dict[str, str]]:
    return [{key.column: "desc"} if key.descending else key.column for key in sort]


def read_columns(declared: Mapping[str, Any] | None) -> tuple[Column, ...] | None:
    """A `columns` key that declares what the data will deliver; None while it is absent."""
    return None if declared is None else tuple(Column(name, type_) for name, type_ in declared.items())


def first_column(schema: Schema, *types: str) -> Column:
    """A column for a draft to show: the first of one of these types, else the first of all."""
    fitting = (column for data_type in types for column in schema if column.type == data_type)
    return next(fitting, schema.columns[0] if schema.columns else Column("Column", "unknown"))


def unused_name(name: str, schema: Schema) -> str:
    """For a new column: `name`, or else `name 2`, `name 3` and so on."""
    candidates = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if not schema.find(candidate))
