"""Sample: the first rows, overall or of each group."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from savflow.core.columns import Schema
from savflow.core.diagnostics import Report, counted, listed
from savflow.core.registry import Json
from savflow.steps import sorting
from savflow.steps.base import Checked, Step

if TYPE_CHECKING:
    from savflow.steps.config import Config
    from savflow.steps.query import Query, Table


@dataclass
class Sample(Step):
    type = "sample"

    rows: int
    group_by: tuple[str, ...] = ()
    sort: sorting.Sort = ()

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        [schema] = inputs
        if not self.sort:
            message = "with no sort, Savant may keep other rows on each run"
            report.warning(
                "unsorted-pick", message, help="sort by the columns that decide which rows come first"
            )
        group_by = sorting.check_names(self.group_by, schema, report)
        return Sample(self.rows, group_by, sorting.check_sort(self.sort, schema, report)).passing(schema)

    def config(self) -> Json:
        sorts = sorting.sort_config(self.sort)
        return {"strategy": "FIRST_N", "n": self.rows, "groupBy": list(self.group_by), "sorts": sorts}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        config.choice("strategy", ["FIRST_N"])
        return cls(config.positive("n"), config.names("groupBy"), sorting.sort_from_config(config, "sorts"))

    def readout(self) -> str:
        scope = f" for each {listed(self.group_by, most=len(self.group_by))}" if self.group_by else ""
        order = f"by {sorting.sort_readout(self.sort)}" if self.sort else "in no set order"
        return f"Keeps the first {counted(self.rows, 'row')}{scope}, {order}. Ties add no rows."

    def sql(self, query: Query, inputs: Sequence[Table], branch: str) -> Table:
        return first_rows(query, inputs[0], self.rows, self.group_by, self.sort)


def first_rows(query: Query, table: Table, rows: int, group_by: Sequence[str], sort: sorting.Sort) -> Table:
    """Keeps the first `rows` of each group, and warns where a tie at the cut decided which."""
    groups = sorting.partition_by(table, group_by)
    position, rank = query.identifier(), query.identifier()
    numbered = f"ROW_NUMBER() OVER ({groups} {sorting.order_by(table, sort)}) AS {position}"
    if sort:
        ranks = f"RANK() OVER ({groups} {sorting.order_by(table, sort, break_ties=False)}) AS {rank}"
        ranked = f"(SELECT {numbered}, {ranks} FROM {table.name}) AS ranked"
        query.warn_if(
            "tie-decided",
            f"SELECT COUNT(*) FROM {ranked} WHERE {position} = {rows + 1} AND {rank} <= {rows}",
            "in {count} group(s) a tie decided which rows were kept; Savant may keep others",
            "sort by one more column, so that no two rows tie",
        )
    source = f"(SELECT *, {numbered} FROM {table.name}) AS numbered WHERE {position} <= {rows}"
    return query.select(table.fields, table.order, source)
