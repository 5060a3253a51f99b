"""`ROUND(x, digits)`, which Savant lacks, written in the functions that its toolkit recommends."""

import math
from contextlib import suppress

from savflow.formula.parser import parse
from savflow.formula.printer import show
from savflow.formula.tokens import FormulaError
from savflow.formula.tree import Arithmetic, Call, Comparison, Expr, Literal, fn, if_

# A float has 15 reliable significant digits. Past those, there is nothing to round.
MAX_DIGITS = 15
# A little over a half, to make up for what subtraction loses: 1000.005 - 1000 is 0.004999999999995.
_HALF = 0.500000009


class Rounded(Call):
    """A `ROUND` with digits after the passes. It is always a number, even if its value is an integer."""

    def __init__(self, value: Expr, digits: int) -> None:
        super().__init__("ROUND", (value, Literal(digits)))
        self.digits = digits

    def expanded(self) -> Expr:
        """The arithmetic that Savant and local runs both use. Halves go away from zero."""
        value, digits = self.children[0], self.digits
        size = fn.abs(value)
        if digits > 0:
            # 1.005 is stored just under its half. A scale two floats above 100 lifts it back, at any size.
            units = size * math.nextafter(math.nextafter(10.0**digits, math.inf), math.inf) + _HALF
        elif digits == 0:
            units = size + _HALF
        else:
            units = (size + parse(f"{10**-digits // 2}.000000009")) / 10**-digits
        # From 5e14 units up, that scale would add a whole one. There, dividing by zero keeps the value.
        divisor = if_(size < 10.0 ** (MAX_DIGITS - digits) / 2, 10 ** max(digits, 0), 0)
        # The sign multiplies FLOOR's integer, which has no negative zero.
        result = if_(value < 0, -1, 1) * fn.floor(units) / divisor
        return fn.coalesce(result * 10**-digits if digits < 0 else result, value)


def expand_rounding(root: Expr) -> Expr:
    return root.transform(lambda node: node.expanded() if isinstance(node, Rounded) else node)


def from_savant(text: str) -> Expr | str:
    """A formula in a Savant file, with each rounding that savflow built as a `Rounded` node again."""
    if str(_HALF) in text:
        with suppress(FormulaError):
            return parse(text).transform(_recognized)
    return text


def _recognized(node: Expr) -> Expr:
    match node.children:
        case Arithmetic(
            children=(_, _, Call(children=(Comparison(right=Literal(value=float(limit))), _, _)))
        ), value:
            if 0.5 <= limit < 10.0**MAX_DIGITS:
                rounded = Rounded(value, MAX_DIGITS - round(math.log10(limit)))
                return rounded if show(rounded.expanded()) == show(node) else node
    return node
