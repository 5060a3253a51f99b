"""Appending adds its rows to a workbook, and leaves the rest as it was."""

import re
import zipfile
from datetime import date, datetime

import pytest
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from saved_workbooks import (
    BOOK,
    BOTH,
    COLUMNS,
    JANUARY,
    LOG,
    add_table,
    append,
    opened,
    parts,
    repack,
    respell,
    saved,
    values,
    write_one_row,
)


def test_every_other_part_stays_byte_for_byte(project):
    def edit(book, log):
        log.write_comment("B2", "approved")
        log.set_column("B:B", 30)
        log.data_validation("B2:B99", {"validate": "decimal", "criteria": ">", "value": 0})
        private = book.add_worksheet("Private")
        private.write_formula("A1", "=B1*2", None, 84)
        private.hide()
        chart = book.add_chart({"type": "column"})
        chart.add_series({"values": "=Log!$B$2:$B$9"})
        log.insert_chart("E2", chart)
        book.define_name("Rate", "=Private!$B$1")

    saved(project, edit)
    before = parts(project)
    append(project)
    after = parts(project)
    assert [*after] == [*before]
    assert {name for name in after if after[name] != before[name]} == {LOG, "xl/styles.xml"}
    without_new = re.sub(rb'<row r="[45]">.*?</row>', b"", after[LOG]).replace(b'"A1:B5"', b'"A1:B3"')
    assert without_new.partition(b"?>")[2] == before[LOG].partition(b"?>")[2]
    assert values(project) == values(project, read_only=True) == BOTH


def test_the_same_workbook_and_rows_give_the_same_bytes_and_styles_do_not_pile_up(project, tmp_path):
    saved(project)
    first, second = tmp_path / "first", tmp_path / "second"
    for scratch in (first, second):
        write_one_row(project.root / BOOK, scratch)
    assert first.read_bytes() == second.read_bytes()
    write_one_row(first, second)
    assert len({zipfile.ZipFile(file).read("xl/styles.xml") for file in (first, second)}) == 1


@pytest.mark.parametrize(
    ("formula", "is_stale"),
    [
        ("SUM(Log!B:B)", True),
        ("SUM('log'!$B$2:$B$99)", True),
        ("COUNT(Log!4:4)", True),
        ("SUM(Entries[Amount])", True),
        ("SUM(Twice)", True),
        ("'Bob''s sums'!A1+1", True),
        ("SUM(Log:Other!B4)", True),
        ('SUM(INDIRECT("Log!B:B"))', True),
        ("SUM(OFFSET(Log!B1,1,0,9))", True),
        ('SUMIF(Other!A1:A9,"x",Log!B1)', True),
        ("SUM(Log!B2:Log!B9)", True),
        ("SUM(Log!B2:B3)", False),
        ("'Bob''s sums'!B1+LOG10(Other!B4)", False),
        ('LEN("Log!B:B")+Rate', False),
    ],
)
def test_only_results_that_the_rows_can_change_are_removed(project, formula, is_stale):
    def edit(book, log):
        add_table(log)
        book.add_worksheet("Summary").write_formula("A1", formula, None, 150)
        book.add_worksheet("Bob's sums").write_formula("A1", "SUM(Log!B:B)", None, 150)
        book.add_worksheet("Other")
        book.define_name("Amounts", "=Log!$B:$B")
        book.define_name("Twice", "=Amounts*2")
        book.define_name("Rate", "=Other!$A$1")

    saved(project, edit)
    respell(project, "xl/workbook.xml", rb"<calcPr[^>]*>", b"")
    append(project)
    assert opened(project, data_only=True)["Summary"]["A1"].value == (None if is_stale else 150)
    assert opened(project)["Summary"]["A1"].value == f"={formula}"
    assert b'</definedNames><calcPr fullCalcOnLoad="1"/>' in parts(project)["xl/workbook.xml"]


def test_copied_and_array_formulas_lose_their_stale_results(project):
    def edit(book, log):
        summary = book.add_worksheet("Summary")
        for row in range(3):
            summary.write_formula(row, 0, f"Log!B{row + 2}", None, 9)
        summary.write_array_formula("B1:B3", "{=Log!B2:B4}", None, 9)
        summary.write_formula("C1", 'B3&""', None, "9")
        summary.write("D1", "kept")

    saved(project, edit)
    summary = "xl/worksheets/sheet2.xml"
    respell(project, summary, b"<f>Log!B2<", b'<f t="shared" ref="A1:A3" si="0">Log!B2<')
    respell(project, summary, b"<f>Log!B[34]</f>", b'<f t="shared" si="0"/>')
    append(project)
    assert values(project, "Summary", data_only=True) == [[None, None, None, "kept"], [None] * 4, [None] * 4]


