"""The formulas that parse a source's columns. Savant and a local run both get them as one Transform."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from savflow.core.columns import (
    DATE,
    FRACTIONAL,
    INTEGER,
    NUMBER,
    NUMERIC,
    STRING,
    TEMPORAL,
    DataType,
    decimal,
    name_key,
)
from savflow.core.diagnostics import Report
from savflow.core.positions import KEY
from savflow.formula import Expr, case, col, fn, if_, lit, or_, template
from savflow.formula.dates import read_by_format
from savflow.formula.tree import Call, Comparison, Literal, Name, tolerating
from savflow.steps.edit import Calculate, Edit
from savflow.steps.support.dataset import EXCEL_SERIAL, PLAIN, PLAIN_PATTERNS, Parsing, SourceColumn

PERCENT_PLACES = 2  # 5% is 0.05

_SPACES = " \xa0\u202f"
# No regex here has a backslash, whose escaping Savant does not state.
_THOUSANDS = {",": "[,]", ".": "[.]", " ": f"[{_SPACES}]", "'": "['’]"}
_SERIAL_DAY = 'DATE_ADD(DATE(1899,12,30),@days,"day")'


def parsing_step(columns: Sequence[SourceColumn], report: Report) -> Edit:
    edits: dict[str, Calculate] = {}
    for column in columns:
        if column.parsing == PLAIN:
            continue
        if "`" in column.name:
            help = "give the column another name, and its header with `from`"
            report.error(
                "invalid-value",
                "a formula cannot parse a name that has a backtick",
                ("columns", column.name, KEY),
                help,
            )
        elif parsed := parsing_formula(column):
            # Reading has stopped at any bad value, unless the column has `on_error: blank`.
            edits.setdefault(name_key(column.name), Calculate(column.name, tolerating(parsed), column.name))
        else:
            message = f"`{column.parsing.format}` is not a date format that can be parsed"
            help = (
                'write it like "%d/%m/%Y", with a year and a month, from %Y %y %m %b %d %a %H %I %p %M %S %f'
            )
            report.error("invalid-value", message, ("columns", column.name, "format"), help)
            edits.setdefault(
                name_key(column.name), Calculate(column.name, lit(None).cast(column.type), column.name)
            )
    return Edit(tuple(edits.values()))


def parsing_formula(column: SourceColumn) -> Expr | None:
    """From the column as the dataset stores it, to its declared type. None for an unsupported format."""
    value, parsing = col(column.name), column.parsing
    pattern = PLAIN_PATTERNS.get(NUMBER if column.type in FRACTIONAL else column.type)
    parsed: Expr | None
    if column.serial:
        parsed, pattern = (
            _from_serial(value, column),
            "[0-9]+" if column.type == DATE else "[0-9]+([.][0-9]+)?",
        )
    elif column.type in TEMPORAL and parsing.format:
        parsed, pattern = read_by_format(value, parsing.format, column.type), None
    elif column.type in NUMERIC and parsing.marks_numbers:
        parsed, pattern = _from_marked(value, column), number_pattern(column)
    else:
        parsed = value if column.type == STRING else value.cast(column.type)
    blank = [fn.trim(value).eq(text) for text in parsing.blanks]
    if parsing.on_error == "blank" and pattern:
        # A cast alone would keep the 2 of 2.5, and the 15 of 1,5.
        blank.append(~fn.regex_match(value, f"^ *({pattern}) *$"))
    if parsed and blank:
        parsed = case([(or_(*blank), None)], parsed)
        return parsed.cast(column.type) if column.type.scale is None else parsed
    return parsed


def number_pattern(column: SourceColumn, most_places: int | None = None) -> str:
    """The regex for a number with the column's marks, signed by a minus on either side or by brackets."""
    parsing, gap = column.parsing, f"[{_SPACES}]*"
    whole, point = "[0-9]+", f"[{parsing.decimal}]"
    if parsing.thousands:
        mark = _THOUSANDS[parsing.thousands]
        lakhs = f"({mark}[0-9]{{2}})*" if parsing.thousands == "," else ""  # 12,34,567
        whole = f"([1-9][0-9]{{0,2}}{lakhs}({mark}[0-9]{{3}})+|{whole})"
    if column.type == INTEGER:
        digits = f"{whole}({point}0*)?"
    elif most_places is None:
        digits = f"({whole}({point}[0-9]*)?|{point}[0-9]+)"
    else:
        first = f"[0-9]{{1,{most_places}}}" if most_places else "0"
        digits = f"({whole}{point}?|({whole})?{point}{first}0*)"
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


def possible_parsings(built: Expr, data_type: DataType) -> Iterator[Parsing]:
    """Guesses at what `parsing_formula` made a formula from, for an import to try."""
    blanks, currency = [], ""
    for node in built.walk():
        match node:
            case Comparison(operator="=", left=Call(name="TRIM"), right=Literal(value=str(text))):
                blanks.append(text)
            case Call(name="REGEX_REPLACE", children=[Name(), Literal(value=str(regex)), _]):
                if found := re.match(r"((?:[^|[]|\[[$.]\])+)\|", regex):
                    currency = re.sub(r"[][]", "", found[1])
    ways = [PLAIN]
    if data_type in TEMPORAL:
        ways += [Parsing(written) for written in (EXCEL_SERIAL, "%Y%m%d", *date_formats())]
    elif data_type in NUMERIC:
        marks = product(".,", ("", *_THOUSANDS), ("", currency), (False, True))
        ways += [Parsing(None, *each) for each in marks if each[0] != each[1]] + [Parsing(accounting=True)]
    for on_error, way in product(("stop", "blank"), ways):
        yield way._replace(blanks=tuple(blanks), on_error=on_error)


def _from_marked(value: Expr, column: SourceColumn) -> Expr:
    parsing = column.parsing
    signs = f"[{_SPACES}()+−{'%' * parsing.percent}-]"
    marks = "|".join(filter(None, (_escaped(parsing.currency), _THOUSANDS.get(parsing.thousands), signs)))
    digits = fn.regex_replace(value, marks, "")
    if parsing.decimal == ",":
        digits = fn.regex_replace(digits, "[,]", ".")
    number = fn.concat(if_(fn.regex_match(value, "[(−-]"), "-", ""), digits)
    if not parsing.percent:
        return number.cast(column.type)
    if column.type.scale is None:
        return number.cast(column.type) / 100
    return number.cast(decimal(column.type.scale - PERCENT_PLACES)) * 0.01  # a quotient would be a float


def _from_serial(value: Expr, column: SourceColumn) -> Expr:
    if column.type == DATE:
        return template(_SERIAL_DAY, days=value if column.held == INTEGER else value.cast(INTEGER))
    # What DATE_ADD does with a fraction of a day is not stated, so the time is worked out in whole seconds.
    seconds = fn.floor((value if column.held == NUMBER else value.cast(NUMBER)) * 86400 + 0.5)
    days, hours, minutes = (fn.floor(seconds / length) for length in (86400, 3600, 60))
    day = template(_SERIAL_DAY, days=days)
    time = hours - days * 24, minutes - hours * 60, seconds - minutes * 60
    return fn.datetime(fn.year(day), fn.month(day), fn.day(day), *time)


def _escaped(currency: str) -> str:
    return re.sub("[$.]", r"[\g<0>]", currency)
