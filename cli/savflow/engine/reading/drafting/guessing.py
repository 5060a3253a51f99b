"""Decides one column's type for a draft. What cannot be decided stays text, with a note."""

import re
from collections.abc import Callable, Collection
from datetime import date, datetime
from typing import NamedTuple

from savflow.core.columns import (
    BOOLEAN,
    DATE,
    DATETIME,
    FRACTIONAL,
    INPUT_DIGITS,
    INTEGER,
    NUMBER,
    STRING,
    TEMPORAL,
    DataType,
)
from savflow.core.diagnostics import counted, listed, with_article
from savflow.core.dialect import duckdb_text
from savflow.engine.reading import values
from savflow.engine.reading.grid import FixedPoint, ShownCode
from savflow.engine.reading.spellings import misfits
from savflow.engine.reading.spellings.amounts import currencies_in, marks_of, unsigned_amounts
from savflow.engine.reading.spellings.codes import as_code, ruined_id
from savflow.engine.reading.spellings.column_values import ColumnValues
from savflow.engine.reading.spellings.dates import date_spellings
from savflow.engine.reading.spellings.header_hints import names_a_code, names_a_date, names_an_amount
from savflow.engine.reading.spellings.precision import FEWEST_PLACES, decimal_for, digit_loss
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
from savflow.steps.support.dataset import PLAIN, Parsing, SourceColumn

TEXT: ValueFormat = (STRING, PLAIN)

_WHOLE = "-?(0|[1-9][0-9]{0,14})"
_VALUE = r"[-+(]?[^\w\s]?[0-9][0-9.,/' -]*[^\w\s]?|\D{0,4}[0-9][0-9.,' ]*[.,][0-9]+\D{0,5}"
_MONTH = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}[.]?"
_DAY = r"\d\d?[a-z]{0,2}"
_STARTS_AS_A_DATE = rf"(?i) *(\d{{1,4}}([-/.])\d\d?\2\d\d|({_DAY} {_MONTH}|{_MONTH} {_DAY}),? \d{{4}})"
_SAMPLE = 200


class Note(NamedTuple):
    """Something to review. `advice` goes into git, so whatever quotes a cell belongs in `example`."""

    advice: str
    example: str = ""
    cell: str | None = None  # the value whose row to name
    column: str | None = None  # the header of the one that it is about


class Guess(NamedTuple):
    options: list[ValueFormat]  # several where the values can be read in several ways
    notes: tuple[Note, ...] = ()  # each one's advice follows the column's name
    usual: bool = False  # of several, the first holds unless the rest of the file says otherwise
    convention: str = ""  # the decimal mark or the order of a date that its values prove


def guess(texts: ColumnValues, header: str, stored: set[type], in_workbook: bool) -> Guess:
    """`stored` has the Python types of the cells, where the file's format has any."""
    if not texts.where():
        return _text(Note("is empty, so its type is not known."))
    if ShownCode in stored:
        return _text(Note("stays text: its cells have a format for codes, which may add leading zeros."))
    column = _Column(texts, header, stored, in_workbook)
    if texts.all_match(_WHOLE):
        return column.as_dates() or Guess([(INTEGER, PLAIN)], column.doubted_dates())
    if padded := needs_trim(texts):
        return column.trimmed(padded[0])
    if found := column.typed() or column.with_dashes():
        return found
    if note := column.why_text():
        return _text(note)
    if not (padded := texts.where("v <> trim(v, ' ')")):
        return Guess([TEXT])
    if names_a_code(header) or texts.all_match("[^ ]*[0-9][^ ]*"):
        return column.trimmed(padded[0])
    return _text(_about(padded[0], "has values with outer spaces. To match on it, add `trim: true`."))


def conventions_in(guesses: Collection[Guess], semicolons: bool) -> set[str]:
    """The file's decimal mark and date order, going by the columns that can be read only one way."""
    conventions = {found.convention for found in guesses} - {""}
    # Semicolons, and dots in dates, go with decimal commas, so there 1.234 may well be over a thousand.
    dotted = any(str(found.options[0][1].format).startswith("%d.") for found in guesses)
    return conventions if semicolons or dotted or "decimal ," in conventions else conventions | {"plain"}


