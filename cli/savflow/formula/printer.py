"""Writes trees, names and values as formula text."""

from __future__ import annotations

import re
from datetime import date, datetime

from savflow.formula import tree
from savflow.formula.parser import ATOM, COMPARISON, NOT, PRECEDENCE, SIGN
from savflow.formula.tree import Expr, Value

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}


def column(name: str) -> str:
    return f"`{name}`"


def literal(value: Value | date) -> str:
    """In plain characters and plain decimals: Savant is not known to read `\\u00e9` or `1e-05`."""
    if isinstance(value, str):
        return '"' + re.sub(r'[\\"\x00-\x1f]', _escaped, value) + '"'
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, datetime):
        return f'TO_DATETIME("{value.isoformat(" ")}")'
    if isinstance(value, date):
        return f'TO_DATE("{value.isoformat()}")'
    text = repr(value)
    if "e" not in text:
        return text
    from decimal import Decimal

    text = format(Decimal(text), "f")
    return text if "." in text else text + ".0"


def show(node: Expr) -> str:
    """The text that parses to this tree."""
    match node:
        case tree.Literal():
            return literal(node.value)
        case tree.Name():
            return column(node.name)
        case tree.Param():
            return f"@{node.name}"
        case tree.Call():
            return f"{node.name}({', '.join(map(show, node.arguments))})"
        case tree.Negate():
            return "-" + _above(SIGN, node.operand)
        case tree.Not():
            return "NOT " + _above(COMPARISON, node.operand)
        case tree.Interval():
            return f"INTERVAL {show(node.count)} {node.unit.upper()}"
        case tree.Arithmetic():
            first, *rest = (_above(precedence(node), operand) for operand in node.operands)
            return first + "".join(f" {sign} {text}" for sign, text in zip(node.operators, rest, strict=True))
        case tree.Comparison():
            return f"{_above(COMPARISON, node.left)} {node.operator} {_above(COMPARISON, node.right)}"
        case tree.Is():
            return f"{_above(COMPARISON, node.operand)} {node.test}"
        case tree.Logic():
            # AND inside OR gets parentheses too, since Savant does not state which binds tighter.
            return f" {node.operator} ".join(_above(NOT - 1, operand) for operand in node.operands)
    assert isinstance(node, tree.Case)
    branches = "".join(f" WHEN {show(condition)} THEN {show(result)}" for condition, result in node.branches)
    return f"CASE{branches}{'' if node.otherwise is None else ' ELSE ' + show(node.otherwise)} END"


def precedence(node: Expr) -> int:
    """How tightly a node's text holds together."""
    match node:
        case tree.Arithmetic():
            return PRECEDENCE[node.operators[0]]
        case tree.Logic():
            return PRECEDENCE[node.operator]
        case tree.Comparison() | tree.Is():
            return COMPARISON
        case tree.Not():
            return NOT
        case tree.Negate():
            return SIGN
    return ATOM


def _above(level: int, node: Expr) -> str:
    return show(node) if precedence(node) > level else f"({show(node)})"


def _escaped(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04x}"
