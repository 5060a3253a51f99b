"""Files that would give a wrong table with no sign of it, and advice that would."""

import io

import openpyxl
import pytest

JOURNAL = """Date,Account,Cost center,Amount
2025-03-31,6100 Wages,CC10,3000.00
2025-03-31,6100 Wages,CC20,2100.00
2025-03-31,6100 Wages,CC30,950.00
2025-03-31,2100 Accrued payroll,,6050.00
"""


def source(project, content, keys, name="in.csv"):
    project.write(f"data/{name}", content)
    project.node("source.s", f"path: data/{name}\n{keys}")


def drafted(project, content, name="in.csv"):
    project.write(f"data/{name}", content)
    text = project("draft", "source", "s", "--from", f"data/{name}").text
    project("apply", "--yes")
    return text


def said(project, code=0):
    return " ".join(project("inspect", "source.s", code=code).text.split())


def table(project):
    return project("inspect", "source.s", "--limit", "0", "--format", "csv").out.splitlines()[1:]


def test_no_advice_drops_the_lines_that_share_a_first_cell(project):
    columns = "columns: {Date: date, Account: string, Cost center: string, Amount: decimal(2)}"
    source(project, JOURNAL, columns)
    text = said(project)
    assert "delete the row from the file" in text and "drop_rows" not in text
    unnamed = JOURNAL.replace("2100 Accrued payroll,,6050", ",,17")
    source(project, unnamed, f"report: {{lines_have: [Cost center]}}\n{columns}")
    text = said(project, 1)
    assert "allow `unexplained-row` and filter it out" in text and "drop_rows" not in text


def test_advice_names_a_label_that_no_line_can_have(project):
    content = "Date,Text,Amount\n2025-03-01,a,1.50\nCarry,x,9.10\n2025-03-02,b,2.25\n2025-03-03,c,4.00\n"
    keys = "report: {lines_have: [Date]}\ncolumns: {Date: date, Text: string, Amount: decimal(2)}"
    source(project, content, keys)
    assert "`drop_rows: [Carry]`" in said(project, 1)
    source(project, content, f"drop_rows: [Carry]\n{keys}")
    assert len(table(project)) == 3


@pytest.mark.parametrize("label", ["Total card 1", "Subtotal"])
def test_a_subtotal_in_the_middle_of_a_long_file_is_found(project, label):
    cents = [100 + number * 7919 % 9973 for number in range(1400)]
    rows = [f"2025-03-{n % 28 + 1:02},D{n},Item {n % 7},{each / 100:.2f}" for n, each in enumerate(cents)]
    rows.insert(700, f",,{label},{sum(cents[:700]) / 100:.2f}")
    content = "\n".join(["Date,Doc,Text,Amount", *rows, ""])
    drafted(project, content)
    assert len(table(project)) == 1400
    source(project, content, "columns: {Date: date, Doc: string, Text: string, Amount: decimal(2)}")
    assert "row 702" in said(project, 1)


@pytest.mark.parametrize(
    ("header", "cells", "stops"),
    [
        ("Cost center", ("0042", "4100"), True),
        ("Store", ("0042", "42"), True),
        ("Store", ("000120", "000007"), False),
        ("Amount", ("000120", "120"), False),
    ],
)
def test_codes_do_not_lose_their_zeros_as_integers(project, header, cells, stops):
    content, keys = f"K,{header}\na,{cells[0]}\nb,{cells[1]}\n", f"columns: {{K: string, {header}: integer}}"
    source(project, content, keys)
    if stops:
        text = said(project, 1)
        assert "leading-zeros" in text and "row 2" in text and "`string`" in text
        source(project, content, f"allow: {{leading-zeros: padded by the bank}}\n{keys}")
    assert table(project) == [f"a,{int(cells[0])}", f"b,{int(cells[1])}"]


def book(header, *cells):
    workbook = openpyxl.Workbook()
    workbook.active.append(["K", header])
    for row, (key, (value, number_format)) in enumerate(zip("abc", cells, strict=False), 2):
        workbook.active.append([key, value])
        workbook.active.cell(row, 2).number_format = number_format
    workbook.save(content := io.BytesIO())
    return content.getvalue()


PLAIN = "columns: {K: string, Amount: decimal(2)}"
DEBIT, CREDIT = '""0.00" Dr"', r"#,##0.00\ \C\r"


def test_sides_that_only_a_cell_format_shows_are_read(project):
    both = book("Amount", (100, DEBIT), (250.5, CREDIT))
    drafted(project, both, "in.xlsx")
    assert table(project) == ["a,-100.00", "b,250.50"]
    project.write("data/in.xlsx", book("Amount", (100, DEBIT), (7, DEBIT)))
    assert table(project) == ["a,-100.00", "b,-7.00"]
    source(project, both, PLAIN, "in.xlsx")
    assert "mixed-formats" in said(project, 1)


def test_currencies_that_only_a_cell_format_shows_are_not_summed_as_one(project):
    mixed = book("Amount", (100, "[$€-407]#,##0.00"), (-250, '"$"#,##0.00_);("$"#,##0.00)'))
    assert "2 currencies" in drafted(project, mixed, "in.xlsx")
    assert table(project) == ["a,100.00 €", "b,-250.00 $"]
    source(project, mixed, PLAIN, "in.xlsx")
    assert "mixed-formats" in said(project, 1)
    source(project, mixed, f"allow: {{mixed-formats: K has the currency}}\n{PLAIN}", "in.xlsx")
    assert table(project) == ["a,100.00", "b,-250.00"]


@pytest.mark.parametrize(
    "formats",
    [
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_)', "[$$-409]#,##0.00"),
        ('0.00" Dr";0.00" Cr"',) * 2,
        ("#,##0.00 [$€-407]", "0.00"),
    ],
)
def test_ordinary_formats_leave_amounts_as_they_are_stored(project, formats):
    drafted(project, book("Amount", *zip((100.25, -7.5), formats, strict=True)), "in.xlsx")
    assert table(project) == ["a,100.25", "b,-7.50"]


def test_a_dotted_code_keeps_the_zero_that_its_format_shows(project):
    drafted(project, book("Account", (4000.1, "0.00"), (4000.11, "0.00")), "in.xlsx")
    assert table(project) == ["a,4000.10", "b,4000.11"]