def decide(found: Guess, conventions: set[str]) -> tuple[ValueFormat, list[Note]]:
    first, notes = found.options[0], list(found.notes)
    is_plain = found.usual and first[0] in FRACTIONAL and "plain" in conventions
    if len(found.options) == 1 or (is_plain and "decimal ." in conventions):
        return first, notes
    likely = [option for option in found.options if _convention(option) in conventions]
    if len(likely) == 1:
        chosen, how = likely[0], "can be read two ways, and follows the rest of the file"
    elif is_plain:
        chosen, how = first, "can be read two ways, and its dot is taken for a decimal point"
    elif not likely and found.usual and first[0] in TEMPORAL:
        chosen, how = first, f"can be read two ways, and is read {_convention(first)}, as is usual"
    else:
        return TEXT, [Note(f"can be read two ways, so it stays text. Declare {shown(found.options)}.")]
    others = shown([option for option in found.options if option != chosen])
    return chosen, [*notes, Note(f"{how}. The other is {others}.")]


class _Column(NamedTuple):
    texts: ColumnValues
    header: str
    stored: set[type]
    in_workbook: bool

    def typed(self) -> Guess | None:
        """None where no type reads every value, and they are not codes either."""
        texts = self.texts
        if not (first := texts.where()) or not re.search("[0-9]", first[0]):
            return Guess([(BOOLEAN, PLAIN)]) if first and texts.all_match("(?i)true|false") else None
        is_numeral = marks_of(first[0]) or re.search("[0-9.][eE][-+]?[0-9]", first[0])
        return self.as_dates() or (self._as_numbers() if is_numeral else None)

    def trimmed(self, padded: str) -> Guess:
        inner = self._replace(texts=self.texts.rewritten(TRIMMED))
        found = inner.typed() or inner.with_dashes() or _text(inner.why_text())
        notes = [note._replace(cell=note.cell and self._as_written(note.cell)) for note in found.notes]
        notes.append(
            Note("has white space or Excel's quotes around values, which `trim` removes.", cell=padded)
        )
        return _with_keys(found, lambda parsing: parsing._replace(trim=True))._replace(notes=tuple(notes))

    def with_dashes(self) -> Guess | None:
        if not self._may_be_values() or not (dashes := lone_dashes(self.texts)):
            return None
        found = self._without(dashes).typed()
        if not found or found.options == [TEXT]:
            return found
        note = Note(
            "has a lone dash for nothing, which `blanks` reads as no value.", cell=self._as_written(dashes[0])
        )
        return _with_keys(found, lambda parsing: parsing._replace(blanks=dashes))._replace(
            notes=(*found.notes, note)
        )

    def as_dates(self) -> Guess | None:
        texts, [first] = self.texts, self.texts.where()
        if first.strip().isdigit():
            options = numbered_dates(texts) if names_a_date(self.header) else []
            found = _dated(options, texts)
            note = _about(first, "contains numbers, which its name suggests are dates.")
            return found and found._replace(notes=(note, *found.notes))
        if marks_of(first) and not re.search("[0-9][-. ]+[0-9]+[-. ]+[0-9]", first):
            return None
        # In a workbook a plain `date` means Excel's own dates, so text has to say how it is written.
        as_text = self.in_workbook and not self.stored & {date, datetime}
        iso = iso_reading(texts)
        options = date_readings(texts) if as_text or not iso else []
        if names_a_code(self.header) and not names_a_date(self.header):
            options = [each for each in options if "%y" not in str(each[1].format)]  # such as a sort code
        return _dated(options or ([iso] if iso else []), texts)

    def doubted_dates(self) -> tuple[Note, ...]:
        if (
            names_a_date(self.header)
            and self.texts.matching("[0-9]{5,8}")
            and not names_an_amount(self.header)
        ):
            return (Note("stays a whole number: its name suggests dates, but no one format reads them all."),)
        return ()

    def why_text(self) -> Note | None:
        """For a column that no type reads, if much of it looks like dates or amounts."""
        texts = self.texts
        if ruined := ruined_id(texts):
            return _about(ruined.cell, ruined.reason)
        if not self._may_be_values():
            return None
        sample = texts.where(most=_SAMPLE)
        if note := self._about_words(sample[0]):
            return note
        options = [] if names_a_code(self.header) else misfits.likeliest(texts, sample)
        if self.stored & {date, datetime}:
            options = [(DATETIME if datetime in self.stored else DATE, PLAIN)]
        column = SourceColumn("", "", *(options or [TEXT])[0])
        column = column._replace(type=NUMBER) if column.type in FRACTIONAL else column
        dashes = lone_dashes(texts)
        odd = texts.without(dashes).where(values.misfits("v", column), _SAMPLE) if options else []
        if len(currencies := currencies_in(sample + odd)) > 1:
            other = next(text for text in sample + odd if currencies_in([text]) == currencies[1:2])
            advice = f"stays text: it has {len(currencies)} currencies, which must not be summed as one."
            advice += f" To use it, {misfits.SPLIT_CURRENCIES}."
            return Note(advice, f"They are {listed(currencies)}.", other)
        if odd:
            kind = "dates" if column.type in TEMPORAL else "numbers"
            declared = shown([(type_, parsing._replace(blanks=dashes)) for type_, parsing in options])
            fix = f", or {misfits.LEAVE_OUT}" if re.fullmatch(misfits.WORD, odd[0]) else ""
            advice = f"stays text: not all of its values are {kind} that are written alike."
            return _about(odd[0], f"{advice} Correct the file{fix}. Then declare {declared}.")
        valued = [text for text in sample if _looks_like_a_value(text)]
        if len(valued) * 2 > len(sample) and not names_a_code(self.header):
            advice = "stays text: its values look like numbers or dates, but no one format reads them."
            return _about(
                valued[0], f"{advice} If they are, correct the file or work them out in a transform."
            )
        return None

    def _as_numbers(self) -> Guess | None:
        texts, stored = self.texts, self.stored
        code = as_code(texts, self.header, stored)
        if code and not code.may_be_numbers:
            return _text(_about(code.cell, code.reason))
        options = self._number_options()
        if code:
            otherwise = f" If they are numbers, declare {shown(options)}." if options else ""
            return _text(_about(code.cell, code.reason + otherwise))
        if not options:
            return None
        (data_type, parsing), *others = options
        is_float = data_type == NUMBER and not others and stored != {float}
        if is_float and (loss := digit_loss(texts, SourceColumn("", "", NUMBER, parsing))):
            return _text(_about(loss.value, "stays text: it has more digits than any number keeps."))
        if parsing.negative and names_a_code(self.header):
            return None
        if parsing.positive and (unsigned := unsigned_amounts(texts, parsing)):
            advice = (
                f"stays text: some amounts have neither {parsing.positive} nor {parsing.negative}, so their"
            )
            advice += f" sign is not known. If those are positive, declare {shown(options)}."
            return _text(_about(unsigned[0], advice))
        notes: tuple[Note, ...] = (_about_signs(parsing),) if parsing.negative else ()
        lacks_currency = f"NOT contains(v, {duckdb_text(parsing.currency)}) AND regexp_matches(v, '[1-9]')"
        if parsing.currency and not self.stored & {int, float} and (bare := texts.where(lacks_currency)):
            notes += (
                _about(
                    bare[0], "has amounts with and without a currency. Check that they are in the same one."
                ),
            )
        if others:
            # A program that prints 2.500 for two and a half would print 750.000 beside it.
            return Guess(options, notes, usual=parsing == PLAIN and not texts.matching("[^.]*[1-9][^.]*"))
        is_marked = data_type in FRACTIONAL and texts.containing("[.,][0-9]")
        return Guess(options, notes, convention=_convention(options[0]) if is_marked else "")

    def _number_options(self) -> list[ValueFormat]:
        texts = self.texts
        if texts.all_match("[-+]?[0-9]{1,18}"):
            return [(INTEGER, PLAIN)]
        if self.stored and str not in self.stored and texts.all_fit(NUMBER):
            return [(self._stored_type(), PLAIN)]
        readings = number_readings(texts)
        # With no mark between digits, both decimal marks read the same values.
        readings = readings if readings[1:] and texts.containing("[.,][0-9]") else readings[:1]
        return [(number_type(texts, parsing), parsing) for parsing in readings]

    def _stored_type(self) -> DataType:
        """For cells that the file stores as numbers."""
        if self.stored == {FixedPoint}:
            return decimal_for(self.texts, PLAIN, INPUT_DIGITS) or NUMBER
        if float not in self.stored:
            return number_type(self.texts, PLAIN)
        number = "TRY_CAST(v AS DOUBLE)"
        as_read = (
            f"printf('%.15g', {number})" if self.in_workbook else values.float_text(number, FEWEST_PLACES)
        )
        return decimal_for(self.texts.rewritten(as_read), PLAIN) or NUMBER

    def _about_words(self, first: str) -> Note | None:
        """Where a few words are all that keeps the column text."""
        cells = self.texts.matching(misfits.WORD, 2000)
        words = tuple(dict.fromkeys(cell.strip() for cell in cells))
        found = self._without(words).typed() if 0 < len(words) <= misfits.MOST_WORDS else None
        if not found or found.options == [TEXT]:
            return found.notes[0] if found else None
        data_type = found.options[0][0]
        advice = f"stays text because of {counted(len(words), 'word')} among its values."
        column = SourceColumn("", self.header, data_type)
        for cell in cells:
            if not misfits.blank_words([cell.strip()], column, first):
                fix = f"Correct the file, or {misfits.LEAVE_OUT}. Then declare {shown(found.options)}."
                return _about(cell, f"{advice} {fix}")
        advice += f" List what means no value under `blanks`, and it can be {with_article(data_type.family)}."
        declared = shown([(type_, parsing._replace(blanks=words)) for type_, parsing in found.options])
        return Note(advice, f"To do so, declare {declared}.", cells[0])

    def _may_be_values(self) -> bool:
        """Spares a long column of plain text the questions that read all of it."""
        sample = self.texts.where(most=_SAMPLE)
        words = {text.strip() for text in sample if re.fullmatch(misfits.WORD, text)}
        valued = sum(bool(marks_of(text) or _looks_like_a_value(text)) for text in sample)
        only_words = len(words) <= misfits.MOST_WORDS and all(
            re.fullmatch(misfits.WORD, each) for each in sample
        )
        return valued > 0 or only_words

    def _without(self, blanks: tuple[str, ...]) -> "_Column":
        return self._replace(texts=self.texts.without(blanks), stored=self.stored - {str})

    def _as_written(self, value: str) -> str:
        return "".join(self.texts.where(f"{TRIMMED} = {duckdb_text(value)}")) or value


