"""JSON: an object's keys become columns, or an array's elements become rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from savflow.core.columns import Schema
from savflow.core.diagnostics import Report
from savflow.steps.base import Checked, Origins, Step, StepConfig
from savflow.steps.support import nested
from savflow.steps.support.config import Config
from savflow.steps.support.declared import (
    Declared,
    declared_origins,
    deliver,
    text_column,
    with_declared,
    without,
)
from savflow.steps.support.query import Query, SqlTable


@dataclass
class JsonStep(Step):
    type = "json"

    column: str
    explode: bool = False
    keep_input: bool = False  # when flattening
    columns: Declared = None

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        [schema] = inputs
        step = replace(self, column=text_column(schema, self.column, report))
        known = schema if self.explode or self.keep_input else without(schema, step.column)
        return step.passing(with_declared(known, self.columns, report, "the JSON decides the columns"))

    def config(self) -> StepConfig:
        if self.explode:
            return {"mode": "explode", "inputField": self.column}
        return {"mode": "flatten", "inputField": self.column, "keepInputField": self.keep_input}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        explode = config.choice("mode", ["flatten", "explode"]) == "explode"
        return cls(config.text("inputField"), explode, config.flag("keepInputField") and not explode)

    def readout(self) -> str:
        if self.explode:
            return (
                f"Makes one row for each element of the JSON array in `{self.column}`. "
                "A row whose array is empty is dropped."
            )
        return (
            f"Makes a column of each key of the JSON in `{self.column}`, which is then "
            f"{'kept' if self.keep_input else 'removed'}. Text that is not valid JSON gives blanks."
        )

    def sql(self, query: Query, inputs: Sequence[SqlTable], branch: str) -> SqlTable:
        [table] = inputs
        if self.explode:
            lacking = "holds no JSON array, or an empty one"
            rows = nested.into_rows(query, table, self.column, lambda text: _parse(text, list) or (), lacking)
            return deliver(query, rows, [], self.columns)
        parsed = {text: _parse(text, dict) for text in nested.distinct_texts(query, table, self.column)}
        flat, types = nested.into_columns(query, table, self.column, parsed, self.keep_input, "a JSON object")
        return deliver(query, flat, list(types), self.columns, types)

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        return declared_origins(self.columns, inputs[0], [self.column])


def _parse(text: str, expected: type) -> Any:
    """None unless the text is JSON of the `expected` kind."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, expected) else None
