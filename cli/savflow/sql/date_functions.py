"""SQL's functions on dates."""

import re
from collections.abc import Callable
from functools import partial

from savflow.core.columns import DATE, DATETIME, INTEGER, NUMBER, STRING
from savflow.formula import Expr, fn, if_, lit
from savflow.formula.dates import PERIOD_STARTS, read_by_format
from savflow.relational.values import CannotLower, Value, call, constant
from savflow.sql.arithmetic import arithmetic, days_between, moved
from savflow.sql.conversions import cast, day_of, tolerant, toward_zero
from savflow.sql.functions import registers

_PARTS: dict[str, Callable[[Expr], Expr]] = {
    **{name: getattr(fn, name) for name in ("year", "quarter", "month", "day", "hour", "minute", "second")},
    "dayofmonth": fn.day,
    **dict.fromkeys(("dayofyear", "doy"), fn.day_of_year),
    # Savant is stated to give Monday 1, but not to give Sunday 7.
    "isodow": lambda day: fn.day_of_week(day) + if_(fn.day_of_week(day).eq(0), 7, 0),
    **dict.fromkeys(
        ("dayofweek", "dow", "weekday"),
        lambda day: fn.day_of_week(day) * if_(fn.day_of_week(day).eq(7), 0, 1),
    ),
}
# How many of the unit have begun since the year 0.
_COUNTS: dict[str, Callable[[Expr], Expr]] = {
    "year": fn.year,
    "quarter": lambda day: fn.year(day) * 4 + fn.quarter(day),
    "month": lambda day: fn.year(day) * 12 + fn.month(day),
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


@registers("date_part datepart", "TEXT moment")
def _part(unit: str, moment: Value) -> Value:
    unit = _unit(unit)
    if unit in ("week", "weekofyear", "isoyear"):
        # An ISO week belongs to the year of its Thursday.
        thursday = moved(cast(moment, DATE), Value(lit(4) - _part("isodow", moment), INTEGER), "day")
        week = fn.floor((fn.day_of_year(thursday) + 6) / 7)
        return Value(fn.year(thursday) if unit == "isoyear" else week, INTEGER)
    if unit not in _PARTS:
        raise CannotLower()
    return Value(_PARTS[unit](day_of(moment) or moment), INTEGER)


for _name in (*_PARTS.keys() - {"doy", "dow"}, "week", "weekofyear", "isoyear"):
    registers(_name, "moment")(partial(_part, _name))

registers("dayname", "moment")(lambda moment: call("DAY_NAME", STRING, moment))
registers("monthname", "moment")(lambda moment: call("MONTH_NAME", STRING, moment))
registers("current_date today", "")(lambda: call("TODAY", DATE))
registers("make_date", "whole whole whole")(lambda *parts: call("DATE", DATE, *parts))
registers("date_add", "moment any")(partial(arithmetic, "+"))


@registers("last_day", "moment")
def _last_day(moment: Value) -> Value:
    day = day_of(moment) or moment
    return Value(fn.date(fn.year(day), fn.month(day), fn.days_in_month(day)), DATE)


@registers("date_trunc datetrunc", "TEXT moment")
def _truncated(unit: str, moment: Value) -> Value:
    unit, day = _unit(unit), cast(moment, DATE)
    if unit in PERIOD_STARTS:
        day = Value(PERIOD_STARTS[unit](day_of(moment) or moment), DATE)
    elif unit == "week":
        day = moved(day, Value(lit(1) - _part("isodow", moment), INTEGER), "day")
    elif unit == "hour":
        parts = (part(moment) for part in (fn.year, fn.month, fn.day, fn.hour))
        return Value(fn.datetime(*parts, 0, 0), DATETIME)
    elif unit != "day":
        raise CannotLower()
    return cast(day, DATETIME)


@registers("date_diff datediff", "TEXT moment moment")
def _boundaries(unit: str, start: Value, end: Value) -> Value:
    """DuckDB counts the boundaries that are crossed. What Savant counts is known only for days."""
    unit, count = _unit(unit), days_between(start, end)
    if unit in _COUNTS:
        first, last = (Value(_COUNTS[unit](each), INTEGER) for each in (start, end))
        return Value(last - first, INTEGER)
    if unit == "week" and start.type == end.type == DATE:
        return toward_zero(Value(count / 7, NUMBER))
    if unit == "day":
        return count
    for finer, times in _CLOCK_UNITS.items():
        count = Value(count * constant(times) + _part(finer, end) - _part(finer, start), INTEGER)
        if finer == unit:
            return count
    raise CannotLower()


@registers("strftime", "moment TEXT")
def _formatted(moment: Value, format: str) -> Value:
    pieces = re.findall(r"%-?.|.", format)
    directives = [_PATTERNS.get(piece[1:]) if piece[0] == "%" else piece for piece in pieces]
    # Two directives of one letter would run together, and any other character may have a meaning in Java.
    plain = all(piece[0] == "%" or piece in " -/.:,_" for piece in pieces)
    if not pieces or None in directives or not plain or re.search(r"(?i)%-?[mb]%-?[mb]|%-?(.)%-?\1", format):
        raise CannotLower("this date format")
    return call("TO_TEXT", STRING, moment, "".join(filter(None, directives)))


@registers("strptime", "text TEXT")
def _parsed(text: Value, format: str) -> Value:
    reading = read_by_format(text, format, DATETIME)
    if reading is None:
        raise CannotLower("this date format")
    return Value(reading, DATETIME)


registers("try_strptime", "text TEXT")(lambda text, format: tolerant(_parsed(text, format), text))