def test_a_source_does_not_read_a_stale_result(project):
    def edit(book, log):
        summary = book.add_worksheet("Summary")
        summary.write_column("A1", ["Line", "All"])
        summary.write("B1", "Total")
        summary.write_formula("B2", "SUM(Log!B:B)", None, 150)

    saved(project, edit)
    append(project)
    project.write("data/copy.xlsx", (project.root / BOOK).read_bytes())
    project.node(
        "source.sums", "path: data/copy.xlsx\nsheet: Summary\ncolumns: {Line: string, Total: number}"
    )
    text = project("inspect", "source.sums", code=1).text
    assert "uncalculated-formula" in text
    assert "150" not in text


def test_the_users_own_cells_beside_the_rows_stay(project):
    def edit(book, log):
        log.write("C1", "Tax")
        log.write_formula("C2", "B2*0.2", None, 20)
        log.write("E4", "ask Ann")
        log.write("E7", "later")
        log.write_formula("B3", "45+5", None, 50)

    saved(project, edit)
    append(project)
    rows = values(project, data_only=True)
    assert [row[:2] for row in rows[:5]] == BOTH
    assert (rows[1][2], rows[3][4], rows[6][4]) == (20, "ask Ann", "later")


def test_rows_go_into_empty_cells_that_were_formatted_for_them(project):
    append(project, [[1, 100, "2025-01-31"]], columns=(columns := COLUMNS | {"On": "date"}))
    book = opened(project)
    log = book["Log"]
    log.column_dimensions["B"].number_format = "#,##0.00"
    for cell in (*log[3], *log[9]):
        cell.fill, cell.font = PatternFill("solid", "FFFF00"), Font(italic=True)
        cell.number_format = "dd/mm/yyyy"
    log.row_dimensions[3].hidden = True
    book.save(project.root / BOOK)
    append(project, [[2, 5, "2025-02-28"], [3, 6, "2025-03-31"]], columns=columns)
    log = opened(project)["Log"]
    assert [cell.value for cell in log[3]] == [2, 5, datetime(2025, 2, 28)]
    assert [cell.number_format for cell in log[3]] == ["0", "General", "dd/mm/yyyy"]
    assert all(cell.font.i and cell.fill.fgColor.rgb == "00FFFF00" for cell in log[3])
    assert [cell.number_format for cell in log[4]] == ["0", "#,##0.00", "yyyy-mm-dd"]
    assert not log.row_dimensions[3].hidden


def test_dates_follow_a_workbook_that_counts_from_1904(project):
    saved(project, rows=[["On", "At"]], date_1904=True)
    rows = [[date(2025, 1, 31), "2025-01-31 12:30:45"], [date(1902, 5, 1), ""]]
    append(project, rows, columns={"On": "date", "At": "datetime"})
    assert values(project)[1:] == [
        [datetime(2025, 1, 31), datetime(2025, 1, 31, 12, 30, 45)],
        ["1902-05-01", None],
    ]


def test_text_stays_text(project):
    texts = ["=1+1", "0042", "<r>&</r>", "</row><f>", "#N/A", "a\x01b", "_x0041_x0042_", "a\nb", "金"]
    saved(project, rows=[["T"]])
    append(project, [[text] for text in texts], columns={"T": "string"})
    assert {cell.data_type for cell in opened(project)["Log"]["A"]} == {"s"}
    project.write("data/copy.xlsx", (project.root / BOOK).read_bytes())
    project.node("source.copy", "path: data/copy.xlsx\ncolumns: {T: string}")
    assert [row["T"] for row in project.rows("source.copy")] == texts


@pytest.mark.parametrize(
    "spellings",
    [
        [(rb"<(/?)(?=[a-z])", rb"<\1x:"), (b"xmlns=", b"xmlns:x=")],
        [(rb' r="\w+"', b"")],
        [(rb'"(\w+)"', rb"'\1'"), (rb"><(?=row|c |/row|/sheetData)", b">\n  <")],
        [(b"<sheetData>", b'<sheetData><!-- <row r="9"> -->')],
        [(rb"(?s).+", lambda xml: xml[0].decode().replace("UTF-8", "UTF-16").encode("utf-16"))],
    ],
    ids=["prefixes", "no addresses", "indented", "comment", "utf-16"],
)
def test_other_programs_spellings_are_understood(project, spellings):
    def edit(book, log):
        log.write_row("A4", [None, None], book.add_format({"italic": True}))
        log.write_formula("C4", "SUM(B:B)", None, 150)

    saved(project, edit)
    for pattern, replacement in spellings:
        respell(project, LOG, pattern, replacement)
    append(project)
    assert values(project, data_only=True) == [[*row, None] for row in BOTH]
    assert opened(project)["Log"]["C4"].value == "=SUM(B:B)"


def test_a_workbook_with_no_styles_gets_them(project):
    saved(project)
    respell(project, "xl/_rels/workbook.xml.rels", rb"<Relationship [^>]*styles.xml./>", b"")
    respell(project, "[Content_Types].xml", rb"<Override [^>]*styles[^>]*>", b"")
    repack(project, {"xl/styles.xml": None})
    append(project, [[3, "2025-01-31"]], columns={"Id": "integer", "Amount": "date"})
    assert values(project)[3] == [3, datetime(2025, 1, 31)]


