"""Finds the wizard rules that mean exactly what a condition means, where there are any."""

import re

from savflow import formula
from savflow.core.columns import (
    BINARY,
    BOOLEAN,
    DATE,
    NUMBER,
    STRING,
    TEMPORAL,
    UNKNOWN,
    Column,
    DataType,
    Schema,
    common_type,
)
from savflow.formula.parser import MIRRORED
from savflow.formula.tree import Arithmetic, Call, Comparison, Expr, Interval, Is, Literal, Logic, Name, Not
from savflow.steps.filter.rule_dates import EXACT, When, read_when, when_at
from savflow.steps.filter.rules import BARE_TESTS, NUMBER_PATTERN, PERIOD_TESTS, FilterRule

_BY_SUFFIX = {suffix: op for op, suffix in BARE_TESTS.items()}
_BY_FUNCTION = {"IS_EMPTY": "is_empty", "IS_NULL": "is_null", "NOT_NULL": "not_null"}
_LIKE_TESTS = {("%", "%"): "contains", ("", "%"): "starts_with", ("%", ""): "ends_with"}


def fitting_rules(condition: formula.Formula, schema: Schema) -> tuple[FilterRule, ...]:
    """Empty where the condition must stay a formula, as one with a mistake does."""
    try:
        tree = condition.tree
    except formula.FormulaError:
        return ()
    connector = tree.operator if isinstance(tree, Logic) else "AND"
    fitter, rules = _Fitter(schema), []
    for test in _operands(tree, connector):
        rule = fitter.rule(test)
        if rule is None:
            return ()
        rules.append(rule._replace(joiner=connector.lower()))
    return tuple(rules)


def _operands(node: Expr, connector: str) -> list[Expr]:
    if isinstance(node, Logic) and node.operator == connector:
        return [test for operand in node.children for test in _operands(operand, connector)]
    return [node]


class _Fitter:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def rule(self, node: Expr) -> FilterRule | None:
        match node:
            case Name():
                return self._bare(node, "is_true")
            case Not(operand=Name() as name):
                return self._bare(name, "is_false")
            case Not(operand=Call(name="IS_EMPTY", arguments=[Name() as name])):
                return self._bare(name, "not_empty")
            case Is(operand=Name() as name):
                return self._bare(name, _BY_SUFFIX[node.test])
            case Call(arguments=[Name() as name]) if node.name in _BY_FUNCTION:
                return self._bare(name, _BY_FUNCTION[node.name])
            case Call(name="CONTAINS", arguments=[Name() as name, Literal(value=str(part))]):
                return self._search(name, "contains", part)
            case Not(operand=Call(name="CONTAINS", arguments=[Name() as name, Literal(value=str(part))])):
                return self._search(name, "not_contains", part)
            case Comparison(
                operator="LIKE" | "NOT LIKE", left=Name() as name, right=Literal(value=str(pattern))
            ):
                parts = re.fullmatch(r"(%?)((?:[^%\\]|\\%)+)(%?)", pattern)
                if parts and (op := _LIKE_TESTS.get((parts[1], parts[3]))):
                    op = op if node.operator == "LIKE" else f"not_{op}"
                    return self._search(name, op, parts[2].replace("\\%", "%"))
            case Comparison() if node.operator in MIRRORED:
                return self._compared(node.left, node.operator, node.right) or self._compared(
                    node.right, MIRRORED[node.operator], node.left
                )
        return None

    def _column(self, name: Name, wanted: DataType) -> Column | None:
        """The column, if its type goes with `wanted`. One of unknown type is taken to be of that type."""
        column = self.schema.find(name.name) or (Column(name.name, UNKNOWN) if self.schema.open else None)
        if column is None or common_type(column.type, wanted) is None:
            return None
        return Column(column.name, wanted) if column.type == UNKNOWN else column

    def _rule(self, name: Name, wanted: DataType, op: str, value: str = "") -> FilterRule | None:
        column = self._column(name, wanted)
        if column is None or column.type == BINARY:
            return None
        return FilterRule(column.name, op, value, STRING if column.type == UNKNOWN else column.type)

    def _bare(self, name: Name, op: str) -> FilterRule | None:
        return self._rule(name, BOOLEAN if op.endswith(("_true", "_false")) else UNKNOWN, op)

    def _search(self, name: Name, op: str, part: str) -> FilterRule | None:
        return self._rule(name, STRING, op, part) if _is_safe(part) and "_" not in part else None

    def _compared(self, subject: Expr, op: str, other: Expr) -> FilterRule | None:
        match subject, other:
            case Name() as name, Literal(value=bool(value)):
                return (
                    self._bare(name, "is_true" if value == (op == "=") else "is_false")
                    if op in ("=", "!=")
                    else None
                )
            case Name() as name, Literal(value=str(value)):
                return self._rule(name, STRING, op, value) if _is_safe(value) else None
            case Name() as name, Literal(value=int(number) | float(number)):
                typed = formula.show(other.bare())
                plain = re.fullmatch(NUMBER_PATTERN, typed) and typed.strip("-.") == typed.lstrip("-")
                return self._rule(name, NUMBER, op, typed if plain else formula.literal(number))
            case (
                Call(name="TIME_PERIOD_OFFSET", arguments=[Name() as name, Literal(value=str(period))]),
                Literal(value=int(offset)),
            ):
                test = next((test for test, sign in PERIOD_TESTS.items() if sign == op), None)
                return self._dated(name, test, when_at(offset, period.lower())) if test else None
            case Call(name="TO_DATE", arguments=[Name() as name]), _:
                column = self.schema.find(name.name)
                return self._dated(name, op, _when(other)) if column and column.type in TEMPORAL else None
            case Name() as name, _:
                # A rule cuts a datetime to its day, which changes nothing for these two tests only.
                column = self.schema.find(name.name)
                if op in ("<", ">=") or (column and column.type == DATE):
                    return self._dated(name, op, _when(other))
        return None

    def _dated(self, name: Name, op: str, when: When | None) -> FilterRule | None:
        return self._rule(name, DATE, op, when.words) if when else None


def _is_safe(value: str) -> bool:
    """Savant skips a rule with no value, and does not say how it escapes one."""
    return value.isprintable() and value == value.strip() != "" and '"' not in value and "\\" not in value


def _when(node: Expr) -> When | None:
    match node:
        case Call(name="TODAY", arguments=[]):
            return when_at(0, "day")
        case Arithmetic(
            children=[
                Call(name="TODAY", arguments=[]),
                Interval(operand=Literal(value=int(count)), unit=unit),
            ],
            operators=["+" | "-" as sign],
        ):
            return when_at(-count if sign == "-" else count, unit)
        case Call(name="TO_DATE", arguments=[Literal(value=str(day))]):
            when = read_when(day)
            return when if when and when.operator == EXACT else None
        case Call(
            name="DATE",
            arguments=[Literal(value=int(year)), Literal(value=int(month)), Literal(value=int(date))],
        ):
            return read_when(f"{year:04}-{month:02}-{date:02}")
    return None
