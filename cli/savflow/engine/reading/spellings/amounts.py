"""The ways in which some amounts may be written, going by the marks around their digits."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from savflow.core.dialect import duckdb_text
from savflow.engine.reading.spellings.column_values import ColumnValues
from savflow.steps.support.dataset import Parsing
from savflow.steps.support.parsing import DASHES, has_mark

_CURRENCY_WORDS = re.compile(
    "USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|NZD|SGD|HKD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|AED|IDR|ARS|BGN|CLP"
    "|COP|EGP|ILS|ISK|KES|KRW|MYR|NGN|PEN|PHP|PKR|QAR|RMB|RON|RUB|SAR|THB|TRY|TWD|UAH|VND"
    r"|[Kk]r\.?|zł|Kč|Ft|S?Fr\.?|Rs\.?|Rp\.?|RM|TL|lei|лв\.?|руб\.?|元|円|원"
)
# A dot after a letter belongs to the word, as in `Rs.500`.
_AROUND_MARKS = re.compile(rf"[\s()+%{DASHES}]+|(?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,'’\s]*[0-9])?")
# Credit and debit. As on a bank statement, the debit is taken to be negative.
_SIDES = (("CR", "DR"), ("Credit", "Debit"), ("Haben", "Soll"), ("Bij", "Af"))
# Alone, each of these may be a unit, as in `7.50 H`.
_SIDES_IF_BOTH = (("CR", "DB"), ("C", "D"), ("H", "S"))
_SIDE_MARKS = {mark.lower() for pair in (*_SIDES, *_SIDES_IF_BOTH) for mark in pair}


class Marks(NamedTuple):
    currency: str
    side: str  # in lower case, such as `cr`


def marks_of(text: str) -> Marks | None:
    """None for a text that is no amount in any spelling."""
    words = list(filter(None, _AROUND_MARKS.split(text)))
    sides = [word for word in words if word.lower().rstrip(".") in _SIDE_MARKS]
    currencies = [word for word in words if _is_currency(word)]
    if len(sides) > 1 or len(currencies) > 1 or len(sides) + len(currencies) < len(words):
        return None
    if not re.search("[0-9]", text) or (sides and re.fullmatch(r"\s*[A-Za-z]+-?[0-9]+\s*", text)):
        return None  # CR1001 is a credit note's number
    return Marks("".join(currencies), "".join(sides).lower().rstrip("."))


def currencies_in(texts: Sequence[str]) -> list[str]:
    """The commonest first."""
    found = Counter(marks.currency for marks in map(marks_of, texts) if marks and marks.currency)
    return [currency for currency, _ in found.most_common()]


def amount_spellings(examples: Sequence[str], texts: ColumnValues) -> Iterator[Parsing]:
    """Those worth trying on a column with these values. For each decimal mark, the plainest is first."""
    sides = {marks.side for marks in map(marks_of, examples) if marks and marks.side}
    marked = _signs(sides, texts)._replace(
        currency="".join(currencies_in(examples)[:1]), percent=any("%" in text for text in examples)
    )
    for decimal in ".,":
        for thousands in ("", *",. '".replace(decimal, "")):
            yield marked._replace(decimal=decimal, thousands=thousands)


def unsigned_amounts(texts: ColumnValues, parsing: Parsing) -> list[str]:
    """The first amount, other than zero, that has neither the `positive` nor the `negative` mark."""
    marked = duckdb_text(has_mark(f"({parsing.positive}|{parsing.negative})"))
    return texts.where(f"regexp_matches(v, '[1-9]') AND NOT regexp_matches(v, {marked})")


def _signs(sides: set[str], texts: ColumnValues) -> Parsing:
    for credit, debit in (*_SIDES_IF_BOTH, *_SIDES):
        if not sides or not sides <= {credit.lower(), debit.lower()}:
            continue
        pair = Parsing(positive=credit, negative=debit)
        found = [mark for mark in (credit, debit) if texts.containing(has_mark(mark))]
        if len(found) == 2 and (len(credit) > 1 or texts.containing("[0-9][.,][0-9]{2}")):
            return pair
        if (credit, debit) in _SIDES:
            # A card statement marks only its credits, which are then the opposite of the rest.
            return Parsing(negative=found[0]) if found and unsigned_amounts(texts, pair) else pair
    return Parsing()


def _is_currency(sign: str) -> bool:
    symbol = len(sign) <= 3 and any(unicodedata.category(character) == "Sc" for character in sign)
    return (symbol and bool(re.fullmatch(r"[A-Z]*[^\w.,=\"*]\w?", sign))) or bool(
        _CURRENCY_WORDS.fullmatch(sign)
    )
