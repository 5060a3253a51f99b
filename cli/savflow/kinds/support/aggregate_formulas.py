"""Aggregates of a formula, as in `SUM(Price * Units)`.

Savant's validator takes only a column there, so a Transform computes each formula first.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from savflow.core.columns import Column, Schema
from savflow.core.diagnostics import Report, Span
from savflow.formula.tokens import tokenize
from savflow.graph.expansion import Expansion
from savflow.graph.model import Stream
from savflow.kinds.base import unused_name
from savflow.kinds.support.aggregates import calc_of, is_plain_call, read_aggregates, read_call
from savflow.steps.edit import Calculate, Edit
from savflow.steps.support.aggregates import CALCS, Aggregate, Host


def prepare_aggregates(
    written: Mapping[str, Any], host: Host, rows: Stream, expansion: Expansion
) -> tuple[tuple[Aggregate, ...], Stream]:
    """A node's `aggregates`, and its input with a column for each formula among them."""
    aggregates: list[Aggregate] = []
    columns: dict[str, str] = {}  # by formula
    typed_at: dict[str, tuple[str, Span]] = {}
    for name, value in written.items():
        text = calc_of(value)
        span = _formula_span(text, host)
        if span is None:
            aggregates += read_aggregates({name: value}, host, expansion.report)
            continue
        argument = text[span[0] : span[1]]
        taken = Schema([*rows.schema, *(Column(column, "unknown") for column in columns.values())])
        column = columns.setdefault(argument, unused_name(f"{name} per row", taken))
        typed_at.setdefault(argument, (text, span))
        [plain] = read_aggregates({name: _of_a_column(text, span)}, host, expansion.report)
        aggregates.append(plain._replace(column=column, typed_at=(text, span)))
    if columns:
        rows = _with_formulas(rows, columns, typed_at, expansion)
    return tuple(aggregates), rows


def _formula_span(text: str, host: Host) -> Span | None:
    """Where a call's first argument stands, if that is a formula and the rest of the call is sound."""
    tokens = tokenize(text)[:-1]
    if is_plain_call(text) or [token.kind for token in tokens[:2]] != ["word", "("]:
        return None
    argument, depth = [], 0
    for token in tokens[2:]:
        if depth == 0 and token.kind in (",", ")"):
            break
        depth += (token.kind == "(") - (token.kind == ")")
        argument.append(token)
    # Words alone are a name that lacks its backticks, or SQL's DISTINCT, and each has a message of its own.
    if all(token.kind == "word" for token in argument):
        return None
    span, trial = (argument[0].start, argument[-1].end), Report()
    read_call(_of_a_column(text, span), CALCS[host], trial)
    return None if trial.failed else span


def _of_a_column(text: str, argument: Span) -> str:
    return f"{text[: argument[0]]}column{text[argument[1] :]}"


def _with_formulas(
    rows: Stream, columns: Mapping[str, str], typed_at: Mapping[str, tuple[str, Span]], expansion: Expansion
) -> Stream:
    step = Edit(tuple(Calculate(column, text) for text, column in columns.items()))
    findings, before = expansion.report.findings, len(expansion.report.findings)
    rows = expansion.add(step, rows, part="formulas", title=f"Calculate for {expansion.node.title}")
    # A mistake is shown in the call that the formula was cut from.
    for index, finding in enumerate(findings[before:], before):
        if isinstance(finding.at, str) and finding.at in typed_at:
            text, (start, end) = typed_at[finding.at]
            span = (start + finding.span[0], start + finding.span[1]) if finding.span else (start, end)
            findings[index] = finding._replace(at=text, span=span)
    return rows
