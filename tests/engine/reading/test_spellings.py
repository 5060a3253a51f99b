"""What a draft makes of each way to write a value, and what it and a run say where one does not fit."""

import csv
import io
import re
from datetime import date
from itertools import zip_longest

import openpyxl
import pytest

from savflow.commands import data_options


def write(project, columns):
    rows = [columns, *zip_longest(*columns.values(), fillvalue="")]
    csv.writer(content := io.StringIO()).writerows(
        [f"k{'ey' * number}", *row] for number, row in enumerate(rows)
    )
    project.write("data/in.csv", content.getvalue().encode())


def drafted(project, columns):
    """The terminal's notes on each column, and its values as they are printed."""
    write(project, columns)
    lines = project("draft", "source", "s", "--from", "data/in.csv").text.splitlines()
    project("apply", "--yes")
    notes = {name: " ".join(line for line in lines if line.startswith(f"note: `{name}`")) for name in columns}
    return notes, {name: printed(project, name)[: len(cells)] for name, cells in columns.items()}


def printed(project, name="V"):
    table = project("inspect", "source.s", "--limit", "0", "--format", "csv").out
    return [row[name] for row in csv.DictReader(io.StringIO(table))]


def declared(project, declaration, *cells):
    write(project, {"V": cells})
    project.node("source.s", f"path: data/in.csv\ncolumns:\n  k: string\n  V: {declaration}")


def stop(project):
    return " ".join(project("inspect", "source.s", code=1).text.split())


def test_codes_stay_as_they_are_written(project):
    codes = {
        "Sachkonto": ["4000.10", "4100.20"],
        "Item": ["1.1", "1.10"],
        "Posted in": ["2025.09", "2025.10"],
        "Invoice": ["1.23457E+15", "77"],
        "Sort code": ["20-11-04", "20-12-05"],
        "Document": ["CR1001", "DR1002"],
        "Seat": ["12C", "14D"],
        "Worked": ["7.50 H", "8.00 H"],
    }
    amounts = {"Account balance": ["4000.1", "4000.10"], "EURUSD": ["1.1950", "1.2025"]}
    notes, read = drafted(project, codes | amounts)
    assert read == codes | {"Account balance": ["4000.10", "4000.10"], "EURUSD": ["1.1950", "1.2025"]}
    assert "periods" in notes["Posted in"] and "codes" in notes["Item"]
    assert "Excel has ruined" in notes["Invoice"] and "row 2" in notes["Invoice"]


def test_white_space_and_excels_quotes_are_trimmed(project):
    cells = {"A": ["9876543210123401\t", "\xa0", "9876543210123402\t"], "B": ['="007"', '=""', "8"]}
    assert drafted(project, cells)[1] == {
        "A": ["9876543210123401", "", "9876543210123402"],
        "B": ["007", "", "8"],
    }
    assert project.rows("s")[1]["A"] is None


def test_the_draft_says_which_mark_is_negative(project):
    notes, read = drafted(
        project,
        {
            "Bank": ["5.00CR", "2.00dr", "0.00"],
            "Card": ["5.00", "2.00 CR"],
            "Balance": ["5.00 Cr", "2.00 Cr"],
            "Partly": ["5.00 CR", "2.00 DR", "1.00"],
        },
    )
    assert read["Bank"] == ["5.00", "-2.00", "0.00"] and "DR as negative" in notes["Bank"]
    assert read["Card"] == ["5.00", "-2.00"] and "CR as negative" in notes["Card"]
    assert read["Balance"] == ["5.00", "2.00"]
    assert read["Partly"][0] == "5.00 CR" and "row 4" in notes["Partly"]


def test_thousands_beside_a_whole_number_are_not_taken_for_a_fraction(project):
    notes, read = drafted(project, {"V": ["2.500", "750"]})
    assert read["V"] == ["2.500", "750"] and "two ways, so it stays text" in notes["V"]


def test_dates_in_numbers_and_with_short_years(project):
    notes, read = drafted(
        project,
        {
            "PostingDate": ["20240229", "20240301"],
            "Buchungsdatum": ["01032024", "29022024"],
            "Year to date": ["45000", "46000"],
            "Booked": ["24-02-13", "24-02-29"],
            "Closed": ["31/12/22", "31/12/23"],
        },
    )
    assert read == {
        "PostingDate": ["2024-02-29", "2024-03-01"],
        "Buchungsdatum": ["2024-03-01", "2024-02-29"],
        "Year to date": ["45000", "46000"],
        "Booked": ["2024-02-13", "2024-02-29"],
        "Closed": ["2022-12-31", "2023-12-31"],
    }
    assert "%d-%m-%y" in notes["Booked"]


