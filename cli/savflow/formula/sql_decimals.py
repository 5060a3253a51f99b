"""SQL for decimals that is exact on both engines, or stops. `Dialect.type` gives a decimal's width."""

from collections.abc import Sequence

from savflow.core.columns import DataType, decimal
from savflow.core.dialect import Dialect, Spelling
from savflow.formula.sql_templates import guarded

# Of two whole numbers, with halves going away from zero.
_ROUNDED_QUOTIENT: Spelling = {
    "duckdb": "((2 * CAST({0} AS {integer}) + sign({0}) * abs(CAST({1} AS {integer})))"
    " // (2 * CAST({1} AS {integer})))",
    # Spark divides decimals to 18 places, so the remainder is taken off first.
    "spark": "(({0} - {0} % {1}) / {1} + CASE WHEN abs({0} % {1}) >= abs({1}) - abs({0} % {1})"
    " THEN CAST(sign({0}) * sign({1}) AS INTEGER) ELSE 0 END)",
}


def decimal_literal(digits: str, data_type: DataType, dialect: Dialect) -> str:
    return f"CAST('{digits}' AS {dialect.type(data_type)})"


def added(terms: Sequence[str], signs: Sequence[str], dialect: Dialect) -> str:
    """The terms have one type."""
    template = "({0}" + "".join(f" {sign} {{{at}}}" for at, sign in enumerate(signs, start=1)) + ")"
    return guarded(template, terms, dialect)


def multiplied(factors: Sequence[str], dialect: Dialect) -> str:
    """The factors are decimals, whose places add up."""
    if len(factors) == 1:
        return factors[0]
    return guarded("(" + " * ".join(f"{{{at}}}" for at in range(len(factors))) + ")", factors, dialect)


def rounded(sql: str, digits: int, dialect: Dialect) -> str:
    return guarded(f"CAST(round({{0}}, {digits}) AS {dialect.type(decimal(max(digits, 0)))})", [sql], dialect)


def rounded_quotient(
    factors: Sequence[tuple[str, int]], divisors: Sequence[tuple[str, int]], digits: int, dialect: Dialect
) -> str:
    """Each operand is a decimal's SQL with its places. Neither engine divides decimals exactly."""
    shift = digits - sum(scale for _, scale in factors) + sum(scale for _, scale in divisors)
    top, bottom = _units(factors, max(shift, 0), dialect), _units(divisors, max(-shift, 0), dialect)
    whole = dialect.type(decimal(0))
    quotient = dialect.spell(
        _ROUNDED_QUOTIENT, "{0}", "{1}", integer="BIGINT" if dialect.is_narrow else "HUGEINT"
    )
    template = f"CAST({quotient} AS {whole})"
    units = guarded(template, [top, f"NULLIF({bottom}, 0)"], dialect)
    result = multiplied([units, _power_of_ten(-digits, dialect)], dialect) if digits else units
    return f"CAST({result} AS {dialect.type(decimal(max(digits, 0)))})"


def _units(factors: Sequence[tuple[str, int]], shift: int, dialect: Dialect) -> str:
    """The product in whole units of its last place, times ten to the `shift`."""
    whole = dialect.type(decimal(0))
    counts = [
        f"CAST({multiplied([sql, _power_of_ten(scale, dialect)], dialect)} AS {whole})" if scale else sql
        for sql, scale in factors
    ]
    counts += [_power_of_ten(shift, dialect)] if shift else []
    return f"CAST({multiplied(counts, dialect)} AS {whole})"


def _power_of_ten(exponent: int, dialect: Dialect) -> str:
    digits = f"{10**exponent}" if exponent >= 0 else "0." + "1".rjust(-exponent, "0")
    return decimal_literal(digits, decimal(max(-exponent, 0)), dialect)
