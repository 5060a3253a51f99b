"""Warns about formulas that are valid, but risky or not known to work in Savant."""

import re

from savflow.core.columns import FLOAT_DIGITS, INTEGER, NUMBER, name_key
from savflow.formula.functions import constant, function
from savflow.formula.inference import Inference, excerpt, operator_text
from savflow.formula.printer import column, literal, show
from savflow.formula.tree import SUM, Arithmetic, Call, Comparison, Expr, Literal, Name, Negate

_YEARS = range(1900, 2100)


def advise(typed: Inference) -> None:
    for node in typed.nodes:
        if isinstance(node, Call):
            _call(typed, node)
        elif isinstance(node, Comparison):
            _comparison(typed, node)
        elif isinstance(node, Literal) and isinstance(node.value, str):
            _escapes(typed, node)
        elif isinstance(node, Arithmetic):
            _bare_years(typed, node)


def _bare_years(typed: Inference, node: Expr) -> None:
    """Columns are often named for years, and `2025 - 2024` is 1 on every row."""
    for operand in node.children:
        year = operand.value if isinstance(operand, Literal) else None
        if isinstance(year, int) and year in _YEARS and (named := typed.schema.find(str(year))):
            message = f"{year} is a number here, and not the column of that name"
            typed.warning(
                "bare-name", message, operand, f"for the column, write {column(named.name)}", named.name
            )


def _call(typed: Inference, node: Call) -> None:
    found, arguments = function(node.name), node.arguments
    if found is None or not found.takes(len(arguments)):
        return
    if found.entry["standing"] == "listed":
        message = f"{node.name} is outside the functions that Savant's toolkit recommends"
        help = found.entry.get("instead", "preview this step in Savant before relying on it")
        typed.warning("unrecommended-function", message, node, help, node.name)
    if node.name == "DATE_ADD" and arguments[1].type.in_savant == NUMBER:
        count = excerpt(arguments[1])
        message = f"{count} is a number, and what DATE_ADD does with a fraction is not known"
        typed.warning("unverified-formula", message, arguments[1], f"write TO_INTEGER({count})", count)
    elif node.name == "COALESCE" and typed.report.savant_file and node.type == NUMBER:
        default = arguments[-1]
        if isinstance(default, Literal) and default.type == INTEGER:
            message = "an integer default for a number may count as a second type"
            typed.warning("unverified-formula", message, default, f"write {default.value}.0", node.name)


def _comparison(typed: Inference, node: Comparison) -> None:
    if "nlike" in operator_text(node):
        typed.warning(
            "unverified-formula", "Savant is not known to read `nlike`", node, "write NOT LIKE", "nlike"
        )
    if all(isinstance(side, Literal) for side in node.children):
        _bare_years(typed, node)
    for side, other in (node.children, node.children[::-1]):
        if isinstance(side, Literal) and isinstance(other, Literal) and isinstance(side.value, str):
            if named := typed.schema.find(side.value):
                message = f"{literal(side.value)} is text, so this comparison is the same on every row"
                help = f"for the column, write {column(named.name)}"
                typed.warning("quoted-column", message, side, help, side.value)
                return
        elif _inexact(typed, side) and (node.operator in ("=", "!=") or _is_tolerance(side, other)):
            message = f"{excerpt(side)} is not rounded, so this test can miss: 0.1 + 0.2 is not 0.3 in floats"
            fix = "ROUND(({}) * 100) / 100" if typed.report.savant_file else "ROUND({}, 2)"
            help = "write " + fix.format(excerpt(side))
            typed.warning("unrounded-comparison", message, side, help, excerpt(side))
            return


def is_unrounded_sum(typed: Inference, node: Expr) -> bool:
    """Whether a formula's result is worth remembering as inexact. Products are seldom compared."""
    if isinstance(node, Arithmetic):
        return node.precedence == SUM and _inexact(typed, node)
    return _inexact(typed, node) and all(is_unrounded_sum(typed, child) for child in node.children)


def _inexact(typed: Inference, node: Expr) -> bool:
    """Whether the node is float arithmetic whose last digits can be off."""
    if isinstance(node, Name):
        return name_key(node.name) in typed.schema.unrounded and node.type == NUMBER
    if isinstance(node, Arithmetic) and node.type == NUMBER:
        # One division of whole numbers gives the nearest float, so ROUND(x * 100) / 100 is exact.
        whole = all(operand.type == INTEGER for operand in node.children)
        return not (whole and "/" not in node.operators[:-1])
    if isinstance(node, Negate) or (isinstance(node, Call) and node.name == "ABS"):
        return any(_inexact(typed, child) for child in node.children)
    return False


def _is_tolerance(side: Expr, limit: Expr) -> bool:
    """Whether a difference is compared with a limit that amounts in cents can equal exactly."""
    value = constant(limit)
    if isinstance(value, int | float) and (round(value, 2) != value or abs(value) > 10**FLOAT_DIGITS):
        return False
    if isinstance(side, Call):
        return True
    difference = isinstance(side, Name) or (isinstance(side, Arithmetic) and "-" in side.operators)
    return difference and isinstance(value, float) and 0 < abs(value) < 1


def _escapes(typed: Inference, node: Literal) -> None:
    written = show(node)
    # A control character has no other spelling.
    if "\\u" in written and re.search(r"\\u(?!00[01])[0-9a-fA-F]{4}", written.replace("\\\\", "")):
        message = "Savant is not known to decode `\\u` escapes"
        typed.warning("unverified-formula", message, node, f"write {literal(node.value)}", "\\u")
