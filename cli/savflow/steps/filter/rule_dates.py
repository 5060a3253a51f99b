"""The dates that a filter rule compares with, in words (`14 days ago`) and as Savant writes them."""

import re
from datetime import date
from typing import NamedTuple

from savflow.formula.tree import Expr, Interval, fn, lit

EXACT = "EXACT_DATE"
# In words: Savant's `dateOperator`, and its distance from today as a count and a period.
_NAMED = {
    "today": ("TODAY", 0, "day"),
    "yesterday": ("YESTERDAY", -1, "day"),
    "tomorrow": ("TOMORROW", 1, "day"),
} | {
    f"{word} {period}": (f"{prefix}_{period.upper()}", offset, period)
    for word, prefix, offset in (("this", "THIS", 0), ("last", "THE_LAST", -1), ("next", "THE_NEXT", 1))
    for period in ("week", "month", "year")
}
_COUNTED = {
    f"_{period.upper()}S_{suffix}": (period, direction)
    for period in ("day", "month", "year")
    for suffix, direction in (("AGO", "ago"), ("FROM_NOW", "from now"))
}
_WORDS = {operator: words for words, (operator, _, _) in _NAMED.items()}
DATE_OPERATORS = (EXACT, *_WORDS, *_COUNTED)


class When(NamedTuple):
    operator: str
    offset: int = 0
    period: str = "day"
    value: str = ""  # the date for `EXACT`, the count for an operator that takes one

    @property
    def words(self) -> str:
        if self.operator in _COUNTED:
            period, direction = _COUNTED[self.operator]
            return f"{self.value} {period}{'s' * (self.value != '1')} {direction}"
        return _WORDS.get(self.operator, self.value)

    @property
    def formula(self) -> Expr:
        if self.operator == EXACT:
            return fn.to_date(self.value)
        if not self.offset:
            return fn.today()
        interval = Interval(lit(abs(self.offset)), self.period)
        return fn.today() - interval if self.offset < 0 else fn.today() + interval


def read_when(words: str) -> When | None:
    words = " ".join(words.lower().split())
    if words in _NAMED:
        return When(*_NAMED[words])
    if match := re.fullmatch("([0-9]{1,6}) (day|month|year)s? (ago|from now)", words):
        operator = next(name for name, meaning in _COUNTED.items() if meaning == (match[2], match[3]))
        return When(operator, int(match[1]) * (-1 if match[3] == "ago" else 1), match[2], match[1])
    try:
        return When(EXACT, value=words) if date.fromisoformat(words).isoformat() == words else None
    except ValueError:
        return None


def when_at(offset: int, period: str) -> When | None:
    """The plainest way to say so many periods from today, if Savant's rules have one."""
    named = (When(*meaning) for meaning in _NAMED.values() if meaning[1:] == (offset, period))
    return next(named, None) or read_when(f"{abs(offset)} {period}s {'ago' if offset < 0 else 'from now'}")
