"""Formulas that make dates, in functions that Savant's validator accepts.

`TO_DATE` takes only ISO text there, so to read another layout, regexes put the parts in that order first.
"""

import re
from collections.abc import Callable, Sequence

from savflow.core.columns import DATETIME, DataType
from savflow.formula.tree import Call, Expr, Literal, fn

# The first day of the period that contains a date, from the shortest period to the longest.
PERIOD_STARTS: dict[str, Callable[[Expr], Expr]] = {
    "month": lambda date: fn.date(fn.year(date), fn.month(date), 1),
    "quarter": lambda date: fn.date(fn.year(date), fn.quarter(date) * 3 - 2, 1),
    "year": lambda date: fn.date(fn.year(date), 1, 1),
}
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
# For each strptime directive: the part of a date that it gives, if any, and the text that it matches.
_DIRECTIVES = {
    "%Y": ("year", "[0-9]{4}"),
    "%y": ("year", "[0-9]{2}"),
    "%m": ("month", "[0-9]{1,2}"),
    "%b": ("month", "[a-z]{3,9}"),
    "%d": ("day", "[0-9]{1,2}"),
    "%H": ("hour", "[0-9]{1,2}"),
    "%I": ("hour", "0?[1-9]|1[0-2]"),
    "%M": ("minute", "[0-9]{1,2}"),
    "%S": ("second", "[0-9]{1,2}"),
    "%f": ("fraction", "[0-9]{1,9}"),
    "%p": ("half", "[ap]m"),
    "%a": ("", "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"),
}
_SYNONYMS = {
    "%B": "%b",
    "%h": "%b",
    "%A": "%a",
    "%e": "%d",
    "%F": "%Y-%m-%d",
    "%T": "%H:%M:%S",
    "%R": "%H:%M",
}

# The runs of letters in a Java pattern that have a strptime directive.
JAVA_DIRECTIVES = {
    "yyyy": "%Y",
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%-m",
    "dd": "%d",
    "d": "%-d",
    "HH": "%H",
    "H": "%-H",
    "hh": "%I",
    "h": "%-I",
    "a": "%p",
    "mm": "%M",
    "m": "%-M",
    "ss": "%S",
    "s": "%-S",
    "SSS": "%g",
    "SSSSSS": "%f",
    "EEEE": "%A",
    "EEE": "%a",
    "EE": "%a",
    "E": "%a",
    "DDD": "%j",
    "D": "%-j",
}
_ANY_OTHER = "|^.+$"
_JAVA_PIECE = r"(?s)'(?:[^']|'')*'|([A-Za-z])\1*|."


def read_by_format(value: Expr, format: str, data_type: DataType) -> Expr | None:
    """A formula that reads the text `value` by a strptime format, as a date or a datetime.

    It gives null where the text does not fit. `%y` puts 69 to 99 in the 1900s, as strptime does.
    None comes back for a format that has no year and month, or a directive that is not supported.
    """
    return _reading(value, format, data_type, pivot=True)


def read_by_pattern(value: Expr, pattern: str, data_type: DataType) -> Expr | None:
    """The same for a Java pattern such as `dd/MM/yyyy`, in which `yy` is always in the 2000s."""
    format = strptime_format(pattern)
    return _reading(value, format.replace("%g", "%f"), data_type, pivot=False) if format else None


def strptime_format(pattern: str) -> str | None:
    """A Java date pattern in strptime's terms; None if it has a part that strptime lacks."""
    pieces = []
    for match in re.finditer(_JAVA_PIECE, pattern):
        piece = match[0]
        if piece in JAVA_DIRECTIVES:
            pieces.append(JAVA_DIRECTIVES[piece])
        elif match[1] or piece in "'[]{}#":
            return None
        else:
            text = piece if len(piece) == 1 else piece[1:-1].replace("''", "'") or "'"
            pieces.append(text.replace("%", "%%"))
    return "".join(pieces)


