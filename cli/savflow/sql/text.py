"""A query's text with its parameters filled in, and the way back to what was typed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import duckdb

from savflow.core.columns import DATE, STRING, UNKNOWN
from savflow.core.diagnostics import Report, Span
from savflow.core.dialect import duckdb_text
from savflow.core.parameters import Parameter


class _Filled(NamedTuple):
    place: Span  # in the bytes that DuckDB reads
    typed: Span  # in the bytes that were typed
    parameter: Parameter


class QueryText:
    """DuckDB reads `sql`, and counts positions in its bytes."""

    def __init__(self, typed: str, report: Report) -> None:
        self.typed = typed
        self.report = report
        self._bytes = typed.encode(errors="replace")
        self._filled: list[_Filled] = []
        sql, position = b"", 0
        for start, end in _mentions(self._bytes):
            sql += self._bytes[position:start]
            parameter = self._parameter(start, end)
            literal = f" {_literal(parameter)} ".encode(errors="replace")
            self._filled.append(_Filled((len(sql), len(sql) + len(literal)), (start, end), parameter))
            sql, position = sql + literal, end
        self.sql = (sql + self._bytes[position:]).decode()

    def error(
        self,
        code: str,
        message: str,
        place: Span | None,
        help: str | None = None,
        replacement: str | None = None,
    ) -> None:
        self.report.error(code, message, self.typed, help, self._span(place), replacement=replacement)

    def warning(self, code: str, message: str, place: Span | None, help: str) -> None:
        self.report.warning(code, message, self.typed, help, self._span(place))

    def quote(self, place: Span | None) -> str:
        """What was typed there, cut short for a message."""
        words = " ".join(self.typed[slice(*self._span(place))].split())
        return words if len(words) <= 50 else words[:49] + "…"

    def parameter_at(self, place: Span | None) -> Parameter | None:
        for filled in self._filled if place else ():
            if place and filled.place[0] <= place[0] and place[1] <= filled.place[1]:
                return filled.parameter
        return None

    def _span(self, place: Span | None) -> Span:
        if place is None:
            first_line = self.typed.strip().partition("\n")[0]
            return self.typed.index(first_line), self.typed.index(first_line) + len(first_line)
        start, last = self._typed_at(place[0], 0), self._typed_at(max(place[1] - 1, place[0]), 1)
        return self._characters(start), self._characters(last + 1)

    def _typed_at(self, offset: int, side: int) -> int:
        before = bisect_right(self._filled, offset, key=lambda filled: filled.place[0])
        if not before:
            return offset
        place, typed, _ = self._filled[before - 1]
        return typed[side] - side if offset < place[1] else offset - place[1] + typed[1]

    def _characters(self, offset: int) -> int:
        return len(self._bytes[:offset].decode(errors="ignore"))

    def _parameter(self, start: int, end: int) -> Parameter:
        name, declared = self._bytes[start + 1 : end].decode(), self.report.parameters
        if name not in declared:
            span = self._characters(start), self._characters(end)
            self.report.unknown_parameter(name, self.typed, span)
        return declared.get(name, Parameter("", UNKNOWN))


def _mentions(typed: bytes) -> Iterator[Span]:
    """Each `@name` outside strings, quoted names and comments, as DuckDB's own tokenizer tells them."""
    if b"@" not in typed:
        return
    tokens = duckdb.tokenize(typed.decode())
    for match in re.finditer(rb"@\w+", typed):
        inside = bisect_right(tokens, match.start(), key=lambda token: token[0])
        if inside and tokens[inside - 1][1] == duckdb.token_type.operator:
            yield match.span()


def _literal(parameter: Parameter) -> str:
    if parameter.type == UNKNOWN:
        return "NULL"
    if parameter.type in (STRING, DATE):
        return ("DATE " if parameter.type == DATE else "") + duckdb_text(parameter.text)
    return f"({parameter.text})" if parameter.text.startswith("-") else parameter.text
