"""Vision: asks an AI provider to read rows out of each document."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from savflow.core.columns import BINARY, UNKNOWN, Schema
from savflow.core.diagnostics import Report
from savflow.steps.base import Checked, Origins, StepConfig
from savflow.steps.support.config import Config
from savflow.steps.support.declared import Declared, declared_origins, with_declared
from savflow.steps.support.providers import ProviderStep, provider_readout, read_provider
from savflow.steps.support.query import Query, SqlTable
from savflow.steps.support.recordings import check_request, with_answers


@dataclass
class Vision(ProviderStep):
    type = "vision"

    prompt: str
    column: str  # kept as given, since Savant's builder writes the id `content` for `Content`
    provider: str
    columns: Declared = None
    recorded: str | None = None
    recorded_for: str | None = None

    def check(self, inputs: Sequence[Schema], report: Report) -> Checked:
        [schema] = inputs
        column = report.column(schema, self.column, ("column",))
        if column.type not in (BINARY, UNKNOWN):
            message = f"`{column.name}` is {column.type}, but this step reads documents"
            help = "read a source of PDFs or images; for text, use `gen_ai`"
            report.warning("type-mismatch", message, ("column",), help)
        if self.prompt.isspace():
            report.error("invalid-value", "the prompt is blank", ("prompt",), "say which columns to read")
        return self.passing(with_declared(schema, self.columns, report, "the prompt decides the new columns"))

    def config(self) -> StepConfig:
        return {"prompt": self.prompt, "inputField": self.column, "providerId": self.provider}

    @classmethod
    def from_config(cls, config: Config) -> Self:
        return cls(config.text("prompt"), config.text("inputField"), read_provider(config))

    def readout(self) -> str:
        return (
            f"Sends each document in `{self.column}` to {provider_readout(self.provider)} with the prompt, "
            "which decides the columns. A document can give several rows."
        )

    def sql(self, query: Query, inputs: Sequence[SqlTable], branch: str) -> SqlTable:
        check_request(query, self.recorded, self.recorded_for, self.prompt, "prompt")
        return with_answers(query, inputs[0], self.recorded, [self.column], None, self.columns, many=True)

    def origins(self, inputs: Sequence[Schema], branch: str) -> Origins:
        return declared_origins(self.columns, inputs[0], [self.column])
