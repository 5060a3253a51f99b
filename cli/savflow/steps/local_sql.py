"""A query that Savant's steps cannot express. DuckDB runs it, and its rows reach Savant as a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass

from savflow.core.columns import Schema
from savflow.core.diagnostics import Report
from savflow.core.floats import Floats
from savflow.steps.base import Checked, Origins, Step, StepConfig


@dataclass
class LocalSql(Step):
    type = "local_sql"
    inlets = None
    local = True

    query: str  # with its parameters filled in
    references: tuple[str, ...]  # what it calls each of its inputs
    schema: Schema
    reads_clock: bool
    stops_at_noise: bool = True

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        return self.passing(self.schema)

    def computed_floats(self, inputs: Sequence[Schema], output: Schema) -> Floats:
        return self.schema.floats

    def config(self) -> StepConfig:
        return {"sql": self.query}

    def readout(self) -> str:
        return "Runs a SQL query outside Savant."

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        """Which columns each result is made from is not traced, so any that the query could read count."""
        text = self.query.casefold()
        read = [
            (index, name)
            for index, schema in enumerate(inputs)
            for name in schema.names
            if name.casefold() in text or "*" in text
        ]
        return dict.fromkeys(self.schema.names, read)
