"""Made-up files with the habits of real ones from banks and offices, from `draft --from` to their rows."""

from datetime import date, timedelta

import pytest

from tables import workbook

STATEMENT = """\
Statement for:,Harbour Kayak Club
Account,00-4471
Closing balance,"1,904.10"

Movements
Booked,Details,Paid out (NZD),Paid in (NZD)
28/02/2025,CARD PURCHASE,42.00,
,Paddle grips,,
03/03/2025,TRANSFER,,"1,250.00"
,Spring fees,,
14/03/2025,CARD PURCHASE,42.00,
17/03/2025,DIRECT DEBIT,8.15,
"""
CARD = 'Day,Shop,,Amount\n02-Jun-2025,Tea room,,£4.20\n19-Jun-2025,Repayment,CR,"£1,000.00"\n'
# Windows-1252 has no `ť`. A file this short with no such letter is guessed to be that, with a note.
CZECH = """\
Splatnost;Příjemce;Účet;Částka
13.01.2025;Pekařství Žižkov;0081;-1 240,50
20.01.2025;Včelař Šťastný;0417;300,00
"""
SPANISH = "Código,Sección,Año 2024\nA,Jardinería,1200.5\nA.1,Riego y señales,200.25\n"


def applied(project, kind, name, *options):
    project("draft", kind, name, *options)
    project("dry-run")
    project("apply", "--yes")


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        pytest.param(
            STATEMENT.encode(),
            ["Booked", "Details", "Paid out (NZD)", "Paid in (NZD)"],
            [
                ["2025-02-28", "CARD PURCHASE", 42, None],
                [None, "Paddle grips", None, None],
                ["2025-03-03", "TRANSFER", None, 1250],
                [None, "Spring fees", None, None],
                ["2025-03-14", "CARD PURCHASE", 42, None],
                ["2025-03-17", "DIRECT DEBIT", 8.15, None],
            ],
            id="account details above the header",
        ),
        pytest.param(
            CARD.encode("utf-8-sig"),
            ["Day", "Shop", "Column", "Amount"],
            [["2025-06-02", "Tea room", None, 4.2], ["2025-06-19", "Repayment", "CR", 1000]],
            id="byte order mark, pounds and a column with no name",
        ),
        pytest.param(
            CZECH.encode("cp1250"),
            ["Splatnost", "Příjemce", "Účet", "Částka"],
            [
                ["2025-01-13", "Pekařství Žižkov", "0081", -1240.5],
                ["2025-01-20", "Včelař Šťastný", "0417", 300],
            ],
            id="semicolons and decimal commas in windows-1250",
        ),
        pytest.param(
            SPANISH.encode("cp1252"),
            ["Código", "Sección", "Año 2024"],
            [["A", "Jardinería", 1200.5], ["A.1", "Riego y señales", 200.25]],
            id="windows-1252",
        ),
    ],
)
def test_a_text_file_is_read_as_its_author_meant(project, content, columns, rows):
    applied(project, "source", "file", "--from", project.write("data/file.csv", content))
    assert project.rows("file") == [dict(zip(columns, row, strict=True)) for row in rows]


def test_a_sheet_under_title_rows(project):
    table = [
        ["Table 2"],
        ["Visitors by park"],
        [],
        [None, "Adults", "Children"],
        ["Dune", 310, 95],
        ["Fen", 48, 7],
    ]
    file = project.write("data/parks.xlsx", workbook(Contents=[["Table 2"]], Visitors=table))
    applied(project, "source", "parks", "--from", file, "--sheet", "Visitors")
    assert project.rows("parks") == [
        {"Column": "Dune", "Adults": 310, "Children": 95},
        {"Column": "Fen", "Adults": 48, "Children": 7},
    ]


def test_a_workbook_of_two_sheets_becomes_a_workflow_with_the_right_totals(project):
    start = date(2024, 2, 20)
    hires = [[f"H{n}", start + timedelta(n), start + timedelta(n + n % 4), n * 1.25] for n in range(30)]
    sheets = workbook(
        Hires=[["Hire", "Out", "Back", "Fee"], *hires],
        Damage=[["Hire", "Part"], ["H3", "Fin"], ["H10", "Seat"]],
    )
    file = project.write("data/kayaks.xlsx", sheets)
    for sheet in ("Hires", "Damage"):
        applied(project, "source", sheet.lower(), "--from", file, "--sheet", sheet)
    project.node("blend.damaged", "left: source.hires\nright: source.damage\non: [Hire]")
    days = """edits: [{add: Days, formula: 'DATE_DIFF(Back, Out, "day")'}]"""
    project.node("transform.timed", f"input: blend.damaged\n{days}")
    project.node(
        "summarize.totals", "input: transform.timed\naggregates: {Nights: SUM(Days), Fees: SUM(Fee)}"
    )
    project.node("destination.report", "input: summarize.totals\nfile: report.csv")

    project("run")

    assert project.read("target/dev/outputs/report.csv") == "Nights,Fees\n5,16.25\n"
    edits = [edit for node in project.built()["nodes"] for edit in node["config"].get("edits", ())]
    from_serial_numbers = [edit for edit in edits if edit["expression"].startswith("DATE_ADD(DATE(1899")]
    assert [edit["tgtCol"]["name"] for edit in from_serial_numbers] == ["Out", "Back"]


def test_a_statement_is_reconciled_though_an_amount_repeats(project):
    applied(project, "source", "statement", "--from", project.write("data/statement.csv", STATEMENT))
    project.node("filter.payments", "input: source.statement\nwhere: '`Paid out (NZD)` IS NOT NULL'")
    project.source("ledger", {"Day": "date", "Cost": "number"}, [["2025-03-12", 42], ["2025-03-20", 8.15]])
    project.node(
        "reconcile.bank",
        """
        left: filter.payments
        right: source.ledger
        amount: {left: Paid out (NZD), right: Cost}
        date: {left: Booked, right: Day, days: 3}
        """,
    )
    pairs = sorted((row["Booked"], row["Day"]) for row in project.rows("reconcile.bank"))
    assert pairs == [("2025-03-14", "2025-03-12"), ("2025-03-17", "2025-03-20")]
    assert [row["Booked"] for row in project.rows("reconcile.bank.left_unmatched")] == ["2025-02-28"]