def _dated(options: list[ValueFormat], texts: ColumnValues) -> Guess | None:
    if not options:
        return None
    notes: tuple[Note, ...] = ()
    if options[0][1].zone:
        notes = (
            Note("has times with a zone. `zone: local` keeps each one's own day and time, and not UTC's."),
        )
    year_first = [each for each in options if re.search("%y.*%d", each[1].format or "")]
    year_last = [each for each in options if each not in year_first]
    if year_first and year_last:
        # A file's dates lie close together, so of 25-03-14 and 25-03-17 the 25 is the year.
        first, last = (
            f"regexp_extract(v, '([0-9]{{1,2}})[-/. ]*[0-9]{{1,2}}[-/. ]*([0-9]{{2}})', {n})" for n in (1, 2)
        )
        lean = texts.count(f"DISTINCT {last}") - texts.count(f"DISTINCT {first}")
        is_yearly = not texts.where(
            f"{first} NOT IN ('01', '15', '28', '29', '30', '31')"
        )  # as year ends are
        has_dashes = bool(re.search("%y-?%m", year_first[0][1].format or ""))  # with `/` it is rarely first
        if lean > 0 and not is_yearly:
            note = Note(f"is read with its year first. The other way is {shown(year_last)}.")
            return Guess(year_first, (*notes, note)) if has_dashes else Guess(options, notes)
        if lean >= 0 and has_dashes:
            return Guess(options, notes)
        if lean >= 0 or has_dashes:
            notes += (Note(f"is read with its year last. The other way is {shown(year_first)}."),)
        options = year_last
    convention = _convention(options[0]) if len(options) == 1 else ""
    return Guess(options, notes, "%d." in str(options[0][1].format), convention)


