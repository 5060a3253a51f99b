"""Known tables, dressed as finance systems print them. A seed picks the layout, and a month its lines."""

import csv
import io
import random
from datetime import date
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

import openpyxl


class Language(NamedTuple):
    headers: str  # group, date, document, party, amount, debit, credit, balance
    subtotal: str
    total: str
    opening: str
    closing: str
    footer: str
    marks: str  # thousands and decimal
    day: str


# savflow knows no word of the last two.
LANGUAGES = [
    Language(
        "Account Date Ref Vendor Amount Debit Credit Balance",
        "Total for {}",
        "Grand Total",
        "Opening balance",
        "Closing balance",
        "Printed by the finance team",
        ",.",
        "%m/%d/%Y",
    ),
    Language(
        "Group Posted Doc Name Net Out In Running",
        "{} Total",
        "TOTAL",
        "Brought forward",
        "Carried forward",
        "End of report",
        ",.",
        "%d-%b-%Y",
    ),
    Language(
        "Konto Datum Beleg Lieferant Betrag Soll Haben Saldo",
        "Summe {}",
        "Gesamtsumme",
        "Anfangssaldo",
        "Endsaldo",
        "Alle Angaben ohne Gewähr",
        ".,",
        "%d.%m.%Y",
    ),
    Language(
        "Compte Jour Pièce Tiers Montant Débit Crédit Solde",
        "Sous-total",
        "Total général",
        "Solde initial",
        "Solde final",
        "Document sans valeur contractuelle",
        " ,",
        "%d/%m/%Y",
    ),
    Language(
        "Cuenta Fecha Asiento Tercero Importe Debe Haber Saldo",
        "Suma {}",
        "Total",
        "Saldo anterior",
        "Saldo final",
        "Página 1 de 1",
        ".,",
        "%d/%m/%Y",
    ),
    Language(
        "科目 日付 伝票 取引先 金額 借方 貸方 残高",
        "{} 小計",
        "合計",
        "前月繰越",
        "次月繰越",
        "以上",
        ",.",
        "%Y/%m/%d",
    ),
    Language(
        "Akaunti Tarehe Hati Muuzaji Kiasi Deni Mkopo Salio",
        "Jumla ya {}",
        "Jumla kuu",
        "Salio la mwanzo",
        "Salio la mwisho",
        "Mwisho wa ripoti",
        ",.",
        "%Y-%m-%d",
    ),
    Language(
        "Cyfrif Dyddiad Dogfen Enw Swm Debyd Credyd Gweddill",
        "Is-gyfanswm",
        "Cyfanswm",
        "Gweddill agoriadol",
        "Gweddill terfynol",
        "Diwedd yr adroddiad",
        ",.",
        "%d %b %Y",
    ),
]
GROUPS = [
    "Rent",
    "Travel",
    "4000 Sales",
    "Office supplies",
    "Fuel",
    "6100 Wages",
    "Legal",
    "Freight",
    "Power",
]
PARTIES = ["Alder Ltd", "Birch", "Cedar & Co", "Damson, Inc.", "Elm", "Total Energies", "New Balance", "Fir"]


class Line(NamedTuple):
    group: str
    day: date
    document: str
    party: str
    amount: Decimal


class Dressed(NamedTuple):
    name: str  # of the file
    content: bytes
    lines: list[Line]
    columns: list[str]  # the fields of `Line` that the table must have, with `debit` and `credit`


