"""Checks a formula against the columns that reach it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from savflow.core.columns import STRING, UNKNOWN, DataType, Schema
from savflow.core.diagnostics import Finding, Report
from savflow.formula.advice import advise, is_unrounded_sum
from savflow.formula.constants import check_constants
from savflow.formula.functions import constant
from savflow.formula.inference import Inference
from savflow.formula.parser import MAX_NESTING, limit_depth, parse, parse_shared
from savflow.formula.passes import lower
from savflow.formula.printer import column, on_one_line, show
from savflow.formula.reading import columns_in
from savflow.formula.rounding import Rounded, expand_rounding
from savflow.formula.tokens import FormulaError, tokenize
from savflow.formula.tree import Call, Expr, Name, is_null

# A formula before or after checking. Text is what a user typed, which may not parse.
Written: TypeAlias = "Formula | Expr | str"


@dataclass(unsafe_hash=True)
class Formula:
    """A checked tree, with what the check found out about it.

    It is pickled without the tree, which would make the compiler's cache several times larger and slower.
    """

    readable: str  # the printed tree, in which a rounding is still `ROUND(x, 2)`
    rounds: bool = False  # whether the tree has a `Rounded` node
    type: DataType = UNKNOWN
    columns: tuple[str, ...] = ()  # those that it reads, spelled as the schema has them
    unrounded: bool = False  # see `Schema.unrounded`

    @staticmethod
    def of(written: Written) -> Formula:
        """Checks nothing, so the type is known only if it was known before."""
        if not isinstance(written, Expr):
            return written if isinstance(written, Formula) else Formula(written)
        text = show(written)
        formula = Formula(
            text, "ROUND(" in text and any(isinstance(node, Rounded) for node in written.walk())
        )
        formula.tree = written
        return formula

    @cached_property
    def tree(self) -> Expr:
        """Raises `FormulaError` for text that does not parse."""
        root = parse_shared(self.readable)
        return root.transform(_as_rounded) if self.rounds else root

    @cached_property
    def text(self) -> str:
        """For Savant's JSON."""
        return show(expand_rounding(self.tree)) if self.rounds else self.readable

    def __reduce__(self) -> tuple[object, ...]:
        return Formula, (self.readable, self.rounds, self.type, self.columns, self.unrounded)


def _as_rounded(node: Expr) -> Expr:
    match node:
        case Call(name="ROUND", children=[value, digits]) if isinstance(number := constant(digits), int):
            return Rounded(value, number)
    return node


def check(written: Written, schema: Schema, report: Report, *path: str, condition: bool = False) -> Formula:
    """Reports every independent mistake, under the key `path`.

    A formula with one stays as written, and has the type `unknown`.
    """
    root = None
    with report.capture() as found:
        try:
            if isinstance(written, str):
                root = parse(written)
            else:
                root = (written if isinstance(written, Expr) else written.tree).copy()
            formula = _checked(root, schema, report, condition)
        except FormulaError as error:
            text = Formula.of(written).readable
            report.error(error.code, error.message, (root and root.source) or text, error.help, error.span)
            formula = Formula(text, columns=columns_in(text))
    if found:
        with report.within(*path):
            report.add(*_tidied(found, schema))
    return formula


def _tidied(findings: list[Finding], schema: Schema) -> list[Finding]:
    """In the order of the text, with each warning once."""
    for text in dict.fromkeys(finding.at for finding in findings if finding.severity == "error"):
        if isinstance(text, str):
            findings = _blaming_bare_names(text, schema, findings)
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.span or (0, 0)):
        if finding.severity == "error" or all(
            (finding.code, finding.subject) != (other.code, other.subject) for other in kept
        ):
            kept.append(finding)
    return kept


def _checked(root: Expr, schema: Schema, report: Report, condition: bool) -> Formula:
    typed = Inference(root, schema, report)
    found = typed.require(root, "condition", "a filter") if condition else typed.visit(root)
    check_constants(typed)
    advise(typed)
    failed = report.failed
    unrounded = not failed and is_unrounded_sum(typed, root)
    if failed:
        formula, found = Formula.of(root), UNKNOWN
    elif report.savant_file:
        names = typed.names_by_id
        formula = Formula.of(
            root.transform(lambda n: Name(names[n.name]) if isinstance(n, Name) and n.name in names else n)
        )
    else:
        formula, found = _lowered(typed, condition), STRING if is_null(root) and not condition else found
    formula.type, formula.columns, formula.unrounded = found, tuple(typed.columns), unrounded
    return formula


def _lowered(typed: Inference, condition: bool) -> Formula:
    formula = Formula.of(lower(typed.root, typed.nodes, condition))
    if not formula.readable.isprintable():
        formula = Formula(on_one_line(formula.readable), formula.rounds)
    parentheses = formula.readable.count("(")
    try:
        if parentheses > MAX_NESTING:
            parse(formula.text)  # only the parser counts spare parentheses as nesting
        elif parentheses + 8 * formula.readable.count("ROUND(") > MAX_NESTING // 4:
            limit_depth(expand_rounding(formula.tree) if formula.rounds else formula.tree)
    except FormulaError as error:
        message = f"once written in Savant's own functions, {error.message}"
        raise FormulaError(message, (0, len(typed.root.source)), error.help, error.code) from None
    return formula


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
            others = [
                found for found in findings if found.at != text or not _misread_within(found, start, end)
            ]
            if len(others) < len(findings):
                message = f"the column name `{name}` needs backticks"
                bare_name = Finding(
                    "error",
                    "bare-name",
                    message,
                    f"write {column(name)}",
                    text,
                    (start, end),
                    name,
                    column(name),
                )
                findings = [*others, bare_name]
    return findings


def _misread_within(finding: Finding, start: int, end: int) -> bool:
    misread = finding.code in ("formula-syntax", "unknown-column", "unknown-function")
    return misread and finding.span is not None and start <= finding.span[0] < end
