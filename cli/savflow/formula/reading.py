"""What diff and lineage ask of a formula's text. It may have mistakes, so none of these fails."""

from collections.abc import Iterator

from savflow.core.columns import name_key
from savflow.formula.parser import parse
from savflow.formula.printer import show_standard
from savflow.formula.tokens import FormulaError, tokenize
from savflow.formula.tree import Expr, Name


def canonical(text: str) -> str:
    """The same for formulas that differ only in spacing, keyword case, quoting or spare parentheses."""
    try:
        return show_standard(parse(text))
    except FormulaError:
        # Such as COUNT(*), which is an aggregate's call and no formula.
        tokens = tokenize(text)[:-1]
        return " ".join(token.text.upper() if token.kind == "word" else token.text for token in tokens)


def columns_in(text: str) -> tuple[str, ...]:
    """The columns that a formula reads, each once, as first spelled."""
    try:
        names = [each.name for each in names_in(parse(text))]
    except FormulaError:
        names = [token.text[1:-1] for token in tokenize(text) if token.kind == "name"]
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name_key(name), name)
    return tuple(first.values())


def parameters_in(text: str) -> tuple[str, ...]:
    """The parameters that a formula reads, each once, without the `@`."""
    return tuple(dict.fromkeys(token.text[1:] for token in tokenize(text) if token.kind == "parameter"))


def names_in(node: Expr) -> Iterator[Name]:
    return (each for each in node.walk() if isinstance(each, Name))