class Style:
    def __init__(self, seed):
        pick = random.Random(seed)

        def chance(odds):
            return pick.random() < odds

        self.language = pick.choice(LANGUAGES)
        self.in_workbook = chance(0.35)
        self.delimiter = pick.choice(";\t" if self.language.marks[1] == "," else ",,;|")
        self.negative = pick.choice(["-{}", "-{}", "({})", "{}-"])
        self.currency = pick.choice(["{}", "{}", "{}", "${}" if self.language.marks[1] == "." else "{} €"])
        self.thousands = chance(0.7)
        self.groups = pick.choice([None, None, "column", "first line", "heading", "heading"])
        self.subtotals = self.groups and pick.choice([None, "after", "after", "after", "before"])
        self.nested = self.groups == "column" and self.subtotals == "after" and chance(0.4)
        self.balances = not self.groups and chance(0.6)
        self.running = self.balances and chance(0.5)
        self.total = chance(0.4 if self.balances else 0.8)
        self.columns = ["group"] * (self.groups in ("column", "first line"))
        self.columns += pick.choice(
            [
                ["day", "document", "party"],
                ["day", "party"],
                ["document", "day", "party"],
                ["party", "document"],
            ]
        )
        self.amounts = ["debit", "credit"] if chance(0.3) else ["amount"]
        self.band = len(self.amounts) == 2 and chance(0.4)
        self.label_at = pick.choice([0, 0, self.columns.index("party")])
        self.titles = pick.choice([0, 0, 1, 2, 3])
        self.wide_title = chance(0.15) and "day" in self.columns
        self.rules, self.gaps, self.pages = chance(0.2), chance(0.3), chance(0.15)
        self.footers = pick.choice([0, 0, 1, 3])
        self.padded = chance(0.6)


def report(seed, month=1):
    style, pick = Style(seed), random.Random(f"{seed} {month}")
    lines = _lines(pick, month, pick.randint(2, 5) if style.groups else 1)
    rows = _Report(style, lines, pick).rows()
    columns = [*style.columns, *style.amounts, *["group"] * (style.groups == "heading")]
    return Dressed(*_saved(rows, style), lines, columns)


def plain_table(seed):
    """With no row that is not data, but with gaps, small numbers, and rows that equal the sum of others."""
    style, pick = Style(seed), random.Random(seed)
    lines = _lines(pick, 1, 1)
    kind = pick.choice(["sum", "sum", "small", "journal", "equal", "running"])
    amounts = {
        "small": [Decimal(pick.randint(0, 4)) for _ in lines],
        "journal": [lines[at - at % 2].amount * (-1) ** at for at in range(len(lines))],
        "equal": [lines[0].amount for _ in lines],
    }.get(kind, [line.amount for line in lines])
    if kind == "sum":
        at = pick.choice([len(lines) - 1, pick.randrange(2, len(lines))])
        amounts[at] = sum(amounts[:at])
    columns = pick.choice([["day", "document", "party"], ["day", "party"], ["party"], ["document", "party"]])
    lines = [
        line._replace(amount=amount, party=pick.choice(PARTIES[:5]))
        for line, amount in zip(lines, amounts, strict=True)
    ]
    if len(columns) > 1:
        lines = [line._replace(party="") if pick.random() < 0.2 else line for line in lines]
    rows = [[*columns, "amount", *["balance"] * (kind == "running")]]
    for at, line in enumerate(lines):
        rows.append([getattr(line, key) for key in rows[0][: len(columns) + 1]])
        rows[-1] += [sum(amounts[: at + 1])] * (kind == "running")
    return Dressed(*_saved(rows, style), lines, ["amount"])


def _lines(pick, month, groups):
    lines = []
    for group in pick.sample(GROUPS, groups):
        for _ in range(pick.randint(1 if lines else 2, 6) if groups > 1 else pick.randint(4, 14)):
            # The first lines show how a month's days, thousands and negatives are written.
            cents = pick.randint(100, 900_000) if len(lines) > 1 else pick.randint(100_001, 900_000)
            sign = -1 if len(lines) == 1 or (len(lines) > 1 and pick.random() < 0.25) else 1
            day = date(2025, month, pick.randint(1 if lines else 13, 28))
            document = f"D-{month}{len(lines):03}"
            lines.append(Line(group, day, document, pick.choice(PARTIES), Decimal(sign * cents) / 100))
    return lines


def value_of(line, column):
    if column in ("debit", "credit"):
        return abs(line.amount) if (line.amount > 0) == (column == "debit") else None
    return getattr(line, column)


