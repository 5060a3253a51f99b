"""The dimensions that metrics are split by: `Region`, or a date by a period, as in `Order Date__month`."""

from collections.abc import Sequence
from typing import NamedTuple

from savflow.core.columns import common_type, name_key
from savflow.core.diagnostics import Report, listed
from savflow.formula import Expr, col, fn, lit
from savflow.formula.dates import PERIOD_STARTS
from savflow.kinds.semantic_model import SemanticModel

_GRAINS = ("day", "week", *PERIOD_STARTS)


class Axis(NamedTuple):
    name: str  # of its column in the result
    dimension: str
    grain: str | None
    typed: str

    @property
    def formula(self) -> Expr:
        return period_start(col(self.dimension), self.grain) if self.grain else col(self.dimension)


def period_start(date: Expr, grain: str) -> Expr:
    if grain == "week":
        return fn.date_add(fn.to_date(date), lit(1) - fn.day_of_week(date), "day")
    return fn.to_date(date) if grain == "day" else PERIOD_STARTS[grain](date)


def fits_within(grain: str | None, period: str | None) -> bool:
    """Whether each `grain` lies in one `period`. A week does not: it can span two months."""
    if grain is None or period is None:
        return False
    return grain == period or (grain != "week" and _GRAINS.index(grain) < _GRAINS.index(period))


def read_axes(names: Sequence[str], models: Sequence[SemanticModel], report: Report) -> list[Axis]:
    axes = {}
    for number, name in enumerate(names):
        with report.within("dimensions", number):
            if axis := _axis(name, models, report):
                axes[name_key(axis.name)] = axis
    return list(axes.values())


def _axis(typed: str, models: Sequence[SemanticModel], report: Report) -> Axis | None:
    """Every model must have the dimension, or their figures would not be of the same groups."""
    name, _, grain = typed.rpartition("__")
    if not name or models[0].dimension(typed):
        name, grain = typed, ""
    found = []
    for model in models:
        dimension = model.dimension(name)
        if dimension is None:
            names = [each.name for each in model.dimensions]
            message, help = f"`{model.node}` has no dimension `{name}`", f"its dimensions are {listed(names)}"
            if model.rows.schema.find(name):
                names, help = [], "it has such a column: list that under the model's `dimensions`"
            report.unknown("unknown-dimension", message, name, names, help, typed)
            return None
        found.append(dimension)
    first, grains = found[0], {dimension.grain for dimension in found}
    if any(common_type(first.type, other.type) is None for other in found):
        message = f"`{first.name}` has different types in {listed(model.node for model in models)}"
        report.error("type-mismatch", message, typed, "give it one type in all of them")
    elif grain and None in grains:
        message = f"`{first.name}` is not a date, so it has no {grain}"
        report.error("type-mismatch", message, typed, f"write `{first.name}`")
    elif grain and grain not in _GRAINS:
        help = f"use one of {listed(_GRAINS)}"
        report.unknown("unknown-dimension", f"there is no period `{grain}`", grain, _GRAINS, help, typed)
    elif not grain and len(grains) > 1:
        message = f"the models split `{first.name}` by different periods"
        report.error("unknown-dimension", message, typed, f"choose one, as in `{first.name}__month`")
    else:
        return Axis(
            f"{first.name}__{grain}" if grain else first.name, first.name, grain or first.grain, typed
        )
    return None
