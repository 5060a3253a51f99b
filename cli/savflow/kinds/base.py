"""The base class of every kind, and helpers for the keys that several kinds have."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import ClassVar, Generic, TypeVar

from savflow.core.columns import UNKNOWN, Column, DataType, Schema
from savflow.core.positions import KeyPath
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.graph.model import Binding
from savflow.steps.base import Step
from savflow.steps.support.sorting import Sort, SortKey

SpecT = TypeVar("SpecT", bound=Mapping[str, object])
StepT = TypeVar("StepT")

TemplateValues = dict[str, object]  # by the name of a `$placeholder` in the kind's template
SortEntry = str | Mapping[str, str]  # `Net`, or `{Net: desc}`


class Kind(Generic[SpecT, StepT]):
    """A kind of node, as in `Kind[FilterSpec, Filter]`.

    The first type is that of its settings. The second is the step that imports as this kind, or None.
    """

    reference_keys: ClassVar[tuple[str, ...]] = ("input",)  # the keys that name other nodes
    draft_inputs: ClassVar[int] = 1  # how many `--input`s its draft needs
    draft_takes_more: ClassVar[bool] = False  # whether its draft accepts more than that
    step_types: ClassVar[tuple[str, ...]] = ()  # the Savant steps that import as this kind
    on_demand: ClassVar[bool] = False  # left out of the workflow file unless it feeds a destination
    # Whether it also sees the exports of all earlier nodes of its kind, and not only those of its inputs.
    inherits_exports: ClassVar[bool] = False

    def references(self, spec: SpecT) -> list[Reference]:
        return list(self.references_by_path(spec).values())

    def references_by_path(self, spec: SpecT) -> dict[KeyPath, Reference]:
        """The nodes that it reads, by key path, so that each can be pointed at and renamed."""
        found: dict[KeyPath, Reference] = {}
        for key in self.reference_keys:
            value = spec.get(key)
            if isinstance(value, str):
                found[key,] = Reference(value)
            elif isinstance(value, list):
                found |= {(key, number): each for number, each in enumerate(value)}
        return found

    def reads_rows(self, spec: SpecT) -> bool:
        """False for a node that only lists what it depends on. Such a node may list a destination."""
        return True

    def expand(self, spec: SpecT, expansion: Expansion) -> None:
        """Checks the settings, and adds the node's steps to `expansion`."""
        raise NotImplementedError

    def recover(
        self, step: StepT, inputs: Sequence[Reference], schemas: Sequence[Schema]
    ) -> Mapping[str, object]:
        """The settings for a step that was read from a Savant file. The importer removes the defaults."""
        raise NotImplementedError

    def binding(self, step: StepT) -> Binding | None:
        """The ids in an imported step that belong to one workspace, and so go under `bindings`."""
        return None

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        """Values for its template, chosen so that the draft passes its checks unedited."""
        raise NotImplementedError


# A kind that is looked up by name. Its JSON Schema has checked the settings, since mypy cannot.
UntypedKind = Kind[Json, Step]


def read_sort(entries: Sequence[SortEntry]) -> Sort:
    keys: list[SortKey] = []
    for entry in entries:
        pairs = [(entry, "asc")] if isinstance(entry, str) else entry.items()
        keys += [SortKey(column, direction == "desc") for column, direction in pairs]
    return tuple(keys)


def write_sort(sort: Sort) -> list[SortEntry]:
    return [{key.column: "desc"} if key.descending else key.column for key in sort]


def read_columns(declared: Mapping[str, DataType] | None) -> tuple[Column, ...] | None:
    """A `columns` key that declares what the data will deliver; None while it is absent."""
    return None if declared is None else tuple(Column(name, type_) for name, type_ in declared.items())


def first_column(schema: Schema, *types: DataType) -> Column:
    """A column for a draft to show: the first of one of these types, else the first of all."""
    fitting = (column for data_type in types for column in schema if column.type == data_type)
    return next(fitting, schema.columns[0] if schema.columns else Column("Column", UNKNOWN))


def unused_name(name: str, schema: Schema) -> str:
    """For a new column: `name`, or else `name 2`, `name 3` and so on."""
    candidates = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if not schema.find(candidate))
