"""`kind: reconcile`: pairs the rows of two inputs one to one, in ordinary Savant steps.

Rows with the same keys, cents and day form a *batch*. Batches are matched, not rows, so a thousand equal
payments cost no more than one:

1. `batches`: equal batches pair all they can; what is left over finds its candidates within tolerance.
2. `rounds`: each candidate is allotted a number of pairs, nearest first.
3. `partners`: each left row works out its partner from its place among the repeats of its amount.
"""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation

from savflow import formula
from savflow.core.columns import NUMERIC, TEMPORAL, Column, DataType, Schema
from savflow.core.diagnostics import KeyPath, Report
from savflow.core.registry import Json
from savflow.graph.expansion import DraftInput, Expansion
from savflow.graph.model import Stream
from savflow.kinds.base import Kind, first_column, read_sort, unused_name
from savflow.kinds.reconcile.partners import Partners, name_partners
from savflow.kinds.reconcile.plan import Plan, alike, match
from savflow.kinds.support.assembly import formula_column
from savflow.kinds.support.values import Value, parameter_or_text
from savflow.kinds.support.worksheet import Worksheet, ascending, free_prefix
from savflow.steps.base import MAIN
from savflow.steps.blend import LEFT_UNMATCHED, RIGHT_UNMATCHED, Blend, JoinCondition
from savflow.steps.edit import Edit
from savflow.steps.support.sorting import check_sort

_SIDES = ("left", "right")
_MOST_TOLERANCE = 10**7  # in cents or days; beyond it, ranks could overflow


class ReconcileKind(Kind):
    reference_keys = _SIDES
    draft_inputs = 2

    def expand(self, spec: Json, expansion: Expansion) -> None:
        streams = [expansion.input(spec[side]) for side in _SIDES]
        keys = tuple(
            JoinCondition(key, key) if isinstance(key, str) else JoinCondition(key["left"], key["right"])
            for key in spec["on"]
        )
        amount, date = _both_sides(spec["amount"]), _both_sides(spec.get("date"))
        report = expansion.report
        joined = Blend(keys).check([stream.schema for stream in streams], report).outputs[MAIN]
        for side, stream in zip(_SIDES, streams, strict=True):
            for key in (getattr(key, side) for key in keys):
                if stream.schema.open or stream.schema.find(key):  # a missing one was reported with the join
                    formula_column(key, stream.schema, report)
            formula_column(amount[side], stream.schema, report, NUMERIC)
            if date:
                formula_column(date[side], stream.schema, report, TEMPORAL)
            check_sort(read_sort(spec.get("sort", {}).get(side, [])), stream.schema, report)
        unit = 10 ** amount.get("decimals", 2)
        cents = _whole_units(amount.get("tolerance", 0), unit, ("amount", "tolerance"), report)
        days = _whole_units(date.get("days", 0), 1, ("date", "days"), report)
        results = _result_columns(joined, bool(date))
        if report.failed:
            schemas = [
                joined.with_columns([*joined, *results.values()]),
                *(stream.schema for stream in streams),
            ]
            branches = zip((MAIN, LEFT_UNMATCHED, RIGHT_UNMATCHED), schemas, strict=True)
            expansion.outputs = {
                branch: Stream(expansion.node.id, branch, schema) for branch, schema in branches
            }
            return

        prefix = free_prefix("Rec", [*joined.names, *streams[1].schema.names])
        plan = Plan(expansion, prefix, len(keys) + bool(date and not days), cents, days)
        left, right = (
            _numbered(plan, side, stream, keys, spec, unit)
            for side, stream in zip(_SIDES, streams, strict=True)
        )
        _deliver(plan, keys, left, right, results, unit)

    def draft(self, inputs: Sequence[DraftInput]) -> Json:
        def pair(*types: DataType) -> Json:
            return {
                side: first_column(each.schema, *types).name
                for side, each in zip(_SIDES, inputs, strict=True)
            }

        dated = all(first_column(each.schema, *TEMPORAL).type in (*TEMPORAL, "unknown") for each in inputs)
        date = {"date": pair(*TEMPORAL) | {"days": 3}}
        return {
            "left": inputs[0].reference,
            "right": inputs[1].reference,
            "amount": pair("number", "integer") | {"tolerance": 0.01},
            "date": date if dated else {},
        }


def _both_sides(setting: str | Json | None) -> Json:
    return dict.fromkeys(_SIDES, setting) if isinstance(setting, str) else setting or {}


