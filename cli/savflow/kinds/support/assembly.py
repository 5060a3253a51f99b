"""Helps a kind that writes its own steps: it checks what the user typed, and then builds on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from savflow import formula
from savflow.core.columns import BROKEN, Column, DataType, Schema
from savflow.core.diagnostics import Report
from savflow.graph.expansion import Expansion
from savflow.graph.model import Stream
from savflow.kinds.support.worksheet import Name, Worksheet, free_prefix
from savflow.steps.base import MAIN, Step


class Assembly:
    """The user's mistakes must be reported first. The steps added here then have nothing to say."""

    def __init__(self, expansion: Expansion, taken: Iterable[str] = ()) -> None:
        """Working columns get a prefix that none of the `taken` names has."""
        self.expansion = expansion
        self.prefix = free_prefix("Calc", taken)
        self._parts: Counter[str] = Counter()

    def sheet(self) -> Worksheet:
        return Worksheet(self.prefix)

    def add(self, part: str, step: Step, *inputs: Stream) -> Stream:
        """With an empty `part`, the step stands for the node."""
        self._parts[part] += 1
        numbered = part if self._parts[part] == 1 else f"{part} {self._parts[part]}"
        findings = self.expansion.report.findings
        before = len(findings)
        stream = self.expansion.add(step, *inputs, part=numbered, quiet=True)
        # Advice on the user's own formulas was given where they were typed.
        findings[before:] = [finding for finding in findings[before:] if finding.severity == "error"]
        return stream

    def calculate(self, part: str, sheet: Worksheet, rows: Stream) -> Stream:
        """Adds the sheet's columns, if it has any."""
        step = sheet.step()
        return self.add(part, step, rows) if step.edits else rows

    def working_columns(self, rows: Stream) -> list[str]:
        return [name for name in rows.schema.names if name.startswith(self.prefix)]


def give_up(expansion: Expansion, branches: Sequence[str] = (MAIN,)) -> None:
    """Hands on unknown columns, about which the nodes that follow say nothing."""
    expansion.outputs = {branch: Stream(expansion.node.id, branch, BROKEN) for branch in branches}


def cannot_build(expansion: Expansion, *inputs: Stream, branches: Sequence[str] = (MAIN,)) -> bool:
    """Gives up if there is a mistake, here or upstream."""
    failed = expansion.report.failed or any(stream.schema.broken for stream in inputs)
    if failed:
        give_up(expansion, branches)
    return failed


def formula_column(name: str, schema: Schema, report: Report, types: Sequence[DataType] = ()) -> Column:
    """Resolves a column that a generated formula will read. Its name is a `Name`."""
    column = report.column(schema, name)
    if "`" in column.name:
        help = "rename it in its source"
        report.error("invalid-value", "a formula cannot read a name with a backtick", name, help)
    elif column.type == "binary" or (types and column.type not in (*types, "unknown")):
        wanted = " or ".join(types) or "one that a formula can read"
        message = f"`{column.name}` is of the type {column.type}, not {wanted}"
        report.error("type-mismatch", message, name, "change its type in its source, or in a transform")
    else:
        return Column(Name(column.name), column.type)
    return Column(Name(column.name), "unknown")


def condition(text: str, schema: Schema, report: Report) -> str:
    """Checks a condition that the user typed, and gives it ready to be part of a formula."""
    formula.check(text, schema, report, condition=True)
    return f"({text})"


def only_where(conditions: Sequence[str], value: str) -> str:
    """Null on the other rows, which every aggregate then skips."""
    return f"CASE WHEN {' AND '.join(conditions)} THEN {value} END" if conditions else value


def draft_column(schema: Schema, *types: DataType, unless: Sequence[str] = ()) -> str | None:
    """The first column of these types, or of any, that a formula can read."""
    usable = [each for each in schema if "`" not in each.name and each.name not in unless]
    found = (each.name for wanted in types for each in usable if each.type == wanted)
    return next(found, None) if types else next((each.name for each in usable if each.type != "binary"), None)
