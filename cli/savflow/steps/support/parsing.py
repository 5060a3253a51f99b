"""The formulas that parse a source's columns. Savant and a local run both get them as one Transform."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import product

from savflow import formula
from savflow.core.columns import NUMERIC, TEMPORAL, DataType, name_key
from savflow.core.diagnostics import Report
from savflow.formula import literal
from savflow.formula.dates import parse_by_format
from savflow.formula.functions import CASTS
from savflow.steps.edit import Calculate, Edit
from savflow.steps.support.dataset import EXCEL_SERIAL, PLAIN, PLAIN_PATTERNS, Parsing, SourceColumn

_SPACES = " \xa0\u202f"
# No regex here has a backslash, whose escaping Savant does not state.
_THOUSANDS = {",": "[,]", ".": "[.]", " ": f"[{_SPACES}]", "'": "['’]"}
_EPOCH = "DATE(1899,12,30)"


def parsing_step(columns: Sequence[SourceColumn], report: Report) -> Edit:
    edits: dict[str, Calculate] = {}
    for column in columns:
        if column.parsing == PLAIN:
            continue
        if "`" in column.name:
            help = "give the column another name, and its header with `from`"
            report.error(
                "invalid-value", "a formula cannot parse a name that has a backtick", column.name, help
            )
        elif text := parsing_formula(column):
            edits.setdefault(name_key(column.name), Calculate(column.name, text, column.name))
        else:
            message = f"`{column.parsing.format}` is not a date format that can be parsed"
            help = (
                'write it like "%d/%m/%Y", with a year and a month, from %Y %y %m %b %d %a %H %I %p %M %S %f'
            )
            report.error("invalid-value", message, ("columns", column.name, "format"), help)
            edits.setdefault(
                name_key(column.name), Calculate(column.name, _cast(column.type, "NULL"), column.name)
            )
    return Edit(tuple(edits.values()))


def parsing_formula(column: SourceColumn) -> str | None:
    """From the column as the dataset holds it, to its declared type. None for an unsupported format."""
    value, parsing = formula.column(column.name), column.parsing
    pattern = PLAIN_PATTERNS.get(column.type)
    parsed: str | None
    if column.serial:
        parsed, pattern = (
            _from_serial(value, column),
            "[0-9]+" if column.type == "date" else "[0-9]+([.][0-9]+)?",
        )
    elif column.type in TEMPORAL and parsing.format:
        parsed, pattern = parse_by_format(value, parsing.format, column.type), None
    elif column.type in NUMERIC and parsing.marks_numbers:
        parsed, pattern = _from_marked(value, column), number_pattern(column)
    else:
        parsed = value if column.type == "string" else _cast(column.type, value)
    blank = [f"TRIM({value}) = {literal(text)}" for text in parsing.blanks]
    if parsing.on_error == "blank" and pattern:
        # A cast alone would keep the 2 of 2.5, and the 15 of 1,5.
        blank.append(f"NOT REGEX_MATCH({value}, {literal(f'^ *({pattern}) *$')})")
    if parsed and blank:
        return _cast(column.type, f"CASE WHEN {' OR '.join(blank)} THEN NULL ELSE {parsed} END")
    return parsed


def number_pattern(column: SourceColumn) -> str:
    """The regex for a number with the column's marks, signed by a minus on either side or by brackets."""
    parsing, gap = column.parsing, f"[{_SPACES}]*"
    whole, point = "[0-9]+", f"[{parsing.decimal}]"
    if parsing.thousands:
        mark = _THOUSANDS[parsing.thousands]
        lakhs = f"({mark}[0-9]{{2}})*" if parsing.thousands == "," else ""  # 12,34,567
        whole = f"([1-9][0-9]{{0,2}}{lakhs}({mark}[0-9]{{3}})+|{whole})"
    digits = (
        f"{whole}({point}0*)?" if column.type == "integer" else f"({whole}({point}[0-9]*)?|{point}[0-9]+)"
    )
    digits += f"{gap}%" if parsing.percent else ""
    sign = f"({gap}{_escaped(parsing.currency)}{gap})?" if parsing.currency else ""
    amount = f"{gap}{sign}{digits}{sign}{gap}"
    return f"{gap}{sign}([-+−]?{amount}|{amount}[-−]|[(]{amount}[)]){sign}{gap}"


def date_formats() -> Iterator[str]:
    """The common ways to write a day, each alone and with a time."""
    orders = ("%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %m %y", "%m %d %y")
    days = [order.replace(" ", mark) for mark in "/-." for order in orders]
    days += [
        mark.join(("%d", month, year)) for mark in "- /" for month in ("%b", "%B") for year in ("%Y", "%y")
    ]
    days += ["%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%d. %m. %Y"]
    times = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
    return (day + time for time, day in product(times, days))


def possible_parsings(text: str, data_type: DataType) -> Iterator[Parsing]:
    """Guesses at what `parsing_formula` made a formula from, for an import to try."""
    blanks = []
    for quoted in re.findall(r'TRIM\(`[^`]*`\) = ("(?:[^"\\]|\\.)*")', text):
        blanks.append(str(getattr(formula.parse(quoted), "value", "")))
    ways = [PLAIN]
    if data_type in TEMPORAL:
        ways += [Parsing(written) for written in (EXCEL_SERIAL, "%Y%m%d", *date_formats())]
    elif data_type in NUMERIC:
        found = re.search(r'REGEX_REPLACE\(`[^`]*`, "((?:[^"|[]|\[[$.]\])+)\|', text)
        currencies = ("", re.sub(r"[][]", "", found[1]) if found else "")
        marks = product(".,", ("", *_THOUSANDS), currencies, (False, True))
        ways += [Parsing(None, *each) for each in marks if each[0] != each[1]] + [Parsing(accounting=True)]
    for on_error, way in product(("stop", "blank"), ways):
        yield way._replace(blanks=tuple(blanks), on_error=on_error)


def _from_marked(value: str, column: SourceColumn) -> str:
    parsing = column.parsing
    signs = f"[{_SPACES}()+−{'%' * parsing.percent}-]"
    marks = "|".join(filter(None, (_escaped(parsing.currency), _THOUSANDS.get(parsing.thousands), signs)))
    digits = f'REGEX_REPLACE({value}, {literal(marks)}, "")'
    if parsing.decimal == ",":
        digits = f'REGEX_REPLACE({digits}, "[,]", ".")'
    number = _cast(column.type, f'CONCAT(IF(REGEX_MATCH({value}, "[(−-]"), "-", ""), {digits})')
    return f"{number} / 100" if parsing.percent else number


def _from_serial(value: str, column: SourceColumn) -> str:
    if column.type == "date":
        return f'DATE_ADD({_EPOCH},{value if column.held == "integer" else _cast("integer", value)},"day")'
    # What DATE_ADD does with a fraction of a day is not stated, so the time is worked out in whole seconds.
    seconds = f"FLOOR({value if column.held == 'number' else _cast('number', value)} * 86400 + 0.5)"
    days, hours, minutes = (f"FLOOR({seconds} / {length})" for length in (86400, 3600, 60))
    day = f'DATE_ADD({_EPOCH},{days},"day")'
    time = f"{hours} - {days} * 24, {minutes} - {hours} * 60, {seconds} - {minutes} * 60"
    return f"DATETIME(YEAR({day}), MONTH({day}), DAY({day}), {time})"


def _cast(data_type: DataType, value: str) -> str:
    return f"{CASTS[data_type]}({value})"


def _escaped(currency: str) -> str:
    return re.sub("[$.]", r"[\g<0>]", currency)
