"""Infer: asks an AI provider about each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from savflow.core.columns import STRING, Column, Schema
from savflow.core.diagnostics import Report, counted, listed
from savflow.steps.base import Checked, Origins, StepConfig
from savflow.steps.support import sorting
from savflow.steps.support.config import Config
from savflow.steps.support.declared import with_added
from savflow.steps.support.providers import ProviderStep, provider_readout, read_provider
from savflow.steps.support.query import Query, SqlTable
from savflow.steps.support.recordings import check_request, with_answers
from savflow.steps.support.select import SqlSelect

ANSWER = "AI Answer"
DEFAULT_ROW_LIMIT = 1000


@dataclass
class GenAi(ProviderStep):
    type = "gen_ai"

    prompt: str
    reads: tuple[str, ...]
    provider: str
    row_limit: int = DEFAULT_ROW_LIMIT
    recorded: str | None = None
    recorded_for: str | None = None

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        [schema] = inputs
        reads = sorting.check_names(self.reads, schema, report, "send")
        for name in self._cited(schema):
            if name not in reads:
                message = f"the prompt cites `{name}`, which is not among the columns sent with it"
                report.warning("prompt-column", message, ("prompt",), f"add `{name}` to `send`", subject=name)
        return replace(self, reads=reads).passing(with_added(schema, [Column(ANSWER, STRING)], report))

    def config(self) -> StepConfig:
        return {
            "mode": "BATCH",
            "providerId": self.provider,
            "inputFields": list(self.reads),
            "serviceType": "LLMService",
            "prompt": self.prompt,
            "rowLimit": self.row_limit,
        }

    @classmethod
    def from_config(cls, config: Config) -> Self:
        config.choice("mode", ["BATCH"])
        config.choice("serviceType", ["LLMService"])
        reads = config.names("inputFields", required=True)
        return cls(config.text("prompt"), reads, read_provider(config), read_row_limit(config))

    def readout(self) -> str:
        return (
            f"Sends {listed(self.reads, len(self.reads))} of each row to {provider_readout(self.provider)} "
            f"with the prompt, and adds the reply as `{ANSWER}`. "
            f"It answers at most {counted(self.row_limit, 'new row')} in a run."
        )

    def sql(self, query: Query, inputs: Sequence[SqlTable], branch: str) -> SqlTable:
        [table] = inputs
        check_request(query, self.recorded, self.recorded_for, self.prompt, "prompt")
        answered = with_answers(query, table, self.recorded, self._sent(table.schema), ANSWER, None)
        query.warn_if(
            "row-limit",
            SqlSelect(table.name, (f"COUNT(*) - {self.row_limit}",)),
            f"{{count}} row(s) are past the limit of {self.row_limit:,}; Savant may leave them unanswered",
            "raise `row_limit`",
        )
        # Savant adds the answer alone, whatever else a recording holds.
        return query.select(answered.fields[: len(table.fields) + 1], answered.order, answered.name)

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        return {ANSWER: [(0, name) for name in self._sent(inputs[0])]}

    def _cited(self, schema: Schema) -> list[str]:
        columns = (schema.find(name) for name in re.findall("`([^`\n]+)`", self.prompt))
        return list(dict.fromkeys(column.name for column in columns if column))

    def _sent(self, schema: Schema) -> list[str]:
        return list(dict.fromkeys([*self.reads, *self._cited(schema)]))


def read_row_limit(config: Config) -> int:
    limit = config.values.get("rowLimit")
    if isinstance(limit, str) and re.fullmatch("0*[1-9][0-9]{0,17}", limit):  # as older exports hold it
        return int(limit)
    return config.positive("rowLimit", DEFAULT_ROW_LIMIT)
