"""SQL for a float without its noise. A run compares what follows from that with what follows from the float.

A value is moved only where it is too close to a short decimal for chance, even in a million rows.
"""

from savflow.core.columns import FLOAT_DIGITS
from savflow.core.dialect import Dialect
from savflow.core.floats import Noise
from savflow.formula.sql_templates import spell

_LAST_DIGITS = "2e-15"  # of the value: about ten roundings
_X = "{0}"


def denoised(sql: str, noise: Noise, dialect: Dialect, *, for_text: bool = False) -> str:
    """Text shows every digit, so `for_text` leaves a value such as 1/3 as it is."""
    to_whole = dialect.spell({"duckdb": "round", "spark": "rint"})

    def rounded(value: str, scale: str) -> str:
        return f"({to_whole}({value} * {scale}) / {scale})"

    def significant(value: str, digits: int) -> str:
        return rounded(value, f"power(1e1, {digits - 1} - floor(log10(greatest(abs({value}), 1e-200))))")

    def is_short(value: str, digits: int, error: str) -> str:
        return f"abs({significant(value, digits)} - {value}) <= abs({value}) * {error}"

    # A half cent is where a rounding turns.
    cents, millionths = rounded(_X, "1e2" if for_text else "2e2"), rounded(_X, "1e6")
    otherwise = _X if for_text else significant(_X, FLOAT_DIGITS)
    cases = [
        (f"NOT (abs({_X}) BETWEEN 1e-200 AND 1e15)", _X),
        (f"abs({_X} - {cents}) <= abs({_X}) * {_LAST_DIGITS}", cents),
    ]
    # For each short decimal: how far noise moves an amount, and how far it moves one with coarse bits.
    targets = [(cents, "3e-8", "9e-5")] + ([] if for_text else [(millionths, "1e-10", "2e-8")])
    if for_text:
        cases.append(
            (f"abs({_X}) < 1e1 AND abs({_X} - {millionths}) <= abs({_X}) * {_LAST_DIGITS}", millionths)
        )
    for target, drift, furthest in (
        targets if noise & (Noise.CANCELS | Noise.RESIDUE | Noise.UNTRACED) else ()
    ):
        gap = f"abs({_X} - {target})"
        # A difference is a multiple of the last bit of its terms, which is also the size of its error.
        grains = f"({_X} / power(2e0, ceil(log2(greatest({gap}, 1e-200) / 4))))"
        near = f"{gap} <= {drift if Noise.DRIFTS in noise else '1e-13'} OR {grains} = {to_whole}({grains})"
        # A real small difference was typed, so it or the value has few digits.
        real = [is_short(_X, 11, _LAST_DIGITS), is_short(gap, 2, "1e-5"), is_short(gap, 6, "1e-10")]
        tests = [f"{gap} <= {furthest}", f"({near})", f"NOT ({' OR '.join(real)})"]
        if not noise & (Noise.RESIDUE | Noise.UNTRACED):
            tests.insert(1, f"{target} <> 0")
        elif not noise & (Noise.RESIDUE | Noise.CANCELS):
            tests.insert(1, f"{target} = 0")  # code may give 32-bit floats, whose bits are all coarse
        cases.append((" AND ".join(tests), target))
    branches = " ".join(f"WHEN {test} THEN {value}" for test, value in cases)
    # Adding zero turns minus zero into zero.
    return spell(f"(CASE {branches} ELSE {otherwise} END + 0e0)", [sql], dialect)
