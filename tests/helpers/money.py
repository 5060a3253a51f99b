"""Random amounts and formulas on them, with the exact values that Python's `decimal` gives."""

import operator
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

EXACT = Context(prec=80)
COLUMNS = {"A": 2, "B": 2, "C": 4, "Rate": 6, "Qty": None}  # each with its places; None for an integer
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Term(NamedTuple):
    """`value` takes a row and a list, to which it adds every decimal on the way to its result."""

    text: str
    scale: int
    value: Callable


def amount(chance, scale, most_digits=11):
    """Of any size up to 100 billion, and often ending in 5 or 50, which makes exact halves."""
    units = chance.randrange(10 ** (chance.randint(0, most_digits) + scale))
    if chance.random() < 0.5:
        step = 10 ** chance.randint(1, scale)
        units = units // step * step + step // 2
    return Decimal(units * chance.choice((1, 1, -1))).scaleb(-scale)


def random_row(chance):
    first = amount(chance, 2)
    # A difference of two close, large balances is where floats lose the most.
    second = chance.choice((amount(chance, 2), first + amount(chance, 2, 3), -first))
    rate = chance.choice((abs(amount(chance, 6, 1)), Decimal(chance.randrange(17) * 125_000).scaleb(-6)))
    row = {"A": first, "B": second, "C": amount(chance, 4, 9), "Rate": rate, "Qty": chance.randint(-3, 12)}
    return {name: None if chance.random() < 0.02 else value for name, value in row.items()}


def rounded(value, digits):
    """Of a `Decimal` or a `Fraction`, with halves going away from zero."""
    value = Fraction(value)
    with localcontext(EXACT):
        exact = Decimal(value.numerator) / value.denominator
        return exact.quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP)


def printed(value, scale):
    return "" if value is None else f"{abs(value) if not value else Decimal(value):.{scale}f}"


def digits_of(value):
    return len(value.as_tuple().digits)


def column(name, scale):
    return _term(f"`{name}`", scale, lambda row, seen: row[name])


def random_formula(chance, columns, depth=3):
    """A decimal. `columns` gives each name's places, or None for an integer."""
    decimals = [name for name, scale in columns.items() if scale is not None]

    def decimal(depth):
        if depth == 0 or chance.random() < 0.15:
            name = chance.choice(decimals)
            return column(name, columns[name])
        made = chance.choice((summed, summed, product, product, rounding, rounding, quotient, picked))(
            depth - 1
        )
        return made if made.scale <= 10 else decimal(depth)

    def operand(depth):
        if chance.random() < 0.7:
            return decimal(depth)
        if chance.random() < 0.3 and "Qty" in columns:
            return column("Qty", 0)
        text = chance.choice(("0.5", "0.15", "1.10", "2", "100", "0.125", "12", "0.0725"))
        return _term(text, len(text.partition(".")[2]), lambda row, seen: Decimal(text))

    def summed(depth):
        terms = [decimal(depth), *(operand(depth) for _ in range(chance.choice((1, 1, 2, 5))))]
        chance.shuffle(terms)
        return _chain(terms, chance.choices("+-", k=len(terms) - 1), max(term.scale for term in terms))

    def product(depth):
        terms = [decimal(depth), *(operand(0) for _ in range(chance.choice((1, 1, 2))))]
        chance.shuffle(terms)
        return _chain(terms, "*" * (len(terms) - 1), sum(term.scale for term in terms))

    def rounding(depth):
        inner, digits = decimal(depth), chance.choice((2, 2, 2, 0, 1, 4, -2))
        return _applied(f"ROUND({{}}, {digits})", max(digits, 0), lambda x: rounded(x, digits), inner)

    def quotient(depth):
        top, bottom, digits = decimal(depth), operand(0), chance.choice((0, 2, 2, 4))
        factor = chance.choice((1, 1, 100))

        def value(row, seen):
            one, other = top.value(row, seen), bottom.value(row, seen)
            if one is None or not other:
                return None
            seen.append(rounded(one * factor, max(top.scale, digits + bottom.scale)))  # what is divided
            return rounded(Fraction(one) * factor / Fraction(other), digits)

        return _term(f"ROUND({top.text} / {bottom.text}{' * 100' * (factor > 1)}, {digits})", digits, value)

    def picked(depth):
        one, other = decimal(depth), decimal(0)
        scale = max(one.scale, other.scale)

        def choose(row, seen):
            first, second = one.value(row, seen), other.value(row, seen)
            return first if None not in (first, second) and first >= second else second

        def first_filled(row, seen):
            first, second = one.value(row, seen), other.value(row, seen)
            return second if first is None else first

        return chance.choice(
            (
                _applied("ABS({})", one.scale, abs, one),
                _applied("(-{})", one.scale, operator.neg, one),
                _term(f"IF({one.text} >= {other.text}, {one.text}, {other.text})", scale, choose),
                _term(f"COALESCE({one.text}, {other.text})", scale, first_filled),
            )
        )

    return decimal(depth)


def _term(text, scale, compute):
    def value(row, seen):
        with localcontext(EXACT):
            found = compute(row, seen)
        if found is None:
            return None
        seen.append(found := rounded(found, scale))
        return found

    return Term(text, scale, value)


def _applied(form, scale, function, inner):
    def value(row, seen):
        found = inner.value(row, seen)
        return None if found is None else function(found)

    return _term(form.format(inner.text), scale, value)


def _chain(terms, signs, scale):
    def value(row, seen):
        values = [term.value(row, seen) for term in terms]
        if None in values:
            return None

        def step(total, pair):
            seen.append(rounded(total, scale) if signs[0] != "*" else total)
            seen.append(rounded(pair[1], scale) if signs[0] != "*" else total)
            return _OPERATORS[pair[0]](total, pair[1])

        return reduce(step, zip(signs, values[1:], strict=True), values[0])

    text = terms[0].text + "".join(
        f" {sign} {term.text}" for sign, term in zip(signs, terms[1:], strict=True)
    )
    return _term(f"({text})", scale, value)
