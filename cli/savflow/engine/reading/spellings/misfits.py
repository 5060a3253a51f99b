"""What to do about values that do not fit their column. No advice here blanks an amount or a row's label."""

import re
from collections import Counter
from collections.abc import Sequence

from savflow.core.columns import BOOLEAN, DATETIME, FRACTIONAL, INTEGER, NUMBER, NUMERIC, TEMPORAL, name_key
from savflow.core.diagnostics import listed
from savflow.core.yaml_write import inline
from savflow.engine.reading import values
from savflow.engine.reading.reports.words import says_balance, says_total
from savflow.engine.reading.spellings.amounts import amount_spellings, currencies_in, marks_of
from savflow.engine.reading.spellings.codes import RUINED, RUINED_ADVICE
from savflow.engine.reading.spellings.column_values import ColumnValues
from savflow.engine.reading.spellings.dates import date_spellings
from savflow.engine.reading.spellings.value_formats import (
    TRIMMED,
    ValueFormat,
    date_readings,
    iso_reading,
    lone_dashes,
    needs_trim,
    number_readings,
    number_type,
    numbered_dates,
    shown,
)
from savflow.steps.support.dataset import EXCEL_SERIAL, PLAIN, Parsing, SourceColumn

WORD = r"[^0-9０-９٠-٩۰-۹०-९]*|#DIV/0!"  # with no digit, in any common script
MOST_WORDS = 3
SPLIT_CURRENCIES = "split the currency from the amount in a transform, and sum each currency apart"
LEAVE_OUT = (
    "if its row is a heading or a total, leave the row out with `skip_rows`, "
    "or with `drop_rows` if no line can have the same first value"
)

_NO_VALUE = re.compile(
    r"(?i)#.*|[^\w]*(n\W*[acdmsv]|k\W*a|s\W*[do]|nan|inf|nat|nil|null|none|blank|empty|missing|unknown|pending|open"
    r"|offen|tb[acd]|never|x+|not? (available|applicable|data|date|value|set))?[^\w]*"
)
_HEADING = re.compile(r"(?i)\b(debit|credit|amount)")


def blank_words(words: Sequence[str], column: SourceColumn, first: str) -> bool:
    """Whether to offer these as `blanks`. With a total's label blanked, its row would stay in the sums.

    Such labels stand among dates and codes, so there only the usual words for no value count. Among
    amounts any other word does too, unless it comes first, as a second header does.
    """

    def is_blank(word: str) -> bool:
        is_label = _is_label(word) or name_key(word) in (
            name_key(column.header),
            name_key(first.strip()),
        )
        return bool(_NO_VALUE.fullmatch(word)) or (column.type in FRACTIONAL and not is_label)

    return len(words) <= MOST_WORDS and all(re.fullmatch(WORD, word) and is_blank(word) for word in words)


def likeliest(texts: ColumnValues, sample: Sequence[str]) -> list[ValueFormat]:
    """The formats that read the most of these values, if that is at least half of them."""
    numerals = [text for text in sample if re.search("[0-9]", text)]
    shapes = {text: re.sub(r"[^\W\d]+", "a", re.sub("[0-9]+", "9", text)) for text in numerals}
    counts = Counter(shapes[text] for text in numerals)
    usual = max(numerals, key=lambda text: counts[shapes[text]], default="")
    amounts = [text for text in numerals if marks_of(text)]
    candidates: list[ValueFormat] = list(date_spellings(usual))
    if candidates:
        candidates[:0] = [(data_type, PLAIN) for data_type in TEMPORAL]
    elif len(amounts) * 2 >= len(sample):
        candidates = [
            (NUMBER, each) for each in (PLAIN, Parsing(accounting=True), *amount_spellings(amounts, texts))
        ]
    some = texts.like(sample)
    read = [some.only(values.fits("v", SourceColumn("", "", *each))).count() for each in candidates]
    best = [
        each for each, count in zip(candidates, read, strict=True) if count == max(read) >= len(sample) / 2
    ]
    if not best or best[0][0] in TEMPORAL:
        rivals = [each for each in best if each[1].language == best[0][1].language]
        return best[:1] if best and best[0][1] == PLAIN else rivals
    parsing = best[0][1]
    fitting = texts.only(values.fits("v", SourceColumn("", "", NUMBER, parsing)))
    return [(INTEGER if fitting.all_match("[-+]?[0-9]{1,18}") else number_type(fitting, parsing), parsing)]


