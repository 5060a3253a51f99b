"""Recursion: aggregates along each row's chain of parents."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from savflow.core.columns import Schema, name_key
from savflow.core.diagnostics import Report
from savflow.core.registry import Json
from savflow.steps import aggregates as aggs
from savflow.steps.base import Checked, Origins, Step
from savflow.steps.query import Field

if TYPE_CHECKING:
    from savflow.steps.config import Config
    from savflow.steps.query import Query, Table


@dataclass
class Hierarchy(Step):
    type = "hierarchy"

    id: str
    parent: str
    aggregates: tuple[aggs.Aggregate, ...] = ()

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        [schema] = inputs
        own, parent = report.column(schema, self.id), report.column(schema, self.parent)
        if name_key(own.name) == name_key(parent.name):
            message = f"`{own.name}` is both the id and the parent, so every row would be its own parent"
            report.error("parent-loop", message, self.parent, "name the column that holds the parent's id")
        elif own.type != parent.type and "unknown" not in (own.type, parent.type):
            message = (
                f"`{own.name}` is {own.type} and `{parent.name}` is {parent.type}, so no parent is found"
            )
            report.error("type-mismatch", message, self.parent, "convert one of them first, in a transform")
        aggregates = aggs.check_aggregates(self.aggregates, schema, report)
        # A result named like a column takes its place.
        columns = {
            name_key(column.name): column for column in (*schema, *(each.output for each in aggregates))
        }
        return Hierarchy(own.name, parent.name, aggregates).passing(schema.with_columns(columns.values()))

    def config(self) -> Json:
        aggregates = aggs.aggregates_config(self.aggregates, "hierarchy")
        return {"aggs": aggregates, "idField": self.id, "parentIdField": self.parent}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        return cls(
            config.text("idField"),
            config.text("parentIdField"),
            aggs.aggregates_from_config(config, "hierarchy"),
        )

    def readout(self) -> str:
        measures = (
            f" Along that chain, {aggs.aggregates_readout(self.aggregates)}." if self.aggregates else ""
        )
        return (
            f"Keeps every row, and follows `{self.parent}` to `{self.id}` from it up to its root.{measures}"
        )

    def sql(self, query: Query, inputs: Sequence[Table], branch: str) -> Table:
        from savflow.steps import ancestry, grouping

        rows, chains = ancestry.chains(query, inputs[0], self.id, self.parent)
        groups = grouping.group_rows(query, chains, [Field("", "integer", chains.order[0])], self.aggregates)
        owner, *results = groups.fields
        fields = {name_key(field.name): field for field in (*rows.fields, *results)}
        return query.select(
            fields.values(), rows.order, f"{rows.name} JOIN {groups.name} ON {rows.order[0]} = {owner.sql}"
        )

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        links = [(0, self.id), (0, self.parent)]
        return {
            name: [*sources, *links] for name, sources in aggs.aggregates_origins(self.aggregates).items()
        }
