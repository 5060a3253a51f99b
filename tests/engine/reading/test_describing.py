import io
from datetime import date, datetime

import openpyxl
import pytest

from savflow.core.diagnostics import Report
from savflow.core.yaml_read import read_yaml
from support import shared


def drafted(project, content, *options, path="data/in.csv"):
    """Takes a file through draft, dry-run and apply, and gives the source's text."""
    project.write(path, content if isinstance(content, bytes) else content.encode())
    project("draft", "source", "s", "--from", path, *options)
    project("dry-run")
    project("apply", "--yes")
    assert project.diagnostics("error") == []
    return project.read("seeknal/sources/s.yml")


def notes(project, path="data/in.csv"):
    """What the terminal shows for a file."""
    return project("draft", "source", "again", "--from", path).text


def keys_of(text):
    return read_yaml(text, Report())


def values(project, name="V"):
    return [row[name] for row in project.rows("source.s")]


def column(*cells, delimiter=","):
    return f"Item{delimiter}V\n" + "".join(f'x{delimiter}"{cell}"\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0042", "42", "1300"], ["0042", "42", "1300"]),
        (["12345678901234567", "1"], ["12345678901234567", "1"]),
        (["-0042", "1"], ["-0042", "1"]),
        (["-12345678901234567890", "1"], ["-12345678901234567890", "1"]),
        (["12E4", "13E5"], ["12E4", "13E5"]),
        (["1", "-2", " 3 "], [1, -2, 3]),
        (["1,234.50", "(5.00)"], [1234.5, -5]),
        (["1.234,50 €", "7,00 €"], [1234.5, 7]),
        (["$1", "€2"], ["$1", "€2"]),
        (["1,234", "2,500"], ["1,234", "2,500"]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["5%", "12.5%"], [0.05, 0.125]),
        (["TRUE", "false"], [True, False]),
        (["03/04/2024", "25/06/2024"], ["2024-04-03", "2024-06-25"]),
        (["3/4/2024", "6/25/2024"], ["2024-03-04", "2024-06-25"]),
        (["25/06/2024", "06/25/2024"], ["25/06/2024", "06/25/2024"]),
        (["Jan 5, 2024", "Dec 25, 2024"], ["2024-01-05", "2024-12-25"]),
    ],
)
def test_a_drafted_source_reads_each_spelling_or_keeps_it_as_text(project, cells, expected):
    drafted(project, column(*cells))
    assert values(project) == expected


def test_types_are_decided_on_the_whole_file(project):
    drafted(project, column(*["1"] * 50_000, "2.5"))
    assert sum(values(project)) == 50_002.5


def test_a_word_among_numbers_keeps_the_column_text_and_is_noted(project):
    text = drafted(project, column(*["1"] * 5_000, "n/a"))
    assert keys_of(text)["columns"]["V"] == "string"
    assert "`blanks`" in text and "row 5002" in text and "n/a" not in text
    assert "blanks: [n/a]" in notes(project)


def test_day_and_month_that_could_be_either_stay_text_with_both_formats_offered(project):
    text = drafted(project, column("03/04/2024", "05/06/2024"))
    assert values(project) == ["03/04/2024", "05/06/2024"]
    assert "%m/%d/%Y" in text


def test_the_layout_is_written_down(project):
    content = "Kontoauszug\nStand:;31.01.2025\n\nDatum;Empfänger;Betrag\n30.01.2025;Müller Söhne;-1,5\n"
    keys = keys_of(drafted(project, content.encode("cp1252")))
    assert (keys["encoding"], keys["delimiter"], keys["skip_rows"]) == ("windows-1252", ";", "3")
    assert project.rows("s") == [{"Datum": "2025-01-30", "Empfänger": "Müller Söhne", "Betrag": -1.5}]


def test_a_file_with_no_header_loses_no_row(project):
    drafted(project, "2025-01-30,Rent,-800.5\n2025-01-31,Pay,2000\n")
    assert values(project, "Column_2") == [-800.5, 2000]


def test_years_and_dates_can_be_headers(project):
    drafted(project, "Account,2024,2025-01-31\nSales,1,2\n")
    assert project.rows("s") == [{"Account": "Sales", "2024": 1, "2025-01-31": 2}]


