"""SQL's functions on dates."""

from __future__ import annotations

import re
from functools import partial

from savflow.formula.dates import PERIOD_STARTS, parse_by_format
from savflow.relational.values import CannotLower, Value, call, form
from savflow.sql.arithmetic import arithmetic, days_between, moved
from savflow.sql.conversions import cast, day_of, toward_zero
from savflow.sql.functions import spells

_PARTS = {
    **{
        name: f"{name.upper()}({{0}})"
        for name in ("year", "quarter", "month", "day", "hour", "minute", "second")
    },
    "dayofmonth": "DAY({0})",
    **dict.fromkeys(("dayofyear", "doy"), "DAY_OF_YEAR({0})"),
    # Savant is stated to give Monday 1, but not to give Sunday 7.
    "isodow": "DAY_OF_WEEK({0}) + IF(DAY_OF_WEEK({0}) = 0, 7, 0)",
    **dict.fromkeys(("dayofweek", "dow", "weekday"), "DAY_OF_WEEK({0}) * IF(DAY_OF_WEEK({0}) = 7, 0, 1)"),
}
# How many of the unit have begun since the year 0.
_COUNTS = {
    "year": "YEAR({0})",
    "quarter": "YEAR({0}) * 4 + QUARTER({0})",
    "month": "YEAR({0}) * 12 + MONTH({0})",
}
_CLOCK_UNITS = {"hour": 24, "minute": 60, "second": 60}
_PATTERNS = {
    "Y": "yyyy",
    "y": "yy",
    "m": "MM",
    "-m": "M",
    "d": "dd",
    "-d": "d",
    "b": "MMM",
    "B": "MMMM",
    "H": "HH",
    "M": "mm",
    "S": "ss",
}


def _unit(word: str) -> str:
    return word.lower().removesuffix("s")


@spells("date_part datepart", "TEXT moment")
def _part(unit: str, moment: Value) -> Value:
    unit = _unit(unit)
    if unit in ("week", "weekofyear", "isoyear"):
        # An ISO week belongs to the year of its Thursday.
        thursday = moved(cast(moment, "date"), form("4 - {0}", "integer", _part("isodow", moment)), "day")
        return form(
            "YEAR({0})" if unit == "isoyear" else "FLOOR((DAY_OF_YEAR({0}) + 6) / 7)", "integer", thursday
        )
    if unit not in _PARTS:
        raise CannotLower()
    return form(_PARTS[unit], "integer", day_of(moment) or moment)


for _name in (*_PARTS.keys() - {"doy", "dow"}, "week", "weekofyear", "isoyear"):
    spells(_name, "moment")(partial(_part, _name))

spells("dayname", "moment")(lambda moment: call("DAY_NAME", "string", moment))
spells("monthname", "moment")(lambda moment: call("MONTH_NAME", "string", moment))
spells("current_date today", "")(lambda: call("TODAY", "date"))
spells("make_date", "whole whole whole")(lambda *parts: call("DATE", "date", *parts))
spells("date_add", "moment any")(partial(arithmetic, "+"))


@spells("last_day", "moment")
def _last_day(moment: Value) -> Value:
    return form("DATE(YEAR({0}), MONTH({0}), DAYS_IN_MONTH({0}))", "date", day_of(moment) or moment)


@spells("date_trunc datetrunc", "TEXT moment")
def _truncated(unit: str, moment: Value) -> Value:
    unit, day = _unit(unit), cast(moment, "date")
    if unit in PERIOD_STARTS:
        day = form(PERIOD_STARTS[unit], "date", day_of(moment) or moment)
    elif unit == "week":
        day = moved(day, form("1 - {0}", "integer", _part("isodow", moment)), "day")
    elif unit == "hour":
        return form("DATETIME(YEAR({0}), MONTH({0}), DAY({0}), HOUR({0}), 0, 0)", "datetime", moment)
    elif unit != "day":
        raise CannotLower()
    return cast(day, "datetime")


@spells("date_diff datediff", "TEXT moment moment")
def _boundaries(unit: str, start: Value, end: Value) -> Value:
    """DuckDB counts the boundaries that are crossed. What Savant counts is known only for days."""
    unit, count = _unit(unit), days_between(start, end)
    if unit in _COUNTS:
        return form("{0} - {1}", "integer", *(form(_COUNTS[unit], "integer", each) for each in (end, start)))
    if unit == "week" and start.type == end.type == "date":
        return toward_zero(form("{0} / 7", "number", count))
    if unit == "day":
        return count
    for finer, times in _CLOCK_UNITS.items():
        count = form("{0} * {1} + {2} - {3}", "integer", count, times, _part(finer, end), _part(finer, start))
        if finer == unit:
            return count
    raise CannotLower()


@spells("strftime", "moment TEXT")
def _formatted(moment: Value, format: str) -> Value:
    pieces = re.findall(r"%-?.|.", format)
    directives = [_PATTERNS.get(piece[1:]) if piece[0] == "%" else piece for piece in pieces]
    # Two directives of one letter would run together, and any other character may have a meaning in Java.
    plain = all(piece[0] == "%" or piece in " -/.:,_" for piece in pieces)
    if not pieces or None in directives or not plain or re.search(r"(?i)%-?[mb]%-?[mb]|%-?(.)%-?\1", format):
        raise CannotLower("this date format")
    return call("TO_TEXT", "string", moment, "".join(filter(None, directives)))


@spells("strptime try_strptime", "text TEXT")
def _parsed(text: Value, format: str) -> Value:
    reading = parse_by_format("\0", format, "datetime")
    if reading is None:
        raise CannotLower("this date format")
    return form(reading.replace("{", "{{").replace("}", "}}").replace("\0", "{0}"), "datetime", text)
