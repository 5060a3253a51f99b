"""Known values, written in each spelling, come back from an untouched draft and from its Savant file."""

import csv
import io
import random
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from savflow.core.diagnostics import Report
from savflow.core.yaml_read import read_yaml
from support import savflow

ROWS, COLUMNS = 6, 30
WRAPPERS = ["{}"] * 5 + ["{}\t", "\xa0{}\xa0", '="{}"', " {} ", "{}\u3000"]
SIGNS = [
    *(("{}", f"{dash}{{}}") for dash in "-−–—"),
    *[("{}", "({})"), ("{}", "{}-"), ("+{}", "{} –"), ("{}", "{} DR")],
    *[("{} CR", "{} DR"), ("Cr. {}", "Dr. {}"), ("{} H", "{} S"), ("C {}", "D {}")],
]
CURRENCIES = ["{}", "{}", "${}", "{} €", "USD {}", "{} CHF", "Rs.{}", "{} kr."]
CLOCKS = ["", "", " %H:%M", " %H:%M:%S", ", %I:%M %p", " %I:%M:%S%p", " %I:%M\u202f%p", "T%H:%M:%S"]
ZONES = ["", "", "Z", "-07:00", " +0930", " PST", " GMT+1"]
EVERYWHERE = ["%Y-%m-%d", "%Y/%m/%d", "%d-%b-%y", "%d%b%Y", "%a %d %b %Y", "%A, %B %d, %Y", "%b %d %Y"]
GERMAN = ["Januar", "Februar", "März", "April", "Mai", "Juni"]
FRENCH = ["janv.", "févr.", "mars", "avr.", "mai", "juin"]
# A file has one decimal mark, and one order of day and month.
COUNTRIES = [
    (".", ["", ","], ["%m/%d/%Y", "%m/%d/%y", "%a %m-%d-%Y"]),
    (",", ["", "."], ["%d.%m.%Y", "%d.%m.%y", "%d. {german} %Y"]),
    (",", ["", " ", "\u202f"], ["%d/%m/%Y", "%d {french} %Y"]),
    (".", ["", "'"], ["%y-%m-%d"]),
]


def amounts(dice, country):
    point, thousands = country[0], dice.choice(country[1])
    signs, currency = dice.choice(SIGNS), dice.choice(CURRENCIES)
    places = dice.choice([2, 2, 2, 3, 4]) if len(signs[0]) < 4 else 2
    known = [
        Decimal(dice.randrange(1, 10 ** dice.randint(3, 9)) * (-1) ** row).scaleb(-places)
        for row in range(ROWS)
    ]
    marks = str.maketrans({",": thousands, ".": point})
    cells = [signs[each < 0].format(currency.format(f"{abs(each):,}".translate(marks))) for each in known]
    if dice.random() < 0.2:
        known[-1], cells[-1] = "", currency.format(dice.choice("-–"))
    return cells, list(map(str, known))


def moments(dice, country):
    clock = dice.choice(CLOCKS)
    written = dice.choice(dice.choice([EVERYWHERE, country[2]])) + clock + (clock and dice.choice(ZONES))
    step = 1 if "%S" in clock else 60 if clock else 86_400
    seconds = (dice.randrange(0, 180 * 86_400, step) for _ in range(ROWS))
    known = [datetime(2025, 1, 1) + timedelta(seconds=each) for each in seconds]
    cells = [
        each.strftime(written).format(german=GERMAN[each.month - 1], french=FRENCH[each.month - 1])
        for each in known
    ]
    return cells, [str(each if clock else each.date()) for each in known]


def codes(dice, country):
    shape = dice.choice(["0{:04}", "12345678901{:05}", "4000.{}0", "A-{}"])
    known = [shape.format(dice.randrange(1, 999)) for _ in range(ROWS)]
    if "." in shape:
        known[-1] = known[0][:-1]
    return known, known


def table_of(text):
    header, *rows = csv.reader(io.StringIO(text))
    return {name: [row[index] for row in rows] for index, name in enumerate(header)}


def inspected(root):
    return table_of(savflow("inspect", "source.s", "--limit", "0", "--format", "csv", cwd=root).out)


def columns_of(root):
    return read_yaml((root / "seeknal/sources/s.yml").read_text(), Report())["columns"]


@pytest.mark.parametrize("seed", range(4))
def test_each_spelling_is_read_right_or_stays_text_with_a_note(project, tmp_path_factory, seed):
    dice, country = random.Random(seed), COUNTRIES[seed % len(COUNTRIES)]
    cells, known = {}, {}
    for name in (f"V{number}" for number in range(COLUMNS)):
        texts, known[name] = dice.choice([amounts, amounts, moments, moments, codes])(dice, country)
        cells[name] = list(map(dice.choice(WRAPPERS).format, texts))
    csv.writer(content := io.StringIO()).writerows([cells, *zip(*cells.values(), strict=True)])
    project.write("data/in.csv", content.getvalue().encode())
    notes = project("draft", "source", "s", "--from", "data/in.csv").text
    project("apply", "--yes")
    read, declared = inspected(project.root), columns_of(project.root)

    wrong = [name for name in known if [text.strip(" ") for text in read[name]] != known[name]]
    for name in wrong:
        assert "string" in str(declared[name]), (cells[name], read[name], declared[name])
        assert f"`{name}` can be read two ways" in notes, cells[name]
    assert len(wrong) <= COLUMNS // 10

    project.node("destination.out", "input: source.s")
    project("build")
    imported = tmp_path_factory.mktemp("imported") / "project"
    savflow("import", str(project.root / "target/dev/workflow.json"), str(imported), cwd=imported.parent)
    assert [file.name for file in imported.glob("seeknal/*/*.yml") if file.parent.name != "destinations"] == [
        "s.yml"
    ]
    source = imported / "seeknal/sources/s.yml"
    source.write_text(f"{source.read_text()}path: {project.root / 'data/in.csv'}\n")
    assert inspected(imported) == read