def test_a_workbook_is_drafted_with_its_dates_and_its_other_sheets(project):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (
        ["Day", "At", "Text\nday", "Code`"],
        [date(2025, 1, 2), datetime(2025, 1, 2, 3, 4), "2025-01-02", "007"],
    ):
        book.active.append(row)
    book.create_sheet("Returns").append(["x"])
    book.save(content)
    assert "has 2 sheets" in drafted(project, content.getvalue(), path="data/in.xlsx")
    assert "`Returns`" in notes(project, "data/in.xlsx")
    [row] = project.rows("s")
    assert datetime.fromisoformat(row.pop("At")) == datetime(2025, 1, 2, 3, 4)
    assert row == {"Day": "2025-01-02", "Text day": "2025-01-02", "Code'": "007"}


def real(project, name, *options):
    drafted(project, shared(f"cases/tables/{name}").read_bytes(), *options, path=f"data/{name}")
    return project.rows("source.s")


def total(rows, name):
    return round(sum(row[name] or 0 for row in rows), 4)


def test_superstore(project):
    rows = real(project, "superstore.xlsx", "--sheet", "Orders")
    assert (len(rows), total(rows, "Sales"), rows[0]["Order Date"][4:]) == (9994, 2297200.8603, "-11-08")


def test_statement_under_a_preamble(project):
    rows = [row for row in real(project, "bank-statement-preamble.csv") if row["Transaction date"]]
    assert (len(rows), total(rows, "Withdrawals (SGD)"), rows[0]["Value date"]) == (8, 173.28, "2018-04-18")


def test_card_statement_with_pounds(project):
    rows = real(project, "card-statement-bom.csv")
    charges = [row for row in rows if row["Column"] != "CR"]
    assert (len(rows), total(charges, "Amount"), total(rows, "Amount")) == (13, 1499.99, 2599.99)


def test_czech_statement(project):
    rows = real(project, "bank-semicolon-cp1250.csv")
    assert (len(rows), len(rows[0]), total(rows, "Částka CZK")) == (9, 17, -2599.99)


def test_budget_in_windows_1252(project):
    rows = real(project, "budget-hierarchy-cp1252.csv")
    assert [row["Gasto total 2011"] for row in rows if (row["GF_ID"] or "").isdigit()] == [
        229932.5,
        1493503.1,
        899092.3,
    ]
    assert "Descripción" in rows[0]


def test_statistics_under_title_rows(project):
    rows = real(project, "industry-title-rows.xlsx", "--sheet", "Table_1")
    data = [row for row in rows if row["Column"] and row["Total income"]]
    assert (len(data), int(data[-1]["Total income"])) == (209, 3253572)


def test_a_total_that_adds_up_and_a_repeated_header_are_left_out(project):
    text = drafted(project, "Item,V\na,1.5\nItem,V\nb,2\nTotal,3.5\n")
    assert (keys_of(text)["report"], values(project)) == ({"totals": ["V"]}, [1.5, 2])


def test_a_customer_called_total_is_kept(project):
    assert "report" not in keys_of(drafted(project, "Item,V\na,1.5\nb,2\nTotal,9\n"))
    assert values(project) == [1.5, 2, 9]


def test_one_column_of_decimal_commas_is_not_split(project):
    drafted(project, "V\n1,5\n2,25\n")
    assert values(project) == [1.5, 2.25]


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("Item,2025-01-31\nRent,n/a\nPay,5\n", ["Item", "2025-01-31"], 2),
        ("Item,1,2\na,5,6\n", ["Item", "1", "2"], 1),
        ("Bank,X\nCurrency,EUR\n\nDate,Amount\n2025-01-02,5\n", ["Date", "Amount"], 1),
        ("Item,V\na,1\n\nb,n/a\nc,5\n", ["Item", "V"], 3),
    ],
)
def test_only_titles_are_skipped_on_the_way_to_the_header(project, content, names, rows):
    drafted(project, content)
    assert [list(row) for row in project.rows("s")] == [names] * rows


def test_a_title_with_a_comma_is_not_taken_for_the_header(project):
    drafted(project, "Acme, Inc.\nItem,V,Units\nx,1.5,2\n")
    assert values(project) == [1.5]


def test_a_footnote_is_left_out(project):
    drafted(project, "Item,V,Units\nx,1.5,2\nSource: the ledger\n")
    assert values(project) == [1.5]


def test_subtotals_are_pointed_out(project):
    assert "1 total, from row 3." in drafted(project, "Item,V\nx,1\nSubtotal,1\ny,2\n")
    assert values(project) == [1, 2]