@pytest.mark.parametrize("header", [True, False])
def test_rows_follow_start_cell_under_the_users_title(project, header):
    keys = f"tab: Log\nstart_cell: B3\nheader: {str(header).lower()}"
    append(project, JANUARY[1:], keys)
    book = opened(project)
    book["Log"]["B1"], book["Log"]["A6"] = "Title", "margin"
    book.save(project.root / BOOK)
    append(project, keys=keys)
    rows = values(project)
    assert [row[1:] for row in rows[2:]] == BOTH[not header :]
    assert (rows[0][1], rows[5][0]) == ("Title", "margin")


def test_a_row_of_nulls_is_not_taken_for_the_end_of_the_rows(project):
    project.node("transform.blank", "input: source.s\ndrop: [Id]")
    for rows in ([[1, "a", 1], [2, "", ""], [3, "Footer", ""]], [[4, "b", 2]]):
        project.source("s", {"Id": "integer", "Line": "string", "Amount": "number"}, rows)
        project.node("destination.log", "input: transform.blank\nfile: log.xlsx\ntab: Log\nappend: true")
        project("run", "--out", "close")
    assert values(project)[1:] == [["a", 1], [None, None], ["Footer", None], ["b", 2]]


@pytest.mark.parametrize("change", ["emptied", "deleted", "recased", "zero bytes"])
def test_a_tab_that_was_emptied_deleted_or_respelt(project, change):
    saved(
        project,
        lambda book, log: book.add_worksheet("Notes").write("A1", "mine"),
        [] if change == "emptied" else JANUARY,
    )
    if change == "zero bytes":
        project.write(BOOK, b"")
    elif change != "emptied":
        respell(project, "xl/workbook.xml", b'"Log"', b'"LOG"' if change == "recased" else b'"Old"')
    append(project)
    names = {"deleted": ["Old", "Notes", "Log"], "recased": ["LOG", "Notes"], "zero bytes": ["Log"]}
    assert opened(project).sheetnames == names.get(change, ["Log", "Notes"])
    if change == "recased":
        assert values(project, "LOG") == BOTH
    else:
        assert values(project) == [BOTH[0], *BOTH[3:]]
        assert opened(project)["Log"]["A1"].font.b


def test_no_rows_change_nothing(project):
    saved(project, lambda book, log: log.write_formula("D1", "SUM(B:B)", None, 150))
    before = parts(project)
    append(project, [])
    assert parts(project) == before


def test_a_table_grows_with_its_calculated_columns(project):
    taxes = [
        {"header": "Tax", "formula": "Entries[[#This Row],[Amount]]*0.2"},
        {"header": "Part", "formula": "B2/$B$2"},
    ]
    saved(project, lambda book, log: add_table(log, "A1:D3", *taxes))
    append(project)
    log = opened(project)["Log"]
    assert log.tables["Entries"].ref == log.tables["Entries"].autoFilter.ref == "A1:D5"
    assert [cell.value for cell in log[5]] == [4, 8, log["C2"].value, "=B5/$B$2"]


def test_a_column_named_without_its_table_loses_its_stale_result(project):
    def edit(book, log):
        add_table(log, "A1:C3", {"header": "Part"})
        log.write_formula("C2", "B2/SUM([Amount])", None, 0.67)

    saved(project, edit)
    append(project)
    assert values(project, data_only=True)[1] == [1, 100, None]


def test_a_filter_grows_and_a_table_beside_the_rows_does_not(project):
    def edit(book, log):
        log.autofilter("A1:B3")
        log.add_table("E1:F4", {"name": "Rates"})

    saved(project, edit)
    append(project)
    log = opened(project)["Log"]
    assert (log.auto_filter.ref, log.tables["Rates"].ref) == ("A1:B5", "E1:F4")
    assert b">Log!$A$1:$B$5<" in parts(project)["xl/workbook.xml"]


def test_a_tab_that_is_not_appended_to_is_replaced_in_its_place(project):
    project.node("destination.latest", "input: source.s\nfile: log.xlsx\ntab: Latest")
    append(project, [*JANUARY[1:], [9, 9]])
    book = opened(project)
    book.create_sheet("Summary", 0)["A1"] = "=SUM(Entries[Amount])"
    book["Latest"].add_table(Table(displayName="Entries", ref="A1:B4"))
    book["Latest"]["D9"] = "=B2"
    book["Latest"].merge_cells("D2:E2")
    book.save(project.root / BOOK)
    link = b'<Relationship Id="chain" Type="http://example.invalid/calcChain" Target="calcChain.xml"/>'
    respell(project, "xl/_rels/workbook.xml.rels", b"(?=</Relationships>)", link)
    repack(project, {"xl/calcChain.xml": b'<calcChain><c r="D9" i="2"/></calcChain>'})
    append(project)
    assert opened(project).sheetnames == book.sheetnames
    assert values(project, "Latest") == [BOTH[0], *BOTH[3:]]
    assert opened(project)["Latest"].tables["Entries"].ref == "A1:B3"
    assert len(values(project)) == 6
    assert not any(b"calcChain" in content or "calcChain" in name for name, content in parts(project).items())