def test_a_column_that_stays_text_is_explained_with_its_row(project):
    notes, _ = drafted(
        project,
        {
            "Day": ["14/02/2024", "15/02/2024", "31/02/2024", "16/02/2024"],
            "Price": ["£5.00", "£6.00", "7.00 EUR", "£8.00"],
            "Net": ["1.50", "1,200.00", "12.5.0", "3.00"],
            "Fee": ["$0", "$1.50", "waived", "$2.00"],
            "Posted": ["2024-02-14", "2024-02-15", "Übertrag Seite", "2024-02-16"],
        },
    )
    assert all("stays text" in note and "row 4" in note for note in notes.values()), notes
    assert "%d/%m/%Y" in notes["Day"] and "thousands" in notes["Net"] and "`£`, `EUR`" in notes["Price"]
    assert [name for name in notes if "blanks" in notes[name]] == ["Fee"]
    assert "blanks: [waived]" in notes["Fee"]
    assert not re.search("31/02|waived|Übertrag", project.read("seeknal/sources/s.yml"))


@pytest.mark.parametrize(
    ("declaration", "cells", "advice"),
    [
        ("number", ["12.50 CR", "2.25 DR"], "positive: CR, negative: DR"),
        ("number", ["12.50", "2.25 CR"], "{type: number, negative: CR}"),
        ("{type: decimal(2), currency: $}", ["$1.00", "€2.00"], "currencies `$`, `€`"),
        ('{type: decimal(2), decimal: ","}', ["1,00", "5,–"], "correct the file"),
        ("decimal(2)", ["1.00", "1.2k"], "in a transform"),
        ("decimal(2)", ["1.00", "2.00\xa0"], "trim: true"),
        ("integer", ["1", "1.23457E+15"], "Excel has ruined"),
        ("date", ["2024-01-02", "Closing balance"], "drop_rows"),
    ],
)
def test_a_run_never_advises_to_blank_an_amount_or_a_label(project, declaration, cells, advice):
    declared(project, declaration, *cells)
    message = stop(project)
    assert advice in message and "blank" not in message


@pytest.mark.parametrize("format", ["", ', format: "%Y-%m-%dT%H:%M:%S%z"'])
def test_a_time_that_changes_its_day_in_utc_needs_a_zone(project, format):
    cells = "2024-06-01T09:00:00-05:00", "2024-06-30T22:00:00-05:00"
    declared(project, f"{{type: datetime{format}}}", *cells)
    assert re.search("row 3.*another day in UTC.*zone: local", stop(project))
    for zone, last in (("local", "2024-06-30 22:00:00"), ("utc", "2024-07-01 03:00:00")):
        declared(project, f"{{type: datetime, zone: {zone}{format}}}", *cells)
        assert printed(project)[1] == last


@pytest.mark.parametrize(
    ("declaration", "cells", "last"),
    [
        ("datetime", ["2024-06-30T22:00:00-05:00"], "2024-06-30 22:00:00"),
        ("decimal(2)", ["1.00 CR", "-", "2.00 DR"], "-2.00"),
        ("{type: decimal(2), positive: DR, negative: CR}", ["1,000.00 CR", "2.00 DR"], "2.00"),
    ],
)
def test_drafting_again_adds_the_keys_that_a_file_needs(project, declaration, cells, last):
    declared(project, declaration, *cells)
    project("edit", "source.s", "--from", "data/in.csv")
    project("apply", "--yes")
    assert printed(project)[-1] == last


def test_a_period_among_a_workbooks_dates_stops_the_run(project):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for cell in ("V", date(2150, 1, 2), 45000, 202406):
        book.active.append([cell])
    book.save(content)
    project.write("data/in.xlsx", content.getvalue())
    project.node("source.s", "path: data/in.xlsx\ncolumns: {V: date}")
    assert re.search("row 4.*`202406`.*%Y%m", stop(project))


def test_more_columns_take_no_more_queries(project, monkeypatch):
    import duckdb

    class Counting:
        def __init__(self, connection):
            self.connection = connection

        def __getattr__(self, name):
            counts[-1] += name == "execute"
            return getattr(self.connection, name)

    counts, connect = [], duckdb.connect
    monkeypatch.setattr(duckdb, "connect", lambda **options: Counting(connect(**options)))
    for width in (10, 100):
        write(project, {f"c{number}": [f"{number}.25", "7.5", "1.75"] for number in range(width)})
        counts.append(0)
        project("draft", "source", f"s{width}", "--from", "data/in.csv")
    assert 0 < counts[1] <= counts[0] + 5


def test_a_long_draft_shows_progress(project, monkeypatch):
    monkeypatch.setattr(data_options, "_SECONDS_BETWEEN_REPORTS", 0.001)
    write(project, {"V": ["1.5"]})
    assert "typing column" in project("draft", "source", "s", "--from", "data/in.csv").err
