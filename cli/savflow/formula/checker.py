"""Checks a formula against the columns that reach it."""

from __future__ import annotations

import re
from typing import NamedTuple

from savflow.core.columns import DataType, Schema
from savflow.core.diagnostics import Finding, Report
from savflow.formula.advice import advise, is_unrounded_sum
from savflow.formula.constants import check_constants
from savflow.formula.inference import Inference
from savflow.formula.lowering import lower
from savflow.formula.parser import MAX_NESTING, parse
from savflow.formula.printer import column, show
from savflow.formula.reading import columns_in
from savflow.formula.tokens import FormulaError, tokenize
from savflow.formula.tree import Expr, is_null


class Formula(NamedTuple):
    text: str  # what Savant gets, and what is run
    type: DataType
    columns: tuple[str, ...]  # those that it reads, spelled as the schema has them
    unrounded: bool = False  # as `Schema.unrounded` has it


def check(written: Expr | str, schema: Schema, report: Report, *, condition: bool = False) -> Formula:
    """Reports every independent mistake. A formula with one keeps its text, and has the type `unknown`."""
    text = written if isinstance(written, str) else show(written)
    own = Report(report.parameters, report.savant_file)
    try:
        formula = _checked(text, schema, own, condition)
    except FormulaError as error:
        own.error(error.code, error.message, text, error.help, error.span)
        formula = Formula(text, "unknown", columns_in(text))
    if own.failed:
        own.findings = _blaming_bare_names(text, schema, own.findings)
    warned = set()
    for finding in sorted(own.findings, key=lambda finding: finding.span or (0, 0)):
        if finding.severity == "error" or finding.message not in warned:
            report.findings.append(finding)
            warned.add(finding.message)
    return formula


def _checked(text: str, schema: Schema, report: Report, condition: bool) -> Formula:
    tree = parse(text)
    typed = Inference(text, schema, report)
    found = typed.require(tree, "condition", "a filter") if condition else typed.visit(tree)
    check_constants(typed)
    advise(typed)
    if report.failed:
        return Formula(text, "unknown", tuple(typed.columns))
    reads, unrounded = tuple(typed.columns), is_unrounded_sum(typed, tree)
    if report.savant_file:
        return Formula(typed.with_ids_as_names(), found, reads, unrounded)
    lowered = lower(typed, tree, condition)
    if lowered.count("(") > MAX_NESTING // 4 and lowered != text:
        _refuse_if_now_too_deep(text, lowered)
    return Formula(lowered, "string" if is_null(tree) and not condition else found, reads, unrounded)


def _refuse_if_now_too_deep(text: str, lowered: str) -> None:
    try:
        parse(lowered)
    except FormulaError as error:
        message = f"once written in Savant's own functions, {error.message}"
        raise FormulaError(message, (0, len(text)), error.help, error.code) from None


def _blaming_bare_names(text: str, schema: Schema, findings: list[Finding]) -> list[Finding]:
    """A column such as `Cost/Unit` typed without backticks fails in many ways. This names the one cause."""
    bare = text
    for token in tokenize(text):
        if token.kind in ("name", "text"):
            bare = bare[: token.start] + "\0" * len(token.text) + bare[token.end :]
    for name in sorted(schema.names, key=len, reverse=True):
        if [token.kind for token in tokenize(name)] in (["word", "end"], ["number", "end"], ["end"]):
            continue
        for match in re.finditer(rf"(?<![\w\[]){re.escape(name.strip())}(?!\w)", bare, re.IGNORECASE):
            start, end = match.span()
            others = [found for found in findings if not _misread_within(found, start, end)]
            if len(others) < len(findings):
                message = f"the column name `{name}` needs backticks"
                bare_name = Finding(
                    "error", "bare-name", message, f"write {column(name)}", text, (start, end)
                )
                findings = [*others, bare_name]
    return findings


def _misread_within(finding: Finding, start: int, end: int) -> bool:
    misread = finding.code in ("formula-syntax", "unknown-column", "unknown-function")
    return misread and finding.span is not None and start <= finding.span[0] < end
