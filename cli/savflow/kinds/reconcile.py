"""`kind: reconcile`: pairs the rows of two inputs one to one, in ordinary Savant steps."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from itertools import count

from savflow import formula
from savflow.core.columns import NUMERIC, TEMPORAL, Column, DataType, Schema, name_key
from savflow.core.diagnostics import KeyPath, Report, did_you_mean
from savflow.core.registry import Json
from savflow.graph.model import Stream
from savflow.kinds.base import DraftInput, Expansion, Kind, first_column, read_sort
from savflow.kinds.reconcile_allotting import Tolerance
from savflow.kinds.reconcile_pairing import Pairing, Side
from savflow.kinds.worksheet import Name, Worksheet, ascending
from savflow.steps.base import MAIN
from savflow.steps.blend import LEFT_UNMATCHED, RIGHT_UNMATCHED, Blend, Match
from savflow.steps.edit import Edit
from savflow.steps.sorting import check_sort

_SIDES = ("left", "right")
_MOST_TOLERANCE = 10**7  # in cents or days; beyond it, ranks could overflow


class ReconcileKind(Kind):
    reference_keys = _SIDES
    draft_inputs = 2

    def expand(self, spec: Json, expansion: Expansion) -> None:
        streams = [expansion.input(spec[side]) for side in _SIDES]
        keys = tuple(
            Match(key, key) if isinstance(key, str) else Match(key["left"], key["right"])
            for key in spec["on"]
        )
        amount, date = _both_sides(spec["amount"]), _both_sides(spec.get("date"))
        report = expansion.report
        joined = Blend(keys).check([stream.schema for stream in streams], report).outputs[MAIN]
        for side, stream in zip(_SIDES, streams, strict=True):
            _require(amount[side], NUMERIC, stream.schema, report)
            if date:
                _require(date[side], TEMPORAL, stream.schema, report)
            check_sort(read_sort(spec.get("sort", {}).get(side, [])), stream.schema, report)
        unit = 10 ** amount.get("decimals", 2)
        tolerance = Tolerance(
            _whole_units(amount.get("tolerance", 0), unit, ("amount", "tolerance"), report),
            _whole_units(date.get("days", 0), 1, ("date", "days"), report),
        )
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

        pairing = Pairing(expansion, _free_prefix([*joined.names, *streams[1].schema.names]), keys, tolerance)
        left, right = (
            _numbered(side, stream, spec, unit, pairing) for side, stream in zip(_SIDES, streams, strict=True)
        )
        paired = pairing.pair(left, right)

        def working_columns(stream: Stream) -> tuple[str, ...]:
            return tuple(name for name in stream.schema.names if name.startswith(pairing.prefix))

        unmatched = {
            branch: expansion.add(Edit(drop=working_columns(stream)), stream, part=branch.replace("_", " "))
            for branch, stream in (
                (LEFT_UNMATCHED, paired.left_unmatched),
                (RIGHT_UNMATCHED, paired.right_unmatched),
            )
        }
        sheet = Worksheet()
        exact = f"{left.cents} = {right.cents}" + (f" AND {left.day} = {right.day}" if date else "")
        reordered = f' WHEN {paired.reordered} = 1 THEN "in order"' if paired.reordered else ""
        sheet.add(
            results["Match"].name, f'CASE WHEN {exact} THEN "exact"{reordered} ELSE "within tolerance" END'
        )
        sheet.add(results["Amount Difference"].name, f"({left.cents} - {right.cents}) / {unit}")
        if date:
            sheet.add(results["Date Difference"].name, f"{left.day} - {right.day}")
        sheet.add(results["Ambiguous"].name, paired.ambiguous)
        expansion.add(sheet.step(drop=working_columns(paired.matched)), paired.matched)
        expansion.outputs |= unmatched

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


def _require(name: str, types: Sequence[DataType], schema: Schema, report: Report) -> None:
    column = report.column(schema, name)
    if column.type not in (*types, "unknown"):
        wanted = "number" if types == NUMERIC else "date"
        help = f"give it the type `{wanted}` in its source, or retype it in a transform"
        report.error("type-mismatch", f"`{name}` is of the type {column.type}, not a {wanted}", name, help)
    elif "`" in name:
        report.error(
            "invalid-value", "a formula cannot read a name with a backtick", name, "rename it in its source"
        )


def _whole_units(value: object, unit: int, path: KeyPath, report: Report) -> int:
    """A tolerance, perhaps given by a parameter, in whole cents or days."""
    text = str(value)
    if text.startswith("@"):
        if text[1:] not in report.parameters:
            hint = did_you_mean(text[1:], report.parameters) or "declare it under `parameters` in savflow.yml"
            report.error("unknown-parameter", f"there is no parameter `{text[1:]}`", path, hint)
            return 0
        text = report.parameters[text[1:]].text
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
    results = {}
    for name, data_type in types.items():
        candidates = (name if number == 1 else f"{name} {number}" for number in count(1))
        results[name] = Column(next(free for free in candidates if not joined.find(free)), data_type)
    return results


def _free_prefix(names: Sequence[str]) -> str:
    prefixes = ("Rec " if number == 1 else f"Rec{number} " for number in count(1))
    return next(
        prefix for prefix in prefixes if not any(name_key(name).startswith(prefix.lower()) for name in names)
    )


def _numbered(which: str, stream: Stream, spec: Json, unit: int, pairing: Pairing) -> Side:
    """Adds whole cents, day numbers, and each row's place among the repeats of its amount."""
    sheet = Worksheet(f"{pairing.prefix}{which.title()} ")
    amount, date = (_both_sides(spec.get(key)).get(which) for key in ("amount", "date"))
    cents = sheet.add("Cents", f"TO_INTEGER(ROUND({formula.column(str(amount))} * {unit}, 0))")
    day: Name | None = None
    if date:
        day = sheet.add("Day", f'DATE_DIFF({formula.column(date)}, DATE(1970, 1, 1), "day")')
    keys = tuple(getattr(key, which) for key in pairing.keys)
    repeats = (*keys, cents, *([day] if day and not pairing.tolerance.days else []))
    sort = (*ascending(day or cents), *read_sort(spec.get("sort", {}).get(which, [])))
    place = sheet.window("Repeat Number", "ROW_NUM", None, repeats, sort)
    total = sheet.window("Repeats", "COUNT", None, repeats)
    rows = pairing.expansion.add(sheet.step(), stream, part=f"number {which} rows")
    return Side(which, rows, keys, cents, day, place, total)


KIND = ReconcileKind()
