"""The formats in which a date may be written, going by its parts."""

import re
from collections.abc import Iterator
from functools import cache

from savflow.core.columns import DATE, DATETIME, DataType
from savflow.formula.date_names import LANGUAGES, month_spellings, weekday_pattern
from savflow.formula.dates import OFFSET, ZONE_NAME
from savflow.steps.support.dataset import Parsing

_MOMENT = re.compile(
    r"(?i)(?P<day>.{5,40}?)(?:(?P<before>T|[,;]? +(?:at |um |à |- )?|[,;])[0-9]{1,2}:[0-9]{2}"
    r"(?P<seconds>:[0-9]{2}(?P<fraction>[.,][0-9]+)?)?(?P<half>\s*[ap]m)?"
    rf"(?P<offset> *{OFFSET})?(?P<zone> *{ZONE_NAME})?(?P<year> [0-9]{{4}})?)?"
)
_JOINING_WORDS = {"de", "of", "年", "月", "日", "년", "월", "일"}
_ORDERS = ("dmY", "mdY", "Ymd", "dmy", "mdy", "ymd")
_ORDERS_WITH_A_NAME = ("dY", "Yd", "dy")


def date_spellings(text: str) -> Iterator[tuple[DataType, Parsing]]:
    """Those worth trying on a column with this value. A format comes once for each possible language."""
    if not (parts := _MOMENT.fullmatch(text.strip())):
        return
    clock = _clock(parts)
    zone = "local" if parts["offset"] or parts["zone"] else None
    pieces = re.findall(r"[0-9]+|[^\W\d_]+(?:-feira)?|.", parts["day"] + (parts["year"] or ""))
    is_named = any(piece[0].isalpha() and piece not in _JOINING_WORDS for piece in pieces)
    for language in LANGUAGES if is_named else LANGUAGES[:1]:
        for day in _days(pieces, language):
            written = day.removesuffix(" %Y") + clock + " %Y" if parts["year"] else day + clock
            yield DATETIME if clock else DATE, Parsing(written, zone=zone, language=language)


def _clock(parts: re.Match[str]) -> str:
    if parts["before"] is None:
        return ""
    clock = parts["before"] + ("%I:%M" if parts["half"] else "%H:%M") + (":%S" if parts["seconds"] else "")
    clock += f"{parts['fraction'][0]}%f" if parts["fraction"] else ""
    for name, directive in (("half", "%p"), ("offset", "%z"), ("zone", "%Z")):
        clock += re.sub(r"(\s?)\s*.+", rf"\1{directive}", parts[name]) if parts[name] else ""
    return clock


def _days(pieces: list[str], language: str) -> Iterator[str]:
    named = _with_names(pieces, language)
    numbers = [piece for piece in pieces if piece.isdigit()]
    if named is None:
        return
    if [len(number) for number in numbers] == [8] and len(pieces) == 1:
        yield "%Y%m%d"
    has_month = "%b" in named.lower()
    # Numbers alone have the same mark between them, which 1,234.50 and 1-2/24 do not.
    if not has_month and not re.search(r"\{\}([-/.] ?| )\{\}\1\{\}|[年년]", named):
        return
    for order in _ORDERS_WITH_A_NAME if has_month else _ORDERS:
        if len(order) == len(numbers) and all(map(_can_be, order, numbers)):
            yield named.format(*(f"%{letter}" for letter in order))


def _with_names(pieces: list[str], language: str) -> str | None:
    """With `{}` for each number, and a code for the month and the weekday. None if it has another word."""
    months = [at for at, piece in enumerate(pieces) if piece.lower() in _month_words(language)]
    written = ""
    for at, piece in enumerate(pieces):
        if piece.isdigit():
            written += "{}"
        elif months[-1:] == [at]:  # in `mar. 4 mars`, the first is Tuesday
            written += "%B" if len(piece) > 4 else "%b"
        elif piece in _JOINING_WORDS or piece in " ,./-()'":
            written += piece
        elif "%a" not in written and re.fullmatch(weekday_pattern(language), piece.lower()):
            written += "%a"
        else:
            return None
    # Other languages' codes take the dot of a short name with them.
    return written if language == LANGUAGES[0] else re.sub(r"(%[abB])[.](?= |,)", r"\1", written)


def _can_be(letter: str, number: str) -> bool:
    return len(number) in {"Y": (4,), "y": (2,)}.get(letter, (1, 2))


@cache
def _month_words(language: str) -> set[str]:
    return {word.lower() for spellings in month_spellings(language) for word in spellings}
