"""`ROUND(x, digits)` of a float, written with the `ROUND` of one argument that Savant's validator takes."""

import math

from savflow.core.columns import FLOAT_DIGITS
from savflow.formula.tree import Expr, fn, if_

# Adding this and taking it off again rounds to about eight places. That makes up for what
# subtraction loses: 1000.005 - 1000 is 0.004999999999995.
_SHIFT = 100_000_000


def rounded_float(value: Expr, digits: int) -> Expr:
    """The arithmetic that Savant and local runs both use. Halves go away from zero."""
    if digits > 0:
        # A large half can be stored just under itself. A scale two floats above 100 lifts it back.
        units = value * math.nextafter(math.nextafter(10.0**digits, math.inf), math.inf)
    else:
        units = value / 10**-digits if digits else value
    whole = fn.round(units + _SHIFT - _SHIFT)
    result = whole / 10**digits if digits > 0 else whole * 10.0**-digits
    # Past a float's reliable digits there is nothing to round, and the units may not fit an integer.
    return if_(fn.abs(value) < rounding_limit(digits), result, value)


def rounding_limit(digits: int) -> float:
    return 10.0 ** (FLOAT_DIGITS - digits) / 2
