"""`kind: api`: one web request for each row."""

from collections.abc import Sequence

from savflow.core.columns import INTEGER, STRING, Schema
from savflow.core.specs import ApiKeys, ApiSpec
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.ids import Reference
from savflow.kinds.base import Kind, TemplateValues, first_column, read_columns
from savflow.steps.api import Api


class ApiKind(Kind[ApiSpec, Api]):
    step_types = ("apiService",)

    def expand(self, spec: ApiSpec, expansion: Expansion) -> None:
        columns = read_columns(spec.get("columns"))
        step = Api(
            spec["url"],
            spec["method"],
            spec["response"] == "json",
            columns,
            spec.get("recorded"),
            spec.get("recorded_for"),
        )
        expansion.add(step, expansion.input(spec["input"]))

    def recover(self, step: Api, inputs: Sequence[Reference], schemas: Sequence[Schema]) -> ApiKeys:
        response = "json" if step.json_response else "text"
        return {"input": inputs[0], "url": step.url, "method": step.method, "response": response}

    def draft(self, inputs: Sequence[DraftInput]) -> TemplateValues:
        [source] = inputs
        key = first_column(source.schema, STRING, INTEGER).name
        return {"input": source.reference, "url": "https://api.example.com/items/{{" + key + "}}"}


KIND = ApiKind()
