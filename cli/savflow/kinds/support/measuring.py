"""Aggregates of formulas, as features and metrics need them: a Transform, then a Summarize."""

from __future__ import annotations

from collections.abc import Sequence

from savflow.core.columns import NUMERIC, DataType
from savflow.core.diagnostics import Report
from savflow.graph.model import Stream
from savflow.kinds.support.assembly import Assembly
from savflow.kinds.support.worksheet import Name, plain_names
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import Aggregate, result_type

_CALCS = {"count_distinct": "NUNIQUE", "std": "STDDEV", "mean": "AVG"}
_OF_ANY_TYPE = ("count", "count_distinct", "min", "max")
_ZERO_WITHOUT_ROWS = ("sum", "count", "count_distinct")


def check_agg(agg: str, argument: DataType | None, report: Report, key: str) -> DataType:
    """The type of the result. `argument` is None where `key` names nothing to aggregate."""
    if argument is None and agg != "count":
        report.error("missing-key", f"`{agg}` needs `{key}`", agg, f"add `{key}`; without it, use `count`")
    elif agg not in _OF_ANY_TYPE and argument not in (*NUMERIC, "unknown"):
        message = f"`{agg}` needs numbers, but `{key}` is of the type {argument}"
        report.error("aggregate-type", message, agg, "convert it to a number, or use `count`")
    else:
        return result_type(_calc(agg), argument or "integer")
    return "unknown"


class Measurements:
    """Each aggregate, and each formula under one, is computed once however often it is asked for."""

    def __init__(self, assembly: Assembly, label: str = "") -> None:
        """`label` keeps these results apart from others that they will be stacked with."""
        self.sheet = assembly.sheet()
        self.aggregates: dict[tuple[str, str], Aggregate] = {}
        self._assembly = assembly
        self._label = label
        self._values: dict[str, Name] = {}

    def add(self, agg: str, value: str, data_type: DataType) -> str:
        """A formula that reads the result, of `data_type`, once it is summarized."""
        if value not in self._values:
            self._values[value] = self.sheet.add(f"Value {len(self._values) + 1}", value)
        calc = _calc(agg)
        name = f"{self._assembly.prefix}{self._label}{calc.title()} {len(self.aggregates) + 1}"
        aggregate = self.aggregates.setdefault((calc, value), Aggregate(name, calc, str(self._values[value])))
        result = Name(aggregate.name)
        # The zero takes the result's own type: Savant may not mix an integer with a number.
        zero = "0.0" if data_type == "number" else "0"
        return f"COALESCE({result}, {zero})" if agg in _ZERO_WITHOUT_ROWS else f"{result}"

    def summarize(self, rows: Stream, keys: Sequence[str]) -> Stream:
        rows = self._assembly.calculate("choose values", self.sheet, rows)
        step = Summarize(plain_names(keys), tuple(self.aggregates.values()))
        return self._assembly.add("aggregate", step, rows)


def _calc(agg: str) -> str:
    return _CALCS.get(agg, agg.upper())
