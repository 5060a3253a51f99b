"""`kind: second_order_aggregation`: features of features, with one row for each id."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import Column
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.kinds.base import Kind
from savflow.kinds.support.assembly import Assembly, cannot_build
from savflow.kinds.support.features import compute, draft_features, read_request
from savflow.kinds.support.worksheet import Name


class SecondOrderAggregationKind(Kind):
    def expand(self, spec: Json, expansion: Expansion) -> None:
        rows = expansion.input(spec["input"])
        request = read_request(spec, rows.schema, expansion.report)
        if cannot_build(expansion, rows):
            return
        assembly = Assembly(expansion, [*rows.schema.names, *request.names])
        if date := request.own_date:
            sheet = assembly.sheet()
            latest = sheet.window("Latest", "MAX", Name(date.name), request.ids)
            rows = assembly.calculate("find the latest date", sheet, rows)
            request = request._replace(application=Column(latest, date.type))
        keys = {name: name for name in request.ids}
        compute(assembly, rows, request, keys, keep_idle=request.application is not None)

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        return draft_features(inputs[0])


KIND = SecondOrderAggregationKind()
