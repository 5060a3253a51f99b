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
from savflow.formula.date_names import LANGUAGES
from savflow.formula.dates import OFFSET, ZONE_NAME, format_read, read_by_format
from savflow.formula.tree import Call, Comparison, Literal, tolerating
from savflow.steps.edit import Calculate, Edit
from savflow.steps.support.dataset import EXCEL_SERIAL, PLAIN, PLAIN_PATTERNS, Parsing, SourceColumn

PERCENT_PLACES = 2  # 5% is 0.05

DASHES = "−‐‑‒–—―﹣－-"  # any of them is a minus; the hyphen comes last, as a regex's class needs
WHITE_SPACE = "[\t- \xa0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]"
_PADDING = f"^{WHITE_SPACE}+|{WHITE_SPACE}+$"
_EXCEL_GUARD = f'^{WHITE_SPACE}*=["](.*)["]{WHITE_SPACE}*$'
_ZONE_AFTER_CLOCK = f"(?i)([ T][0-9]{{1,2}}:[0-9:.]*[0-9]) *(?:{OFFSET}|{ZONE_NAME})(?: {ZONE_NAME})? *$"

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
            codes = "%Y %y %m %b %d %a %H %I %p %M %S %f %z %Z"
            help = f'write it like "%d/%m/%Y", with a year and a month, from {codes}'
            report.error("invalid-value", message, ("columns", column.name, "format"), help)
            edits.setdefault(
                name_key(column.name), Calculate(column.name, lit(None).cast(column.type), column.name)
            )
    return Edit(tuple(edits.values()))


def parsing_formula(column: SourceColumn) -> Expr | None:
    """From the column as the dataset stores it, to its declared type. None for an unsupported format."""
    value, parsing = unwrapped(col(column.name), column.parsing), column.parsing
    pattern = PLAIN_PATTERNS.get(NUMBER if column.type in FRACTIONAL else column.type)
    parsed: Expr | None
    if column.serial:
        parsed, pattern = (
            _from_serial(value, column),
            "[0-9]+" if column.type == DATE else "[0-9]+([.][0-9]+)?",
        )
    elif column.type in TEMPORAL and parsing.format:
        zone = parsing.zone or "utc"
        parsed, pattern = read_by_format(value, parsing.format, column.type, zone, parsing.language), None
    elif column.type in NUMERIC and parsing.marks_numbers:
        parsed, pattern = _from_marked(value, column), number_pattern(column)
    else:
        parsed = value if column.type == STRING else value.cast(column.type)
    blank = [fn.trim(value).eq(text) for text in parsing.blanks]
    if parsing.trim and column.type == STRING:
        blank.append(fn.length(value).eq(0))
    if parsing.on_error == "blank" and pattern:
        # A cast alone would keep the 2 of 2.5, and the 15 of 1,5.
        blank.append(~fn.regex_match(value, f"^ *({pattern}) *$"))
    if parsed and blank:
        parsed = case([(or_(*blank), None)], parsed)
        return parsed.cast(column.type) if column.type.scale is None else parsed
    return parsed


def unwrapped(value: Expr, parsing: Parsing) -> Expr:
    """The text without what `trim` removes, and without the zone that `zone: local` ignores."""
    if parsing.trim:
        value = fn.regex_replace(fn.regex_replace(value, _EXCEL_GUARD, "$1"), _PADDING, "")
    if parsing.zone == "local" and parsing.format in (None, EXCEL_SERIAL):
        value = fn.regex_replace(value, _ZONE_AFTER_CLOCK, "$1")
    return value


def sign_marks(parsing: Parsing) -> str:
    """The regex for the column's `positive` and `negative`, in any case and with or without a dot."""
    marks = sorted(filter(None, (parsing.positive, parsing.negative)), key=len, reverse=True)
    return f"(?i:{'|'.join(marks)})[.]?" if marks else ""


def has_mark(mark: str) -> str:
    """The regex that finds a mark such as `D` in an amount, but not in `USD`."""
    return f"(?i)(^|[^a-z]){mark}([^a-z]|$)"


