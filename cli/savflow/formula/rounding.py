"""`ROUND(x, digits)`, which Savant lacks, written in the functions that its toolkit recommends."""

from __future__ import annotations

import math

from savflow.formula.parser import COMPARISON, parse
from savflow.formula.printer import literal, precedence, show
from savflow.formula.tree import Arithmetic, Call, Comparison, Expr, Literal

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
    # Where the units would pass 15 digits, dividing by zero gives null, and so the value itself.
    divisor = f"IF(ABS({value}) < {literal(10.0 ** (MAX_DIGITS - digits))}, {10 ** max(digits, 0)}, 0)"
    back = f" * {10**-digits}" if digits < 0 else ""
    # The sign meets FLOOR's integer, which has no negative zero.
    return f"COALESCE(IF({value} < 0, -1, 1) * FLOOR({units}) / {divisor}{back}, {value})"


def unrounded(node: Call) -> tuple[Expr, int] | None:
    """The value and digits of a call that `rounded` wrote; None for any other."""
    match node:
        case Call(
            name="COALESCE",
            arguments=(
                Arithmetic(
                    operands=(_, _, Call(arguments=(Comparison(right=Literal(value=float(limit))), _, _)), *_)
                ),
                value,
            ),
        ) if 1 <= limit <= 10.0 ** (2 * MAX_DIGITS) and precedence(value) > COMPARISON:
            digits = MAX_DIGITS - round(math.log10(limit))
            if node == parse(rounded(show(value), digits)):
                return value, digits
    return None
