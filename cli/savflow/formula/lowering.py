"""Turns a checked formula into the text that Savant gets, changing only the parts that must change."""

from __future__ import annotations

import re
from itertools import pairwise

from savflow.formula.functions import CASTS, function, plain_form, section
from savflow.formula.inference import Inference
from savflow.formula.printer import column, literal
from savflow.formula.rounding import rounded
from savflow.formula.tokens import FormulaError, text_value, tokenize
from savflow.formula.tree import Call, Case, Expr, Literal, Name, Param, is_null

# Savant's validator takes a text that is exactly one of these for punctuation.
_PUNCTUATION = (",", "(", ")")
# It sees a condition only by one of these symbols or calls.
_CONDITION_SYMBOLS = ("=", "!=", "<>", "<", "<=", ">", ">=", "&&", "||")
_CONDITION_CALLS = (
    *("NOT_TRUE", "IS_NULL", "NOT_NULL", "IS_EMPTY", "REGEX_MATCH", "CONTAINS", "IN", "LIKE", "NLIKE"),
    *("EQ", "NEQ", "GT", "GTE", "LT", "LTE"),
)
MAX_GROWTH = 200_000  # characters that one call may grow by


def lower(typed: Inference, root: Expr, condition: bool) -> str:
    lowering = _Lowering(typed)
    lowering.run()
    text = typed.text
    if id(root) in lowering.texts:
        text = text[: root.span[0]] + lowering.texts[id(root)] + text[root.span[1] :]
    if not text.isprintable():
        text = _on_one_line(text)
    if condition and not _seen_as_condition(text):
        text = f"({text.strip()}) = true"
    return text


def uncast_null_branches(typed: Inference) -> list[Expr]:
    """Each CASE or IF with a bare NULL branch, which Savant takes only directly inside a cast."""
    calls = (node for node in typed.nodes if isinstance(node, Call) and node.name in CASTS.values())
    cast = {id(argument) for call in calls for argument in call.arguments}
    return [
        node
        for node in typed.nodes
        if isinstance(form := plain_form(node), Case)
        and any(map(is_null, form.results))
        and id(node) not in cast
    ]


class _Lowering:
    def __init__(self, typed: Inference) -> None:
        self.typed = typed
        self.texts: dict[int, str] = {}  # by id, for the nodes that change

    def run(self) -> None:
        typed = self.typed
        uncast = set(map(id, uncast_null_branches(typed))) if "NULL" in typed.text.upper() else ()
        for node in typed.nodes:
            text = self._rewritten(node)
            if text is None and any(id(child) in self.texts for child in node.children):
                text = self._spliced(node)
            if id(node) in uncast and typed.type(node) in CASTS:
                text = f"{CASTS[typed.type(node)]}({text or self._text(node)})"
            if text is not None:
                self.texts[id(node)] = text

    def _text(self, node: Expr) -> str:
        return self.texts.get(id(node)) or self.typed.text[node.span[0] : node.span[1]]

    def _spliced(self, node: Expr) -> str:
        source, (position, end) = self.typed.text, node.span
        parts = []
        for child in node.children:
            if (text := self.texts.get(id(child))) is not None:
                start = child.span[0]
                before = source[position:start]
                touches = (before[-1:].isalnum() and text[0].isalnum()) or before[-1:] == text[0] == "-"
                parts += [before, " " if touches else "", text]
                position = child.span[1]
        return "".join(parts) + source[position:end]

    def _rewritten(self, node: Expr) -> str | None:
        if isinstance(node, Name):
            return None if self.typed.text[node.span[0]] == "`" else column(node.name)
        if isinstance(node, Literal):
            return _accepted_text(node.value) if isinstance(node.value, str) else None
        if isinstance(node, Param) and (parameter := self.typed.parameter(node)):
            if parameter.type == "string":
                return _accepted_text(parameter.text) or literal(parameter.text)
            return f'TO_DATE("{parameter.text}")' if parameter.type == "date" else parameter.text
        if not isinstance(node, Call) or len(node.arguments) < 2:
            return None
        text = self._call(node)
        if text and len(text) > MAX_GROWTH + node.span[1] - node.span[0]:
            message = f"this {node.name} is too long once written in Savant's own functions"
            raise FormulaError(message, node.span, "compute its value in a column of its own first", "limit")
        return text

    def _call(self, node: Call) -> str | None:
        first, second = self._text(node.arguments[0]), self.typed.constant(node.arguments[1])
        if node.name == "ROUND" and isinstance(second, int):
            if self.typed.type(node) != "integer":
                return rounded(first, second)
            return f"({first})" if second >= 0 else f"TO_INTEGER({rounded(first, second)})"
        if node.name in ("TO_DATE", "TO_DATETIME") and isinstance(second, str):
            from savflow.formula.dates import parse_by_pattern

            if self.typed.type(node.arguments[0]) in ("date", "datetime"):
                return f"{node.name}({first})"
            return parse_by_pattern(first, second, self.typed.type(node))
        if second in _PUNCTUATION:
            return self._searching_for_punctuation(node, first, str(second))
        return None

    def _searching_for_punctuation(self, node: Call, subject: str, mark: str) -> str | None:
        """What is searched for may have to be a literal, so here it becomes a regex, not a TRIM."""
        rest = "".join(f", {self._text(argument)}" for argument in node.arguments[2:])
        found = function(node.name)
        if not isinstance(node.arguments[1], Literal | Param):
            return None
        if found and found.kind(1) == "regex":
            return f'{node.name}({subject}, "[{mark}]"{rest})'
        if node.name == "CONTAINS":
            return f'REGEX_MATCH({subject}, "[{mark}]")'
        if node.name == "SPLIT_PART":
            return f'SPLIT_PART(REGEX_REPLACE({subject}, "[{mark}]", "{mark * 2}"), "{mark * 2}"{rest})'
        if node.name == "REPLACE":
            new = self.typed.constant(node.arguments[2])
            if isinstance(new, str) and not re.search(r"[\\$]", new):
                return f'REGEX_REPLACE({subject}, "[{mark}]"{rest})'
            return f'REPLACE(REGEX_REPLACE({subject}, "[{mark}]", "{mark * 2}"), "{mark * 2}"{rest})'
        return None


def _accepted_text(value: str) -> str | None:
    """Another way to write a text that Savant's validator wrongly refuses; None if it takes this one."""
    if value in _PUNCTUATION:
        return f'TRIM("{value} ")'
    if "_" in value:
        # It refuses a withdrawn function's name wherever it stands.
        names = "|".join(section("habits")["withdrawn"]["names"])
        cuts = [match.start() + 1 for match in re.finditer(names, value, re.IGNORECASE)]
        if cuts:
            return f"CONCAT({', '.join(literal(value[a:b]) for a, b in pairwise((0, *cuts, len(value))))})"
    return None


def _on_one_line(text: str) -> str:
    """A line break inside a text becomes its escape; one inside a column's name has to stay."""
    parts, position = [], 0
    for token in tokenize(text)[:-1]:
        gap = text[position : token.start]
        parts.append(gap if gap.isprintable() else " ")
        broken = token.kind == "text" and ("\n" in token.text or "\r" in token.text)
        parts.append(literal(text_value(token)) if broken else token.text)
        position = token.end
    return "".join(parts).strip()


def _seen_as_condition(text: str) -> bool:
    computes = False
    for token, following in pairwise(tokenize(text)):
        called = token.kind == "word" and following.kind == "("
        if token.text in _CONDITION_SYMBOLS or (called and token.text.upper() in _CONDITION_CALLS):
            return True
        computes |= called or token.kind in ("+", "-", "*", "/")
    return not computes
