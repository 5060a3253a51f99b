"""Small formulas that several kinds generate."""

from collections.abc import Sequence

from savflow.formula import Expr, and_, case, if_


def one_if(condition: Expr) -> Expr:
    return if_(condition, 1, 0)


# Savant's toolkit recommends neither LEAST and GREATEST nor an IF with computed branches.
def smaller(first: Expr, second: Expr) -> Expr:
    return (first + one_if(second < first) * (second - first)).parenthesized()


def larger(first: Expr, second: Expr) -> Expr:
    return (first + one_if(second > first) * (second - first)).parenthesized()


def only_where(conditions: Sequence[Expr], value: Expr) -> Expr:
    """Null on the other rows, which every aggregate then skips."""
    return case([(and_(*conditions), value)]) if conditions else value