def pattern_mistake(pattern: str) -> tuple[str, str] | None:
    """The message and help for a Java date pattern that cannot mean what its author meant."""
    letters = {match[1]: match[0] for match in re.finditer(_JAVA_PIECE, pattern) if match[1]}
    example = 'write it like "dd/MM/yyyy HH:mm:ss"'
    if re.search("%[A-Za-z]", pattern):
        return "a format in a formula is a Java pattern, with no `%`", example
    if "Y" in letters or letters.get("D") == "DD":
        return "in a date pattern, `Y` is the year of the week and `D` the day of the year", example
    if "m" in letters and "y" in letters and not letters.keys() & set("MHhKk"):
        return "in a date pattern, `mm` is the minute and `MM` the month", example
    return None


def text_read(value: Expr) -> Expr:
    """For the argument of a cast that reads a format, the text as it arrived. Any other is as it is."""
    inner = value
    while isinstance(inner, Call) and inner.name == "REGEX_REPLACE":
        inner, regex, _ = inner.children
        if isinstance(regex, Literal) and str(regex.value).endswith(_ANY_OTHER):
            return inner
    return value


def _reading(value: Expr, format: str, data_type: DataType, pivot: bool) -> Expr | None:
    format = re.sub(r"%[-#]?(.)", lambda match: _SYNONYMS.get(f"%{match[1]}", f"%{match[1]}"), format.strip())
    pieces = re.findall(r"(?s)%.?|\s+|.", format)
    directives = [piece for piece in pieces if piece[0] == "%" and piece != "%%"]
    if not set(directives) <= _DIRECTIVES.keys():
        return None
    parts = [part for directive in directives if (part := _DIRECTIVES[directive][0])]
    if len(set(parts)) < len(parts) or not {"year", "month"} <= set(parts):
        return None
    if ("%I" in directives) != ("%p" in directives):
        return None

    group = {part: f"${number}" for number, part in enumerate(parts, 1)}
    iso = f"{group['year']}-{group['month']}-{group.get('day', '01')}"
    timed = "hour" in group
    if timed:
        iso += (
            f" {group.get('half', '')}{group['hour']}:{group.get('minute', '00')}:{group.get('second', '00')}"
        )
        iso += f".{group['fraction']}" if "fraction" in group else ""
    layout = "".join(_regex(pieces, index) for index in range(len(pieces)))
    # The second alternative leaves every group empty, so text in another layout gives no date.
    text = fn.regex_replace(value, f"(?is)^ *{layout} *${_ANY_OTHER}", iso)
    if "%b" in directives:
        for number, month in enumerate(_MONTHS, 1):
            spellings = dict.fromkeys((month[:3], month, *(("Sept",) if number == 9 else ())))
            text = fn.regex_replace(text, f"(?i)-(?:{'|'.join(spellings)})-", f"-{number}-")
    if "%y" in directives:
        text = fn.regex_replace(text, "^(69|[7-9][0-9])-", "19$1-") if pivot else text
        text = fn.regex_replace(text, "^([0-9]{2})-", "20$1-")
    if timed and "%p" in directives:
        text = fn.regex_replace(text, "(?i) am12:", " 0:")
        for hour in range(1, 12):
            text = fn.regex_replace(text, f"(?i) pm0?{hour}:", f" {hour + 12}:")
        text = fn.regex_replace(text, "(?i) [ap]m", " ")
    if data_type == DATETIME:
        return fn.to_datetime(text)
    return fn.to_date(fn.to_datetime(text) if timed else text)


def _regex(pieces: Sequence[str], index: int) -> str:
    """The regex for one piece of a format. It avoids backslashes, whose escaping Savant does not state."""
    piece = pieces[index]
    if piece not in _DIRECTIVES:
        if piece.isspace():
            return " +"
        return f"[{piece}]" if piece in ".$*+?(){}|" else re.sub(r"[][\\^]", r"\\\g<0>", piece[0])
    part, regex = _DIRECTIVES[piece]
    neighbours = (_DIRECTIVES.get(other, ("", ""))[1] for other in pieces[max(index - 1, 0) : index + 2])
    if sum("0-9" in other or "1-9" in other for other in neighbours) > 1:
        # With no separator between two numbers, only their widths tell them apart.
        regex = regex.replace("{1,2}", "{2}").replace("0?", "0")
    return f"({regex})" if part else regex
