"""A Pratt parser for formulas. Written out, because a parser library would double the start-up time."""

from __future__ import annotations

import math
from functools import lru_cache

from savflow.formula import tree
from savflow.formula.tokens import FormulaError, Token, text_value, tokenize
from savflow.formula.tree import Expr

MAX_NESTING = 100
INTERVAL_UNITS = ("hour", "day", "week", "month", "quarter", "year")

# How tightly each kind of operator binds.
OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, ATOM = range(1, 9)
PRECEDENCE = {
    "OR": OR,
    "AND": AND,
    **dict.fromkeys(("=", "!=", "<", "<=", ">", ">=", "IS", "LIKE", "NLIKE", "NOT LIKE"), COMPARISON),
    "+": SUM,
    "-": SUM,
    "*": PRODUCT,
    "/": PRODUCT,
}

# Each comparison with the one that says the same of its sides the other way round.
MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_CONSTANTS = {"NULL": None, "TRUE": True, "FALSE": False}
_LARGEST_INTEGER = 2**63 - 1


@lru_cache(maxsize=4096)
def parse(text: str) -> Expr:
    """The tree of a formula. Raises `FormulaError` at the first mistake in its grammar."""
    parser = _Parser(text)
    root = parser.expression()
    parser.expect("end", "an operator")
    if len(parser.tokens) > MAX_NESTING:
        _limit_depth(root)
    return root


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self.position = 0
        self.nesting = 0

    def expression(self, above: int = 0) -> Expr:
        """Reads on for as long as the operators bind tighter than `above`."""
        start = self.tokens[self.position].start
        self.nesting += 1
        # Twice the limit, because parentheses count here but add no level to the tree.
        if self.nesting > 2 * MAX_NESTING:
            raise _too_deep((start, start + 1))
        left = self._operand()
        while (precedence := PRECEDENCE.get(operator := self._operator(), 0)) > above:
            if precedence == COMPARISON:
                left = self._comparison(left, operator, start)
            elif precedence < COMPARISON:
                left = self._logic(left, operator, start)
            else:
                left = self._arithmetic(left, precedence, start)
        self.nesting -= 1
        return left

    def expect(self, kind: str, wanted: str, opener: Token | None = None) -> None:
        if not self._take(kind):
            raise self._mistake(wanted, opener)

    def _take(self, kind: str) -> bool:
        found = self.tokens[self.position].kind == kind
        self.position += found
        return found

    def _since(self, start: int) -> tuple[int, int]:
        return start, self.tokens[self.position - 1].end

    def _mistake(self, wanted: str, opener: Token | None = None) -> FormulaError:
        from savflow.formula.syntax_errors import explain

        return explain(self.text, self.tokens, self.position, wanted, opener)

    def _operator(self) -> str:
        """The operator that comes next. `LIKE` is one only here, so a column may be named so."""
        token = self.tokens[self.position]
        if token.kind == "word" and token.text.upper() in ("LIKE", "NLIKE"):
            return token.text.upper()
        if token.kind == "NOT" and self.tokens[self.position + 1].text.upper() == "LIKE":
            return "NOT LIKE"
        return token.kind

    def _comparison(self, left: Expr, operator: str, start: int) -> Expr:
        self.position += len(operator.split())
        if operator != "IS":
            right = self.expression(COMPARISON)
            return tree.Comparison(
                "NOT LIKE" if operator == "NLIKE" else operator, left, right, self._since(start)
            )
        test = "IS NOT" if self._take("NOT") else "IS"
        for constant in _CONSTANTS:
            if self._take(constant):
                return tree.Is(left, f"{test} {constant}", self._since(start))
        raise self._mistake(f"`NULL`, `TRUE` or `FALSE` after `{test}`")

    def _logic(self, left: Expr, operator: str, start: int) -> Expr:
        terms = [left]
        while self._take(operator):
            terms.append(self.expression(PRECEDENCE[operator]))
        operands: list[Expr] = []
        for term in terms:
            operands += (
                term.operands if isinstance(term, tree.Logic) and term.operator == operator else (term,)
            )
        return tree.Logic(operator, tuple(operands), self._since(start))

    def _arithmetic(self, left: Expr, precedence: int, start: int) -> Expr:
        operands, operators = [left], []
        if isinstance(left, tree.Arithmetic) and PRECEDENCE[left.operators[0]] == precedence:
            operands, operators = list(left.operands), list(left.operators)
        while PRECEDENCE.get(operator := self.tokens[self.position].kind) == precedence:
            self.position += 1
            operators.append(operator)
            operands.append(self.expression(precedence))
        return tree.Arithmetic(tuple(operands), tuple(operators), self._since(start))

    def _operand(self) -> Expr:
        token = self.tokens[self.position]
        kind, span = token.kind, token.span
        self.position += 1
        if kind == "name" and token.text[1:-1].strip():
            return tree.Name(token.text[1:-1], span)
        if kind in ("word", "AND", "OR") and token.text[0] not in "&|" and self._take("("):
            return self._call(token)
        if kind == "word":
            return tree.Name(token.text, span)
        if kind == "number":
            return tree.Literal(_number(token), span)
        if kind == "text":
            return tree.Literal(text_value(token), span)
        if kind == "(":
            inner = self.expression()
            self.expect(")", "an operator or `)`", token)
            return inner
        if kind in _CONSTANTS:
            return tree.Literal(_CONSTANTS[kind], span)
        if kind == "parameter":
            return tree.Param(token.text[1:], span)
        if kind == "-":
            return self._negated(token)
        if kind == "NOT":
            return tree.Not(self.expression(NOT), self._since(token.start))
        if kind == "CASE":
            return self._case(token)
        if kind == "INTERVAL":
            return self._interval(token)
        self.position -= 1
        raise self._mistake("a value")

    def _negated(self, sign: Token) -> Expr:
        operand = self.expression(SIGN)
        value = operand.value if isinstance(operand, tree.Literal) else None
        if isinstance(value, int | float) and not isinstance(value, bool):
            return tree.Literal(0 - value, self._since(sign.start))
        return tree.Negate(operand, self._since(sign.start))

    def _call(self, name: Token) -> tree.Call:
        opener = self.tokens[self.position - 1]
        arguments = []
        if not self._take(")"):
            arguments.append(self.expression())
            while self._take(","):
                arguments.append(self.expression())
            self.expect(")", "an operator, `,` or `)`", opener)
        return tree.Call(name.text.upper(), tuple(arguments), self._since(name.start))

    def _case(self, opener: Token) -> tree.Case:
        branches: list[tuple[Expr, Expr]] = []
        self.expect("WHEN", "`WHEN`")
        while not branches or self._take("WHEN"):
            condition = self.expression()
            self.expect("THEN", "an operator or `THEN`")
            branches.append((condition, self.expression()))
        otherwise = self.expression() if self._take("ELSE") else None
        self.expect("END", "`WHEN`, `ELSE` or `END`" if otherwise is None else "`END`", opener)
        return tree.Case(tuple(branches), otherwise, self._since(opener.start))

    def _interval(self, opener: Token) -> tree.Interval:
        if self.tokens[self.position].kind not in ("number", "parameter", "-"):
            raise self._mistake("a whole number")
        count = self._operand()
        unit = self.tokens[self.position].text.lower()
        if unit not in INTERVAL_UNITS:
            raise self._mistake(f"one of {', '.join(INTERVAL_UNITS).upper()}")
        self.position += 1
        return tree.Interval(count, unit, self._since(opener.start))


def _number(token: Token) -> int | float:
    value = float(token.text)
    if math.isinf(value):
        raise FormulaError("this number is too large", token.span, "a number has at most 308 digits")
    if token.text.isdigit() and (whole := int(token.text.lstrip("0") or "0")) <= _LARGEST_INTEGER:
        return whole
    return value


def _limit_depth(root: Expr) -> None:
    level = [root]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in node.children]
    if level:
        raise _too_deep(level[0].span)


def _too_deep(span: tuple[int, int]) -> FormulaError:
    help = "compute an inner part in a column of its own, or turn nested IFs into one CASE"
    return FormulaError(f"this formula is nested more than {MAX_NESTING} levels deep", span, help, "limit")
