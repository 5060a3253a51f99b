"""Savant's expression language: parse, type, print. `formula.sql` translates it, and loads on demand."""

from savflow.formula.checker import Formula, check
from savflow.formula.parser import parse
from savflow.formula.printer import column, literal, show
from savflow.formula.reading import canonical, columns_in, parameters_in
from savflow.formula.tokens import FormulaError
from savflow.formula.tree import Expr

__all__ = [
    "Expr",
    "Formula",
    "FormulaError",
    "canonical",
    "check",
    "column",
    "columns_in",
    "literal",
    "parameters_in",
    "parse",
    "show",
]
