"""Time series: aggregates for each group and calendar period."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from savflow.core.columns import DATE, INTEGER, STRING, TEMPORAL, UNKNOWN, Column, Schema
from savflow.core.diagnostics import Report
from savflow.core.floats import Floats
from savflow.core.positions import KEY
from savflow.formula import col, fn
from savflow.steps.base import Checked, Origins, Step, StepConfig
from savflow.steps.support import aggregate_sql as grouping
from savflow.steps.support import aggregates as aggs
from savflow.steps.support import sorting
from savflow.steps.support.config import Config
from savflow.steps.support.declared import deliver, with_added
from savflow.steps.support.floats import aggregates_floats, aggregates_keys
from savflow.steps.support.formulas import formula_sql
from savflow.steps.support.keys import Keys
from savflow.steps.support.query import Field, Query, SqlTable

NAME, OFFSET = "Period Name", "Period Offset"

# For each period: the first day of the one that contains a date, and the name made from that day.
_YEAR = "CAST(year({0}) AS {text})"
_PERIODS = {
    "day": ("{0}", "CAST({0} AS {text})"),
    "week": ("date_trunc('week', {0})", "CAST({0} AS {text})"),
    "month": ("date_trunc('month', {0})", "substr(CAST({0} AS {text}), 1, 7)"),
    "quarter": ("date_trunc('quarter', {0})", "'Q' || CAST(quarter({0}) AS {text}) || ' ' || " + _YEAR),
    "year": ("date_trunc('year', {0})", _YEAR),
    "decade": ("make_date(year({0}) - year({0}) % 10, 1, 1)", _YEAR + " || 's'"),
}


@dataclass
class Rollup(Step):
    type = "rollup"

    date: str
    period: str
    group_by: tuple[str, ...] = ()
    aggregates: tuple[aggs.Aggregate, ...] = ()

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        [schema] = inputs
        date = report.column(schema, self.date, ("date",))
        if date.type not in (*TEMPORAL, UNKNOWN):
            message = f"`{date.name}` is {date.type}, but periods need a date or a datetime"
            report.error(
                "type-mismatch", message, ("date",), "convert it first, with `retype` in a transform"
            )
        group_by = sorting.check_keys(self.group_by, schema, report, "group_by")
        aggregates = aggs.check_aggregates(self.aggregates, schema, report, [*group_by, NAME, OFFSET])
        aggs.warn_of_grouped_arguments(aggregates, group_by, report)
        for aggregate in aggregates:
            if aggregate.separator != aggs.SEPARATOR:
                message = f"Savant's toolkit states that a rollup ignores the separator of `{aggregate.name}`"
                help = f"remove it, and `REPLACE` the `{aggs.SEPARATOR}` in a later transform"
                report.warning("ignored-setting", message, ("aggregates", aggregate.name, KEY), help)
        keys = Schema(schema.find(name) or Column(name, UNKNOWN) for name in group_by)
        periods = with_added(keys, [Column(NAME, STRING), Column(OFFSET, INTEGER)], report)
        output = Schema([*periods, *(aggregate.output for aggregate in aggregates)])
        return Rollup(date.name, self.period, group_by, aggregates).passing(output)

    def config(self) -> StepConfig:
        return {
            "aggs": aggs.aggregates_config(self.aggregates, "rollup", [*self.group_by, NAME, OFFSET]),
            "dateCol": self.date,
            "groupBy": list(self.group_by),
            "periodicity": self.period,
        }

    @classmethod
    def from_config(cls, config: Config) -> Self:
        period, aggregates = (
            config.choice("periodicity", _PERIODS, "day"),
            aggs.aggregates_from_config(config, "rollup"),
        )
        return cls(config.text("dateCol"), period, config.names("groupBy"), aggregates)

    def readout(self) -> str:
        groups = f" and each {sorting.names_readout(self.group_by)}" if self.group_by else ""
        measures = f": {aggs.aggregates_readout(self.aggregates)}" if self.aggregates else ""
        grain = f"each {self.period} of `{self.date}`{groups}"
        return f"Gives one row for {grain}{measures}. No other column is kept."

    def computed_floats(self, inputs: Sequence[Schema], output: Schema) -> Floats:
        return aggregates_floats(self.aggregates, inputs[0])

    def row_keys(self, schema: Schema) -> Sequence[Keys]:
        return aggregates_keys(self.group_by, self.aggregates)

    def sql(self, query: Query, inputs: Sequence[SqlTable], branch: str) -> SqlTable:
        [table], dialect = inputs, query.dialect
        first_day, name = _PERIODS[self.period]
        start = Field(NAME, DATE, f"CAST({dialect.spell(first_day, table.field(self.date).sql)} AS DATE)")
        dated = query.select([*table.fields, start], table.order, table.name)
        keys = [*(dated.field(key) for key in self.group_by), dated.fields[-1]]
        aggregates = [aggregate._replace(separator=aggs.SEPARATOR) for aggregate in self.aggregates]
        grouping.warn_of_arbitrary_picks(query, dated, keys, aggregates)
        groups = grouping.group_rows(query, dated, keys, aggregates)

        fields = list(groups.fields)
        start = fields[len(self.group_by)]
        offset = fn.time_period_offset(col(NAME), self.period.upper())
        fields[len(self.group_by) : len(keys)] = [
            Field(NAME, STRING, dialect.spell(name, start.sql, text=dialect.type(STRING))),
            Field(OFFSET, INTEGER, formula_sql(query, groups._replace(fields=(start,)), offset, OFFSET)),
        ]
        return deliver(query, query.select(fields, groups.order, groups.name), [], None)

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        return {NAME: [(0, self.date)], OFFSET: [(0, self.date)], **aggs.aggregates_origins(self.aggregates)}
