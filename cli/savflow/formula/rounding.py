"""`ROUND(x, digits)`, which Savant lacks, written in the functions that its toolkit recommends."""

from __future__ import annotations

import math

from savflow.formula.parser import parse
from savflow.formula.printer import literal
from savflow.formula.tokens import FormulaError
from savflow.formula.tree import Arithmetic, Call, Comparison, Expr, Literal, Param

# A float holds 15 significant digits for certain. Past those, there is nothing to round.
MAX_DIGITS = 15

# A shade over a half, for what subtraction loses: 1000.005 - 1000 is 0.004999999999995.
_SHADE = "000000009"


def rounded(value: str, digits: int) -> str:
    """A formula that rounds the formula `value`, with halves going away from zero."""
    if digits > 0:
        # 1.005 is stored just under its half. A scale two floats above 100 lifts it back, at any size.
        scale = math.nextafter(math.nextafter(10.0**digits, math.inf), math.inf)
        units = f"ABS({value}) * {literal(scale)} + 0.5{_SHADE[1:]}"
    elif digits == 0:
        units = f"ABS({value}) + 0.5{_SHADE[1:]}"
    else:
        units = f"(ABS({value}) + {10**-digits // 2}.{_SHADE}) / {10**-digits}"
    # From 5e14 units up, that scale would add a whole one. There, dividing by zero gives the value itself.
    divisor = f"IF(ABS({value}) < {literal(10.0 ** (MAX_DIGITS - digits) / 2)}, {10 ** max(digits, 0)}, 0)"
    back = f" * {10**-digits}" if digits < 0 else ""
    # The sign meets FLOOR's integer, which has no negative zero.
    return f"COALESCE(IF({value} < 0, -1, 1) * FLOOR({units}) / {divisor}{back}, {value})"


def rounded_value(node: Call) -> list[Expr]:
    """Each mention of the value in a call that `rounded` wrote; none for any other call."""
    digits = _digits(node)
    mentions = None if digits is None else _mentions(node, parse(rounded("@value", digits)))
    return mentions if mentions and all(mention == mentions[0] for mention in mentions) else []


def with_round(text: str) -> str:
    """A built formula for people to read, with `ROUND(x, digits)` put back. Building that gives `text`."""
    if _SHADE[1:] not in text:
        return text
    try:
        tree = parse(text)
    except FormulaError:
        return text
    return text[: tree.span[0]] + _folded(text, tree) + text[tree.span[1] :]


def _folded(text: str, node: Expr) -> str:
    position, end = node.span
    # Negative digits stay as built, since an integer would be cast a second time.
    if (digits := _digits(node)) is not None and digits >= 0:
        value = node.children[1]
        if text[position:end] == rounded(text[value.span[0] : value.span[1]], digits):
            return f"ROUND({_folded(text, value)}, {digits})"
    parts = []
    for child in node.children:
        parts += [text[position : child.span[0]], _folded(text, child)]
        position = child.span[1]
    return "".join(parts) + text[position:end]


def _digits(node: Expr) -> int | None:
    """The digits that a node rounds to, if it has the outline of what `rounded` writes."""
    match node.children:
        case Arithmetic(children=(_, _, Call(children=(Comparison() as guard, _, _)), *_)), _:
            limit = guard.right.value if isinstance(guard.right, Literal) else None
            if isinstance(limit, float) and 0.5 <= limit < 10.0 ** (2 * MAX_DIGITS):
                return MAX_DIGITS - round(math.log10(limit))
    return None


def _mentions(node: Expr, shape: Expr) -> list[Expr] | None:
    """What stands in `node` where `shape` has a parameter; None if they differ anywhere else."""
    if isinstance(shape, Param):
        return [node]
    labels = ("value", "name", "operator", "operators")
    same = all(getattr(node, label, None) == getattr(shape, label, None) for label in labels)
    if not same or type(node) is not type(shape) or len(node.children) != len(shape.children):
        return None
    mentions = []
    for child, part in zip(node.children, shape.children, strict=True):
        found = _mentions(child, part)
        if found is None:
            return None
        mentions += found
    return mentions