class _Report:
    def __init__(self, style, lines, pick):
        self.style, self.lines, self.words = style, lines, style.language
        self.balance = Decimal(pick.randint(100_000, 9_000_000)) / 100
        keys = ["group", "day", "document", "party", "amount", "debit", "credit", "balance"]
        names = dict(zip(keys, self.words.headers.split(), strict=True))
        self.header = [names[key] for key in [*style.columns, *style.amounts, *["balance"] * style.running]]
        self.band = [[""] * len(style.columns) + [names["amount"], ""]] * style.band

    def rows(self):
        style, width = self.style, len(self.header)
        rule = [["-" * 8] * width] * style.rules
        titles = [["Acme Holdings"], ["Period:", "2025"], []][: style.titles]
        titles += [["Client", "Acme", "Ledger", "Main", "Run", "Final", "By"][:width]] * (
            style.wide_title and not style.band
        )
        if style.band:  # the band stands beside the other names, above only its own
            names = len(style.columns)
            head = [
                [*self.header[:names], *self.band[0][names:], *self.header[names + 2 :]],
                [*[""] * names, *self.header[names : names + 2], *[""] * style.running],
            ]
        else:
            head = [self.header]
        rows = [*titles, *head, *rule, *self._balance(self.words.opening)]
        groups = [list(lines) for _, lines in groupby(self.lines, lambda line: line.group)]
        for at, lines in enumerate(groups):
            rows += head * (style.pages and at == 1) + self._group(lines)
            if style.nested and (at % 2 or at == len(groups) - 1):
                pair = [line for group in groups[at - at % 2 : at + 1] for line in group]
                rows.append(self._total(self.words.subtotal.format(f"Region {'ABC'[at // 2]}"), pair))
            rows += [[]] * style.gaps
        rows += (
            rule
            + [self._total(self.words.total, self.lines)] * style.total
            + self._balance(self.words.closing)
        )
        footers = [
            [self.words.footer],
            ["Acme Holdings, 1 High Street, Springfield"],
            ["Run on 2025-04-02 09:15"],
        ]
        rows += [[]] * bool(style.footers) + footers[: style.footers]
        return [[*row, *[""] * (width - len(row))] if style.padded or row in head else row for row in rows]

    def _group(self, lines):
        style, name = self.style, lines[0].group
        rows = []
        for line in lines:
            self.balance += line.amount
            shown = line._replace(group="") if style.groups == "first line" and rows else line
            rows.append(
                [value_of(shown, key) for key in [*style.columns, *style.amounts]]
                + [self.balance] * style.running
            )
        subtotal = self._total(self.words.subtotal.format(name), lines)
        if style.subtotals == "before":
            return [self._total(name, lines) if style.groups == "heading" else subtotal, *rows]
        return [[name]] * (style.groups == "heading") + rows + [subtotal] * bool(style.subtotals)

    def _labelled(self, label, amounts):
        cells = [""] * len(self.style.columns)
        cells[self.style.label_at] = label
        return [*cells, *amounts]

    def _total(self, label, lines):
        sums = [sum((value_of(line, key) or 0 for line in lines), Decimal(0)) for key in self.style.amounts]
        return self._labelled(label, sums + [None] * self.style.running)

    def _balance(self, label):
        before = len(self.style.amounts) if self.style.running else 0
        after = 0 if self.style.running else len(self.style.amounts) - 1
        return [
            self._labelled(label, [*[None] * before, self.balance, *[None] * after])
        ] * self.style.balances


def _saved(rows, style):
    if style.in_workbook:
        book, content = openpyxl.Workbook(), io.BytesIO()
        for row in rows:
            book.active.append([None if cell == "" else cell for cell in row])
        book.save(content)
        return "in.xlsx", content.getvalue()
    text = io.StringIO()
    csv.writer(text, delimiter=style.delimiter).writerows(
        [_written(cell, style) for cell in row] for row in rows
    )
    return "in.csv", text.getvalue().encode()


def _written(cell, style):
    if isinstance(cell, date):
        return cell.strftime(style.language.day)
    if not isinstance(cell, Decimal):
        return cell
    digits = f"{abs(cell):{',' * style.thousands}.2f}".translate(str.maketrans(",.", style.language.marks))
    text = style.currency.format(digits)
    return style.negative.format(text) if cell < 0 else text