def _with_keys(found: Guess, change: Callable[[Parsing], Parsing]) -> Guess:
    return found._replace(options=[(data_type, change(parsing)) for data_type, parsing in found.options])


def _looks_like_a_value(text: str) -> bool:
    if marks_of(text) and not re.match(" *[A-Za-z][0-9]", text):
        return True
    has_a_day = re.match(_STARTS_AS_A_DATE, text) and len(text) < 40
    return bool(re.fullmatch(_VALUE, text.strip()) or has_a_day or next(date_spellings(text), None))


def _about_signs(parsing: Parsing) -> Note:
    rest = f"{parsing.positive} as positive" if parsing.positive else "the rest as they are"
    change = "swap them" if parsing.positive else "negate the column in a transform"
    advice = f"reads {parsing.negative} as negative and {rest}. If your books use the other sign, {change}."
    return Note(advice)


def _text(note: Note | None) -> Guess:
    return Guess([TEXT], (note,) if note else ())


def _about(cell: str, advice: str) -> Note:
    return Note(advice, f"It has `{cell[:30]}`.", cell)


def _convention(value_format: ValueFormat) -> str:
    data_type, parsing = value_format
    if data_type in FRACTIONAL:
        return f"decimal {parsing.decimal}"
    order = "".join(re.findall("%([dmYy])", parsing.format or "")[:2])
    return {"dm": "day first", "md": "month first", "ym": "year first"}.get(order, "")
