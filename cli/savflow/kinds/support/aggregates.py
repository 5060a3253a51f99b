"""Aggregates as users write them: `Total: SUM(Net)`, `COUNT(*)`, `JOIN_STR(Name, " | ")`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, cast

from savflow import formula
from savflow.core.columns import NUMERIC, Schema
from savflow.core.diagnostics import Report, Span
from savflow.core.registry import Json
from savflow.kinds.base import unused_name
from savflow.kinds.support.values import literal_in
from savflow.steps.support.aggregates import CALCS, JOINS, SEPARATOR, Aggregate, Host, calc_hint
from savflow.steps.support.naming import plain_column
from savflow.steps.support.windows import COUNT_PARAMETERS, NUMBERING

_CALL = re.compile(
    r"""\s*(?P<calc>\w[\w ]*?)\s*\(\s*
    (?P<column>`[^`]+`|\w+|\*)?\s*
    (?:,\s*(?P<option>\d+|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*)?
    \)\s*""",
    re.VERBOSE | re.DOTALL,
)
_MOST_DIGITS = 9
_AFTERWARDS = "to calculate with its result, add a column with a `formula` after it"


class Call(NamedTuple):
    calc: str
    column: str | None = None
    separator: str = SEPARATOR
    number: int = 1
    typed_at: tuple[str, Span] | None = None


def is_plain_call(text: str) -> bool:
    return bool(_CALL.fullmatch(text))


def read_call(text: str, calcs: Collection[str], report: Report) -> Call:
    """After a mistake it gives a call of unknown type, so that nothing knocks on."""
    named = re.match(r"\s*(\w[\w ]*?)\s*(\(|$)", text)
    calc = named[1].upper() if named else ""
    match = _CALL.fullmatch(text)
    if named and calc not in calcs:
        message = f"`{named[1]}` is not a calculation that this step offers"
        inner = any(word.upper() in calcs for word in re.findall(r"(\w+)\s*\(", text))
        help = _AFTERWARDS if inner else calc_hint(calc, calcs)
        report.error("unknown-calc", message, text, help, named.span(1))
    elif match and (call := _call(calc, match)):
        return call._replace(typed_at=(text, match.span("column")))
    else:
        help = f"write it as {_usage(calc or 'SUM')}"
        if re.search(r"(?i)\(\s*distinct\s", text):
            help = "to count distinct values, write `NUNIQUE(column)`"
        elif re.search(r"\(\s*\w+( \w+)+\s*[,)]", text):
            help = "put a name that has spaces in backticks"
        elif not match:
            help += f"; {_AFTERWARDS}"
        report.error("invalid-call", f"`{text.strip()}` is not one calculation of one column", text, help)
    return Call("MAX")


def _call(calc: str, match: re.Match[str]) -> Call | None:
    column, option = match["column"], match["option"]
    if calc == "NTILE":
        number = None if option else _count(column)
        return Call(calc, number=number) if number else None
    if calc in NUMBERING:
        return None if column or option else Call(calc)
    if column in (None, "*"):
        return Call(calc) if (calc, column, option) == ("COUNT", "*", None) else None
    call = Call(calc, column.strip("`"))
    if option is None:
        return call
    if calc in JOINS and not option.isdecimal():
        separator = literal_in(option)
        return call._replace(separator=separator) if isinstance(separator, str) else None
    number = _count(option) if calc in COUNT_PARAMETERS else None
    return call._replace(number=number) if number else None


def _count(digits: str | None) -> int | None:
    return int(digits) if digits and digits.isdecimal() and len(digits) <= _MOST_DIGITS else None


def _usage(calc: str) -> str:
    if calc in NUMBERING:
        return "`NTILE(4)`, with the number of buckets" if calc == "NTILE" else f"`{calc}()`"
    if calc == "COUNT":
        return "`COUNT(*)` for rows, or `COUNT(column)` for values"
    option = ', " | "' if calc in JOINS else ", 2" if calc in COUNT_PARAMETERS else ""
    return f"`{calc}(column)`" + (f" or `{calc}(column{option})`" if option else "")


def write_call(call: Call) -> str:
    arguments = [] if call.calc in NUMBERING else ["*" if call.column is None else plain_column(call.column)]
    if call.calc == "NTILE" or call.number != 1:
        arguments.append(str(call.number))
    if call.separator != SEPARATOR:
        arguments.append(formula.literal(call.separator))
    return f"{call.calc}({', '.join(arguments)})"


def read_aggregates(written: Mapping[str, Any], host: Host, report: Report) -> tuple[Aggregate, ...]:
    """A node's `aggregates` key."""
    aggregates = []
    for name, value in written.items():
        call = read_call(calc_of(value), CALCS[host], report)
        label = None if isinstance(value, str) else value.get("savant_type")
        aggregates.append(Aggregate(name, call.calc, call.column, call.separator, label, call.typed_at))
    return tuple(aggregates)


def calc_of(entry: str | Json) -> str:
    return entry if isinstance(entry, str) else cast(str, entry["calc"])


def write_aggregates(aggregates: Iterable[Aggregate]) -> Json:
    written: Json = {}
    for aggregate in aggregates:
        call = write_call(Call(aggregate.calc, aggregate.column, aggregate.separator))
        name = aggregate.name
        while name in written:  # a mapping cannot repeat a key, and the clash must still be reported
            name += " "
        written[name] = {"calc": call, "savant_type": aggregate.label} if aggregate.label else call
    return written


def draft_aggregates(schema: Schema, taken: Collection[str] = ()) -> Json:
    """A row count, and the total of a numeric column if there is one that is not `taken`."""
    aggregates = {}
    for column in reversed(schema.columns):
        if column.type in NUMERIC and column.name not in taken and "`" not in column.name:
            aggregates[unused_name(f"Total {column.name}", schema)] = write_call(Call("SUM", column.name))
            break
    return aggregates | {unused_name("Rows", schema): "COUNT(*)"}
