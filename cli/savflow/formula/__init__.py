"""Savant's expression language: parse, type, print. `formula.sql` translates it, and loads on demand."""

from savflow.formula.checker import Formula, Written, check
from savflow.formula.parser import parse, template
from savflow.formula.printer import column, literal, show, show_standard
from savflow.formula.reading import canonical, columns_in, parameters_in
from savflow.formula.tokens import FormulaError
from savflow.formula.tree import Expr, and_, call, case, col, fn, if_, lit, or_

__all__ = [
    "Expr",
    "Formula",
    "FormulaError",
    "Written",
    "and_",
    "call",
    "canonical",
    "case",
    "check",
    "col",
    "column",
    "columns_in",
    "fn",
    "if_",
    "lit",
    "literal",
    "or_",
    "parameters_in",
    "parse",
    "show",
    "show_standard",
    "template",
]