def advice(column: SourceColumn, texts: ColumnValues) -> str:
    """For a run that stops. `texts` are all the column's values, which a new declaration has to read."""
    parsing = column.parsing
    texts = texts.only(f"NOT {values.is_blank('v', column)}")
    if trim := bool(needs_trim(texts)) or parsing.trim:
        texts = texts.rewritten(TRIMMED).without(parsing.blanks)
    odd = [text.strip() for text in texts.where(values.misfits("v", column), 200)]
    if trim and not odd:
        return 'add `trim: true`, which removes the white space or the `="…"` around it'
    if column.type in NUMERIC and any(re.fullmatch(RUINED, text) for text in odd):
        return f"Excel has ruined a long id by rounding it. {RUINED_ADVICE.rstrip('.')}"
    last_resort = ", or read such values as blank with `on_error: blank`" if _are_junk(odd, column) else ""
    dashes = lone_dashes(texts)
    if found := _other_value_formats(column, texts.without(dashes)):
        found = [(type_, each._replace(blanks=parsing.blanks + dashes, trim=trim)) for type_, each in found]
        signs = "; check which mark your books count as negative" if found[0][1].negative else ""
        declare = f"if that is how it writes this column, declare {shown(found)}"
        return f"correct the file, or {declare}{signs or last_resort}"
    currencies = currencies_in(list(dict.fromkeys(texts.where(most=200) + odd)))
    if column.type in NUMERIC and len(currencies) > 1:
        return f"it has the currencies {listed(currencies)}: declare it as `string`, {SPLIT_CURRENCIES}"
    words = list(dict.fromkeys(odd))
    is_answer = column.type == BOOLEAN and not any(map(_is_label, words))
    if is_answer or blank_words(words, column, "".join(texts.where())):
        blanks = inline([*parsing.blanks, *(word[:80] for word in words[:MOST_WORDS])])
        return f"correct the file, or read such values as blank with `blanks: {blanks}` or `on_error: blank`"
    if any(re.fullmatch(WORD, word) for word in words[:1]):
        return f"correct the file, or {LEAVE_OUT}"
    by_hand = ", or declare the column as `string` and work out its values in a transform"
    return f"correct the file{last_resort or by_hand}"


def _is_label(word: str) -> bool:
    return says_total(word) or says_balance(word) or bool(_HEADING.match(word))


def _are_junk(odd: Sequence[str], column: SourceColumn) -> bool:
    """Whether none of these can be an amount or a row's label, as `0x10` and 30 February cannot."""
    kept = r"[^\W\d]{3}" if column.type in TEMPORAL else r"[^\W\d]{3}|[0-9][.,][0-9]|^\D*[0-9' ]*\D*$"
    return len(odd) <= MOST_WORDS and not any(re.search(kept, text) for text in odd)


def _other_value_formats(column: SourceColumn, texts: ColumnValues) -> list[ValueFormat]:
    if not texts.where():
        return [(column.type, column.parsing)]
    if column.type in NUMERIC:
        found = number_readings(texts)
        return [
            (column.type if texts.all_fit(column.type, parsing) else number_type(texts, parsing), parsing)
            for parsing in ([PLAIN] if PLAIN in found else found)
        ]
    if column.type not in TEMPORAL:
        return []
    if iso := iso_reading(texts):
        return [iso]
    if texts.all_match("[2-6][0-9]{4}([.][0-9]+)?"):
        return [(column.type if texts.all_match("[0-9]+") else DATETIME, Parsing(EXCEL_SERIAL))]
    return numbered_dates(texts) or date_readings(texts)