def _whole_units(value: Value, unit: int, path: KeyPath, report: Report) -> int:
    """A tolerance, perhaps given by a parameter, in whole cents or days."""
    text = parameter_or_text(value, path, report)
    if text is None:
        return 0
    try:
        units = Decimal(text) * unit
        if 0 <= units <= _MOST_TOLERANCE and units == int(units):
            return int(units)
    except (InvalidOperation, ArithmeticError):
        pass
    help = f"use 0 or a multiple of {Decimal(1) / unit:f}, up to {_MOST_TOLERANCE // unit:,}"
    report.error("invalid-value", f"`{path[-1]}` cannot be `{text}`", path, help)
    return 0


def _result_columns(joined: Schema, dated: bool) -> dict[str, Column]:
    """The columns that describe a pair, numbered where an input already has the name."""
    types: dict[str, DataType] = {
        "Match": "string",
        "Amount Difference": "number",
        "Date Difference": "integer",
        "Ambiguous": "boolean",
    }
    if not dated:
        del types["Date Difference"]
    return {name: Column(unused_name(name, joined), data_type) for name, data_type in types.items()}


def _numbered(
    plan: Plan, side: str, stream: Stream, keys: Sequence[JoinCondition], spec: Json, unit: int
) -> Stream:
    """Adds working keys, whole cents, day numbers, and each row's place among its amount's repeats."""
    sheet, own = plan.sheet(), side.title()
    amount, date = (_both_sides(spec.get(key)).get(side) for key in ("amount", "date"))
    cents = f"TO_INTEGER(ROUND({formula.column(str(amount))} * {unit}, 0))"
    exact = [formula.column(getattr(key, side)) for key in keys]
    if date:
        day = sheet.add("Day", f'DATE_DIFF({formula.column(date)}, DATE(1970, 1, 1), "day")')
        sheet.add(f"{own} Date", f"{day}")
        cents += f" + 0 * {day}"  # a row with no date is no repeat of any other
        exact += [] if plan.days else [f"{day}"]
    for number, key in enumerate(exact, start=1):
        sheet.add(f"Key {number}", key)
    sheet.add(f"{own} Amount", f"{sheet.add('Cents', cents)}")
    sort = (*ascending(plan.batch()[-1]), *read_sort(spec.get("sort", {}).get(side, [])))
    place = sheet.window(f"{own} Place", "ROW_NUM", None, plan.amount(), sort)
    repeats = sheet.window(f"{own} Repeats", "COUNT", None, plan.amount())
    if plan.days:
        sheet.add(f"{own} From End", f"{repeats} - {place}")
    # Rows that tie here make their pairs `Ambiguous`, which says more than a warning could.
    return plan.add(sheet.step(), stream, part=f"number {side} rows")


def _deliver(
    plan: Plan,
    keys: Sequence[JoinCondition],
    left: Stream,
    right: Stream,
    results: dict[str, Column],
    unit: int,
) -> None:
    """Joins each left row to its partner, describes the pairs, and drops the working columns."""
    name, expansion = plan.name, plan.expansion
    if plan.cents or plan.days:
        partners = name_partners(plan, left, right)
    else:
        partners = Partners(
            left,
            name("Cents"),
            name("Left Place"),
            f"{name('Left Repeats')} > 1 OR {name('Right Repeats')} > 1",
        )
    on = (
        *keys,
        *alike(plan.keys[len(keys) :]),
        match(partners.cents, name("Cents")),
        match(partners.place, name("Right Place")),
    )
    matched = plan.add(Blend(on), partners.rows, right, part="pair")

    def working_columns(stream: Stream) -> tuple[str, ...]:
        return tuple(column for column in stream.schema.names if column.startswith(plan.prefix))

    unmatched = {branch: expansion.outputs[branch] for branch in (LEFT_UNMATCHED, RIGHT_UNMATCHED)}
    for branch, rows in unmatched.items():
        unmatched[branch] = plan.add(Edit(drop=working_columns(rows)), rows, part=branch.replace("_", " "))

    sheet = Worksheet()
    differences = {"Amount Difference": f"({name('Left Amount')} - {name('Right Amount')}) / {unit}"}
    exact = f"{name('Left Amount')} = {name('Right Amount')}"
    if "Date Difference" in results:
        differences["Date Difference"] = f"{name('Left Date')} - {name('Right Date')}"
        exact += f" AND {name('Left Date')} = {name('Right Date')}"
    reordered = f' WHEN {partners.reordered} = 1 THEN "in order"' if partners.reordered else ""
    how = f'CASE WHEN {exact} THEN "exact"{reordered} ELSE "within tolerance" END'
    for result, calculation in {"Match": how, **differences, "Ambiguous": partners.ambiguous}.items():
        sheet.add(results[result].name, calculation)
    expansion.add(sheet.step(drop=working_columns(matched)), matched)
    expansion.outputs |= unmatched


KIND = ReconcileKind()