def number_pattern(column: SourceColumn, most_places: int | None = None) -> str:
    """The regex for a number with the column's marks, signed on either side or by brackets."""
    parsing, gap = column.parsing, f"[{_SPACES}]*"
    whole, point = "[0-9]+", f"[{parsing.decimal}]"
    if parsing.thousands:
        mark = _THOUSANDS[parsing.thousands]
        lakhs = f"({mark}[0-9]{{2}})*" if parsing.thousands == "," else ""  # 12,34,567
        whole = f"([1-9][0-9]{{0,2}}{lakhs}({mark}[0-9]{{3}})+|{whole})"
    if column.type == INTEGER:
        digits = f"{whole}({point}0+)?"
    elif most_places is None:
        digits = f"({whole}({point}[0-9]+)?|{point}[0-9]+)"
    else:
        first = f"[0-9]{{1,{most_places}}}" if most_places else "0"
        digits = f"({whole}|({whole})?{point}{first}0*)"
    percent = f"{gap}%" if parsing.percent else ""
    sign = f"({gap}{_escaped(parsing.currency)}{gap})?" if parsing.currency else ""
    # `5,-` is a price with no cents, and not minus five, so no dash may follow a bare point.
    closed, amount = (
        f"{gap}{sign}{each}{percent}{sign}{gap}" for each in (digits, f"({digits}|{whole}{point})")
    )
    signed = f"[+{DASHES}]?{amount}|{closed}[{DASHES}]|[(]{amount}[)]"
    if marks := sign_marks(parsing):
        # A letter that touches a currency's would be read as part of it.
        apart = f"[{_SPACES}]" if re.search("[A-Za-z]", parsing.currency) else ""
        signed += f"|{marks}{apart}{amount}|{amount}{apart}{marks}"
    return f"{gap}{sign}({signed}){sign}{gap}"


def possible_parsings(built: Expr, data_type: DataType) -> Iterator[Parsing]:
    """Guesses at what `parsing_formula` made a formula from, for an import to try."""
    blanks, regexes = [], []
    for node in built.walk():
        match node:
            case Comparison(operator="=", left=Call(name="TRIM"), right=Literal(value=str(text))):
                blanks.append(text)
            case Call(name="REGEX_REPLACE" | "REGEX_MATCH", children=[_, Literal(value=str(regex)), *_]):
                regexes.append(regex)
    ways = [PLAIN]
    if data_type in TEMPORAL:
        ways += _possible_dates(built)
    elif data_type in NUMERIC:
        ways += _possible_numbers(regexes)
    for on_error, way in product(("stop", "blank"), ways):
        yield way._replace(blanks=tuple(blanks), on_error=on_error, trim=_PADDING in regexes)


def _possible_dates(built: Expr) -> Iterator[Parsing]:
    yield from (
        Parsing(format, zone=zone) for zone in (None, "local", "utc") for format in (None, EXCEL_SERIAL)
    )
    for language, zone in product(LANGUAGES, ("local", "utc")):
        if format := format_read(built, zone, language):
            yield Parsing(format, zone=zone if "%z" in format.lower() else None, language=language)


def _possible_numbers(regexes: Sequence[str]) -> Iterator[Parsing]:
    def first(pattern: str) -> str:
        return next((found[1] for regex in regexes if (found := re.search(pattern, regex))), "")

    currency = re.sub(r"[][]", "", first(r"^((?:[^(^|[]|\[[$.]\])+)\|")).lstrip(".")
    negative = first(r"\[\^a-z\]\)([A-Za-z]+)")
    positive = next((mark for mark in first(r"\(\?i:([A-Za-z|]+)\)").split("|") if mark != negative), "")
    for marks in product(".,", ("", *_THOUSANDS), dict.fromkeys(("", currency)), (False, True)):
        if marks[0] != marks[1]:
            yield Parsing(None, *marks)._replace(positive=positive, negative=negative)
    yield Parsing(accounting=True)


def _from_marked(value: Expr, column: SourceColumn) -> Expr:
    parsing = column.parsing
    signs = f"[{_SPACES}()+{'%' * parsing.percent}{DASHES}]"
    marks = (_escaped(parsing.currency), _THOUSANDS.get(parsing.thousands), signs, sign_marks(parsing))
    digits = fn.regex_replace(value, "|".join(filter(None, marks)), "")
    if parsing.decimal == ",":
        digits = fn.regex_replace(digits, "[,]", ".")
    minus = f"{has_mark(parsing.negative)}|[({DASHES}]" if parsing.negative else f"[({DASHES}]"
    number = fn.concat(if_(fn.regex_match(value, minus), "-", ""), digits)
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
