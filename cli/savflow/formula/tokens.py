"""Cuts a formula's text into tokens."""

import re
from functools import partial
from typing import NamedTuple

from savflow.core.diagnostics import Span

KEYWORDS = frozenset(
    ("AND", "OR", "NOT", "IS", "NULL", "TRUE", "FALSE", "CASE", "WHEN", "THEN", "ELSE", "END", "INTERVAL")
)

_TOKEN = re.compile(
    r"""
      (?P<name>`[^`]*`)
    | (?P<symbol><>|[<>!=]=|&&|\|\||[-+*/=<>(),])
    | (?P<word>[^\W\d]\w*)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    | (?P<parameter>@[A-Za-z0-9_]+)
    | (?P<stray>\S)
    """,
    re.VERBOSE | re.DOTALL,
)
_SYNONYMS = {"<>": "!=", "&&": "AND", "||": "OR"}
_ESCAPES = {"\\": "\\", '"': '"', "'": "'", "n": "\n", "t": "\t"}


class FormulaError(Exception):
    """Text that is not a formula."""

    def __init__(
        self, message: str, span: Span, help: str | None = None, code: str = "formula-syntax"
    ) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.help = help
        self.code = code


class Token(NamedTuple):
    # A keyword in capitals or a symbol; else name, word, number, text, parameter, stray or end.
    kind: str
    text: str
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.start, self.end


_new_token = partial(tuple.__new__, Token)  # takes half the time of `Token(…)`


def tokenize(text: str) -> list[Token]:
    """Never fails: a character outside the language is a `stray` token. The last token is `end`."""
    tokens = []
    for match in _TOKEN.finditer(text):
        kind, typed = match.lastgroup or "", match[0]
        if kind == "symbol":
            kind = _SYNONYMS.get(typed, typed)
        elif kind == "word" and typed.isascii() and typed.upper() in KEYWORDS:
            kind = typed.upper()
        tokens.append(_new_token((kind, typed, match.start(), match.end())))
    end = tokens[-1].end if tokens else 0
    tokens.append(Token("end", "", end, end))
    return tokens


def text_value(token: Token) -> str:
    """What a quoted text means. An unknown escape keeps its backslash, so `"\\d"` is a regex digit."""
    value = token.text[1:-1]
    if "\\" in value:
        value = re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescaped, value)
    if value.isascii():
        return value
    try:
        return value.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        help = "type the character itself"
        raise FormulaError("this text holds half of a Unicode character", token.span, help) from None


def _unescaped(match: re.Match[str]) -> str:
    escape = match[1]
    return chr(int(escape[1:], 16)) if len(escape) > 1 else _ESCAPES.get(escape, match[0])
