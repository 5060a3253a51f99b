"""What every kind offers: it expands into steps, is recovered from them, and fills in its draft."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, ClassVar

from savflow.core.columns import UNKNOWN, Column, Schema
from savflow.core.positions import KeyPath
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.steps.support.sorting import Sort, SortKey


class Kind:
    reference_keys: ClassVar[tuple[str, ...]] = ("input",)
    draft_inputs: ClassVar[int] = 1  # how many `--input`s its draft takes
    draft_takes_more: ClassVar[bool] = False  # and any number beyond those
    step_types: ClassVar[tuple[str, ...]] = ()  # the Savant steps that import as this kind
    on_demand: ClassVar[bool] = False  # stays out of the workflow file unless it feeds a destination
    # It also gets the `shared` of each earlier node of its kind, whatever nodes lie between.
    inherits_shared: ClassVar[bool] = False

    def references(self, spec: Json) -> list[str]:
        return list(self.references_by_path(spec).values())

    def references_by_path(self, spec: Json) -> dict[KeyPath, str]:
        """The nodes that it reads, each under its key path, so that it can be placed and renamed."""
        found: dict[KeyPath, str] = {}
        for key in self.reference_keys:
            value = spec.get(key, [])
            found |= (
                {(key,): value}
                if isinstance(value, str)
                else {(key, n): each for n, each in enumerate(value)}
            )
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
    return next(fitting, schema.columns[0] if schema.columns else Column("Column", UNKNOWN))


def unused_name(name: str, schema: Schema) -> str:
    """For a new column: `name`, or else `name 2`, `name 3` and so on."""
    candidates = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if not schema.find(candidate))
