"""`kind: aggregation`: features of each id as they stood on each application date."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import Column
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.model import Stream
from savflow.kinds.base import Kind
from savflow.kinds.support.assembly import Assembly, cannot_build, formula_column
from savflow.kinds.support.features import compute, draft_features, read_request
from savflow.kinds.support.worksheet import Name, ascending
from savflow.steps.blend import Blend, JoinCondition
from savflow.steps.edit import Edit, Rename
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import Aggregate


class AggregationKind(Kind):
    def expand(self, spec: Json, expansion: Expansion) -> None:
        rows, report = expansion.input(spec["input"]), expansion.report
        groups = [formula_column(name, rows.schema, report).name for name in spec["group_by"]]
        dates = [spec["application_date_col"]] if "application_date_col" in spec else []
        request = read_request(spec, rows.schema, report, [*dates, *groups])
        if cannot_build(expansion, rows):
            return
        assembly = Assembly(expansion, [*rows.schema.names, *request.names])
        keys = {name: name for name in request.ids}
        if date := request.own_date:
            owners = [*request.ids, *(name for name in groups if name != date.name)]
            rows, application = _with_history(assembly, rows, owners, date)
            request = request._replace(application=application)
            keys[application.name] = date.name
        elif request.application:
            keys[request.application.name] = request.application.name
        keys |= {name: name for name in groups if name not in keys.values()}
        # A group that only later rows have would give those rows away.
        compute(assembly, rows, request, keys, keep_idle=bool(dates and not groups))

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        return draft_features(inputs[0])


def _with_history(
    assembly: Assembly, rows: Stream, owners: Sequence[str], date: Column
) -> tuple[Stream, Column]:
    """Where each row's own date is an application date, pairs each such date with all rows of its id."""
    # A null never matches in a blend, so the ids are joined by their rank, which null has too.
    sheet = assembly.sheet()
    owner = str(sheet.window("Owner", "RANK", None, (), ascending(*owners)))
    rows = assembly.calculate("number the ids", sheet, rows)
    count, application = f"{assembly.prefix}Rows", f"{assembly.prefix}Application"
    dates = assembly.add("list dates", Summarize((owner, str(date.name)), (Aggregate(count, "COUNT"),)), rows)
    dates = assembly.add("name dates", Edit((Rename(str(date.name), application),), (count,)), dates)
    paired = assembly.add("pair with history", Blend((JoinCondition(owner, owner),)), rows, dates)
    return paired, Column(Name(application), date.type)


KIND = AggregationKind()
