"""Totals, balances, sections and headers of reports, and the count of every row."""

import io
import json

import duckdb
import openpyxl
import pytest

from savflow.core.diagnostics import Report
from savflow.core.yaml_read import read_yaml

COLUMNS = "columns: {Date: date, Payee: string, Amount: decimal(2)}"
RULE = f"report: {{lines_have: [Date, Payee], totals: [Amount]}}\n{COLUMNS}"
LINES = "Date,Payee,Amount\n2025-03-01,Alder,10.25\n2025-03-02,Birch,20.50\n"


def source(project, content, keys=RULE, path="data/in.csv"):
    project.write(path, content if isinstance(content, bytes) else content.encode())
    project.node("source.s", f"path: {path}\n{keys}")


def drafted(project, content, path="data/in.csv"):
    project.write(path, content if isinstance(content, bytes) else content.encode())
    project("draft", "source", "s", "--from", path)
    project("apply", "--yes")
    return read_yaml(project.read("seeknal/sources/s.yml"), Report())


def column(project, name="Amount"):
    return [row[name] for row in project.rows("s")]


def refusal(project):
    return " ".join(project("inspect", "s", code=1).text.split())


def sheet(rows, merged=(), hidden=()):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for number in hidden:
        book.active.row_dimensions[number].hidden = True
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "amounts"),
    [
        (LINES + "Jumla,,30.75\n", [10.25, 20.5]),
        (LINES + ",,30.75\nRows,,2\n", [10.25, 20.5]),
        (LINES + "2025-03-31,Total,30.75\n", [10.25, 20.5]),
        (LINES + "Total,,30.75\nAverage,,15.38\n", [10.25, 20.5]),
        (
            "Date,Payee,Amount\nShoes,,30.75\n2025-03-01,Elm,10.25\n2025-03-02,New Balance,20.50\n",
            [10.25, 20.5],
        ),
        ("Date,Qty,Amount\n,-,$\n2025-03-01,2,10.25\n2025-03-02,7,20.50\n", [10.25, 20.5]),
        ("Name,Ref,Amount\nElm,A1,10.25\nFir,A2,20.50\n\nMwisho wa ripoti\n", [10.25, 20.5]),
        (
            "Name,Ref,Amount,Credit\nPay,,3.75,0\nElm,A1,1.25,\nFir,A2,2.50,\nFuel,,6.42,0\n"
            "Total Energies,A3,6.42,\n",
            [1.25, 2.5, 6.42],
        ),
        (LINES + "T O T A L,,30.75\n", [10.25, 20.5]),
        (LINES + "2025-03-31,Closing balance,900.00\n", [10.25, 20.5]),
        (
            "Day,Text,Amount\n2025-03-01,Saldo anterior,10.00\n2025-03-02,Pix,-1.50\n"
            "2025-03-02,Saldo do dia,8.50\n2025-03-03,Ted,4.00\n2025-03-03,Saldo do dia,12.50\n",
            [-1.5, 4],
        ),
        (
            "Day,Text,Amount,Side\n2025-03-01,Anfangssaldo,10.00,H\n2025-03-02,Miete,1.50,S\n"
            "2025-03-03,Kunde,4.00,H\n2025-03-31,Endsaldo,12.50,H\n",
            [1.5, 4],
        ),
        (
            "Item,Amount\nGoods,700.10\nWork,200.00\nTotal revenue,900.10\nCost,300.00\nGross profit,600.10\n"
            "Rent,50.25\nPay,20.00\nTotal costs,70.25\nNet income,529.85\n",
            [700.1, 200, 300, 50.25, 20],
        ),
        (
            "No,Name,Amount\n1000,Cash,50.10\n1100,Debtors,12.00\n1999,Total assets,62.10\n"
            "2000,Creditors,-20.00\n2100,VAT,-3.05\n2999,Total debts,-23.05\n",
            [50.1, 12, -20, -3.05],
        ),
        (
            "Label,Amount\nSales,140.30\nTravel,100.10\nMeals,40.20\nIT,1215.00\nDesks,905.00\nCloud,310.00\n",
            [100.1, 40.2, 905, 310],
        ),
        *(
            (
                "Date,Name,Unit,Amount\n2025-03-01,A,USD,10.00\n2025-03-02,B,EUR,5.00\n2025-03-03,C,USD,2.00\n"
                f"2025-03-04,D,EUR,0.70\n{label},,USD,12.00\n{label},,EUR,5.70\n",
                [10, 5, 2, 0.7],
            )
            for label in ("Total", "")
        ),
        (LINES + "2025-03-03,Elm,-30.75\nTotal,,0.00\n", [10.25, 20.5, -30.75]),
        (LINES + "2025-03-03,Elm,-1.00\nTotal in,,30.75\nTotal out,,-1.00\nNet,,29.75\n", [10.25, 20.5, -1]),
        (LINES + "Total Alder,,10.25\nTotal Birch,,20.50\n", [10.25, 20.5]),
        ("Type,Date,Ref,Amount\nD,2025-03-01,A1,1.25\nD,2025-03-02,A2,2.50\nT,,2,3.75\n", [1.25, 2.5]),
        ("Type,Date,No,Amount\nD,2025-03-01,1001,1.25\nD,2025-03-02,1007,2.50\nT,,2,3.75\n", [1.25, 2.5]),
        (
            "Team,Item,Amount\nA,x,100\nA,y,200\nJumla A,,300\nB,z,50\nB,w,50\nJumla B,,100\n",
            [100, 200, 50, 50],
        ),
        (LINES + "Closing balance,,900.00\n", [10.25, 20.5]),
        (LINES + "\nNumber of transactions: 2\nTotal debits:,30.75\n", [10.25, 20.5]),
        (LINES.replace("t\n", "t\nTotal,,30.75\n", 1), [10.25, 20.5]),
        (
            LINES.replace("t\n", "t\n2025-03-01,Opening balance,5.00\n", 1)
            + "2025-03-31,Closing balance,35.75\n",
            [10.25, 20.5],
        ),
        (
            LINES + "Carried forward,,30.75\nDate,Payee,Amount\nBrought forward,,30.75\n"
            "2025-03-03,Elm,1.00\nTotal,,31.75\n",
            [10.25, 20.5, 1],
        ),
        ("Ref,Payee,Amount\n1,Alder,5\n,TOTAL,70\n2,Birch,7\nTotal,,82\n", [5, 70, 7]),
        ("Ref,Amount\nA-1,10.25\nA-2,20.50\nJumla,30.75\n", [10.25, 20.5]),
        (
            "Item,Amount\nIncome,\nSales,900.10\nFees,50.20\nTotal Income,950.30\n"
            "Costs,\nRent,300.00\nPay,20.05\nTotal Costs,320.05\nNet profit,630.25\n",
            [900.1, 50.2, 300, 20.05],
        ),
        ("Date,Payee,Amount\n2025-03-01,A,10.00 CR\n2025-03-02,B,25.50 DR\n,Total,15.50 DR\n", None),
        (
            "Date,Item,Units,Price,Amount\n2025-03-01,A,2,1.50,3.00\n2025-03-02,B,4,2.25,9.00\n"
            "Total,,6,2.00,12.00\n",
            [3, 9],
        ),
        (
            "Account,Name,Amount\n4000,A,1.25\n4000,B,2.50\n4000,,3.75\n5000,C,7.00\n5000,D,1.10\n"
            "5000,,8.10\n",
            [1.25, 2.5, 7, 1.1],
        ),
        (
            "Date,Payee,Amount\n2025-03-01,A,1.25\n2025-03-01,B,2.50\n2025-03-01,,3.75\n"
            "2025-03-02,C,7.05\n2025-03-02,D,1.10\n2025-03-02,,8.15\n",
            [1.25, 2.5, 7.05, 1.1],
        ),
        (
            "Date,Payee,Debit,Amount\n2025-03-01,A,5.25,\n2025-03-02,B,,9.00\nTotals,,5.25,9.00\n"
            "Difference,,,3.75\n",
            [None, 9],
        ),
        (
            "Team,Date,Amount\nA,2025-03-01,4.00\nB,2025-03-01,1.25\nB,2025-03-02,2.50\n"
            "B Total,,3.75\nC,2025-03-02,7.00\nTotal,,14.75\n",
            [4, 1.25, 2.5, 7],
        ),
    ],
)
def test_a_draft_leaves_out_what_adds_up(project, content, amounts):
    assert "report" in drafted(project, content)
    assert column(project) == amounts if amounts else len(column(project)) == 2


@pytest.mark.parametrize(
    "content",
    [
        LINES + "2025-03-03,Refund,30.75\n",
        LINES + "2025-03-03,,30.75\n",
        LINES + "2025-03-03,Total Energies,30.75\n",
        LINES + ",Cedar,20.50\n",
        LINES + ",Balance transfer,4.00\n",
        LINES + "Pending,Cedar,4.00\n",
        LINES + "2025-03-03,Balance transfer,4.00\n",
        "Ref,Payee,Amount\nA1,Alder,10.25\nA2,Birch,20.50\nA3,TOTAL,30.75\n",
        "Item,Note,Amount\na,x,1\nb,y,2\nc,,3\n",
        "Id,Name\n1,a\n2,b\n3,\n",
        LINES + "Monthly service fee,,12.00\n",
        LINES + "2025-03-03,Balance,4.00\n",
        "Account,Team,Side,Amount\nPay,A,D,30.10\nPay,B,D,21.00\nOwed,,C,51.10\n"
        "Rent,A,D,4.00\nRent,B,D,3.55\nBills,,C,7.55\n",
        "Date,Type,Id,Amount\n2025-03-01,charge,c1,10.10\n2025-03-01,charge,c2,5.50\n2025-03-02,payout,,15.60\n"
        "2025-03-03,charge,c3,4.05\n2025-03-03,charge,c4,2.20\n2025-03-04,payout,,6.25\n",
        "Item,Amount\na,\nb,2.50\nc,\nd,4.00\n",
        "Item,Note,Amount\na,x,1.50\nb,y,2.00\nAcme Trading Ltd,,\n",
        "Item,Net,Amount\na,10.25,1.05\nb,20.50,2.10\nc,30.75,3.15\n",
        "Date,Account,Debit,Amount\n2025-03-01,Rent,5.25,\n,Bank,,5.25\n2025-03-02,Fuel,3.00,\n"
        ",Tax,2.25,\n,Bank,,5.25\n",
        "Date,Account,Amount\n2025-03-01,Rent,5.25\n,Bank,-5.25\n2025-03-02,Fuel,3.00\n,Tax,2.25\n"
        ",Bank,-5.25\n",
        "Item,Amount,Balance\na,5.00,5.00\nb,5.00,10.00\nc,10.00,20.00\nd,20.00,40.00\n",
        "Metric,Amount\nTotal assets,100.00\nTotal staff,12\nRevenue,55.00\n",
    ],
)
def test_a_plain_table_keeps_every_row(project, content):
    assert "report" not in drafted(project, content)
    assert len(project.rows("s")) == content.count("\n") - 1


def test_the_run_and_the_manifest_count_every_row_also_when_cached(project):
    source(project, f"Acme Ltd\n{LINES},,\nTotal,,30.75\nEnd of report\n")
    project.node("destination.out", "input: source.s")
    for _ in range(2):
        assert "left out: 1 title, 1 total, 1 note, 1 blank" in project("run").text
        [entry] = json.loads(project.read("target/dev/outputs/manifest.json"))["inputs"]
        assert entry["rows"] == {
            "read": 6,
            "kept": 2,
            "left_out": {"title": 1, "blank": 1, "total": 1, "note": 1},
        }
    assert project.read("target/dev/upload/s.csv") == LINES
    assert [tuple(row.values()) for row in project.rows("s", "--left-out")] == [
        ("data/in.csv", 1, "title", "Acme Ltd"),
        ("data/in.csv", 5, "blank", ""),
        ("data/in.csv", 6, "total", "Total | 30.75"),
        ("data/in.csv", 7, "note", "End of report"),
    ]
    assert "is not a source" in project("inspect", "out", "--left-out", code=1).text


@pytest.mark.parametrize(
    ("last", "said", "rows"),
    [
        (
            "Total,,31.75",
            "total-mismatch]: `in.csv`, row 4 (`Total`) gives 31.75 for `Amount`, "
            "but the lines come to 30.75",
            2,
        ),
        ("2025-03-03,Elm,-1.00\nTotal,,30.75", "total-mismatch]: `in.csv`, row 5", 3),
        (",,4.00", "unexplained-row]: `in.csv`, row 4 has an amount but no `Date` or `Payee`", 3),
    ],
)
def test_a_row_that_does_not_add_up_stops_the_run_until_it_is_allowed(project, last, said, rows):
    source(project, f"{LINES}{last}\n")
    assert said in refusal(project)
    source(project, f"{LINES}{last}\n", f"{RULE}\nallow: {{{said.partition(']')[0]}: known}}")
    assert len(project.rows("s")) == rows


def test_a_rule_takes_no_line_that_happens_to_add_up(project):
    source(project, LINES + ",Cedar,30.75\nTotal,,61.50\n")
    assert column(project) == [10.25, 20.5, 30.75]


@pytest.mark.parametrize(
    "rows",
    ["Ann,Ops,50\nBob,,50\nCy,IT,63\n", "Ann,Ops,50\nCy,IT,50\nBob,,50\n", "A,x,21\nB,y,32\nC,,53\nD,z,57\n"],
)
def test_a_named_row_that_adds_up_by_chance_stops_unless_a_total_counts_it(project, rows):
    keys = "report: {lines_have: [Team], totals: [Amount]}\n"
    keys += "columns: {Name: string, Team: string, Amount: integer}"
    amounts = [int(row.split(",")[2]) for row in rows.split()]
    source(project, f"Name,Team,Amount\n{rows}", keys)
    assert "unexplained-row" in refusal(project)
    source(project, f"Name,Team,Amount\n{rows}Total,,{sum(amounts)}\n", keys)
    assert column(project) == amounts


@pytest.mark.parametrize(
    "content",
    [
        "Vendor,Amount\nAll vendors,1234.50\nAcme,200.00\nBolt,1034.50\n",
        "No,Name,Amount\n1,Acme,10.00\n2,Bolt,20.00\n3,Total,30.00\n",
    ],
)
def test_a_full_row_that_adds_up_all_others_is_kept_and_named(project, content):
    drafted(project, content)
    assert "may be a total" in project("run").text
    assert len(project.rows("s")) == 3


@pytest.mark.parametrize("row", ["Annual fee,,4.00", ",4.00,\n2025-03-03,Elm,1.00"])
def test_an_amount_out_of_place_is_no_balance_and_no_note(project, row):
    source(project, f"{LINES}{row}\n", f"report: {{lines_have: [Date]}}\n{COLUMNS}")
    assert "unexplained-row" in refusal(project)


def test_a_total_is_never_a_line_of_another(project):
    source(project, LINES + "Subtotal,,40.00\nTotal,,70.75\n")
    assert "total-mismatch" in refusal(project)


def test_a_section_ends_at_its_total_and_not_at_a_page_break(project):
    rows = "4000 Rent,,\n2025-03-01,A,1.25\ncontinued overleaf,,\n2025-03-02,B,2.50\nTotal 4000,,3.75\n"
    keys = "report: {lines_have: [Date], totals: [Amount], sections: [Account]}\n"
    keys += COLUMNS.replace("}", ", Account: string}")
    source(project, f"Date,Payee,Amount\n{rows}2025-03-03,C,7.00\n", keys)
    assert column(project, "Account") == ["4000 Rent", "4000 Rent", None]


def test_blanks_are_not_filled_on_a_guess(project):
    rows = "Disputed,I-1,1.00\n,I-2,2.50\n,I-3,3.10\nOn hold,I-4,4.10\n,I-5,6.00\n"
    assert "fill_down" not in drafted(project, f"Status,Invoice,Amount\n{rows}")
    assert "set `fill_down: [Status]`" in project.read("seeknal/sources/s.yml")


def test_a_month_with_no_lines_has_only_its_total(project):
    source(project, "Date,Payee,Amount\nTotal,,0.00\n")
    assert project.rows("s") == []


def test_balances_that_the_lines_do_not_explain_stop_the_run(project):
    source(project, LINES.replace("t\n", "t\nOpening balance,,5.00\n", 1) + "Closing balance,,45.75\n")
    assert "gives 45.75 for `Amount`, but the lines come to 35.75" in refusal(project)


@pytest.mark.parametrize("length", [2, 1500])
@pytest.mark.parametrize("label", ["Total,", ",Jumla"])
def test_an_undeclared_total_stops_the_run_with_a_fix_that_works(project, length, label):
    content = "Date,Payee,Amount\n" + "2025-03-01,Alder,10.25\n" * length + f"{label},{10.25 * length:.2f}\n"
    source(project, content, COLUMNS)
    fix = refusal(project).partition("with `")[2].partition("`")[0]
    source(project, content, f"{fix}\n{COLUMNS}")
    assert column(project) == [10.25] * length


def test_drop_rows_stops_before_it_takes_a_line_named_like_a_total(project):
    keys = "drop_rows: [Total, Void]\ncolumns: {Payee: string, Doc: integer, Amount: decimal(2)}"
    source(project, "Payee,Doc,Amount\nAlder,1,5\nTOTAL,2,70\nBirch,3,7\nTotal,,82\n", keys)
    assert "line-dropped]: `in.csv`, row 3" in refusal(project)
    source(project, "Payee,Doc,Amount\nAlder,1,5\nVoid,2,70\nBirch,3,7\nTotal,,83\n", keys)
    text = project("run").text
    assert "left out: 2 drop_rows" in text and "warning[total-mismatch]" in text


def test_data_above_the_header_stops_the_run_unless_it_is_skipped(project):
    content = "2025-02-27,Elm,4.00\n" + LINES
    assert "skip_rows" not in drafted(project, content)
    assert "rows-above-header" in refusal(project)
    source(project, content, f"skip_rows: 1\n{COLUMNS}")
    assert column(project) == [10.25, 20.5]


@pytest.mark.parametrize(
    ("content", "sections"),
    [
        (
            "Account,Amount\n4000 Sales,\n,10\n,5\n5000 Costs,\n,20\n",
            {"Account": ["4000 Sales", "4000 Sales", "5000 Costs"]},
        ),
        (
            "Date,Payee,Amount\nAssets\nBank\n2025-03-01,A,1\nCash\n2025-03-02,B,2\nCosts\nRent\n"
            "2025-03-03,C,4\n",
            {"Section": ["Assets", "Assets", "Costs"], "Subsection": ["Bank", "Cash", "Rent"]},
        ),
        (
            "Bank\nDate,Payee,Amount\n2025-03-01,A,1\n\nCash\nDate,Payee,Amount\n2025-03-02,B,2\n",
            {"Section": ["Bank", "Cash"]},
        ),
        (
            "Doc,Date,Text,Amount\n4000,Sales,,\n11,2025-03-01,A,1.50\n12,2025-03-01,A,1.25\n,,Total,2.75\n"
            "5000,Rent,,\n13,2025-03-02,B,2\n,,Total,2\n",
            {"Section": ["4000 Sales", "4000 Sales", "5000 Rent"]},
        ),
    ],
)
def test_headings_go_into_a_column(project, content, sections):
    drafted(project, content)
    assert {name: column(project, name) for name in sections} == sections


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (
            ",Jan,,Feb,\nItem,Actual,Plan,Actual,Plan\nRent,1,2,3,4\n",
            ["Item", "Jan Actual", "Jan Plan", "Feb Actual", "Feb Plan"],
        ),
        (
            "Item,2024,2024,2025,2025\n,Actual,Plan,Actual,Plan\nRent,1.5,2,3,4\n",
            ["Item", "2024 Actual", "2024 Plan", "2025 Actual", "2025 Plan"],
        ),
        ("Acme,Ledger,Final\nPayee,Date,Amount\nElm,2025-03-01,4\n", ["Payee", "Date", "Amount"]),
        (
            "Account:,12345,Currency:,EUR\nDate,Payee,Memo,Amount\n2025-03-01,Elm,x,4.00\n",
            ["Date", "Payee", "Memo", "Amount"],
        ),
        ("Budget\nItem,31/01/2025,28/02/2025\nRent,1.50,2.00\n", ["Item", "31/01/2025", "28/02/2025"]),
        ("02.03.2025;Elm;-12,50\n", ["Column", "Column_1", "Column_2"]),
    ],
)
def test_a_draft_finds_the_header(project, content, names):
    drafted(project, content)
    assert [list(row) for row in project.rows("s")] == [names]


def test_files_and_rows_are_named_and_blanks_are_filled_within_each_file(project):
    project.write("data/a.csv", "Title\nAccount,Amount\nRent,1\n\n,2\n")
    project.write("data/b.csv", "Account,Amount\n,4\n")
    keys = "file_column: File\nrow_column: Line\nfill_down: [Account]\n"
    keys += "columns: {Account: string, Amount: integer}"
    project.node("source.s", f"path: data/*.csv\n{keys}")
    assert [tuple(row.values()) for row in project.rows("s")] == [
        ("Rent", 1, "a.csv", 3),
        ("Rent", 2, "a.csv", 5),
        (None, 4, "b.csv", 2),
    ]
    project("edit", "source.s", "--from", "data/a.csv")
    project("apply", "--yes")
    assert column(project, "Line") == [3, 5, 2]


def test_a_parquet_file_takes_the_same_keys(project):
    csv = project.write("data/in.csv", LINES + "2025-03-03,,1.00\n")
    duckdb.read_csv(str(csv)).write_parquet(str(csv.with_suffix(".parquet")))
    project.node(
        "source.s", f"path: data/in.parquet\nrow_column: N\nfile_column: F\nfill_down: [Payee]\n{COLUMNS}"
    )
    assert project.rows("s")[2] == {
        "Date": "2025-03-03",
        "Payee": "Birch",
        "Amount": 1,
        "F": "in.parquet",
        "N": 3,
    }


def test_a_row_column_orders_a_window(project):
    source(
        project,
        "Account,Amount\nRent,1\n,2\n",
        "row_column: Line\ncolumns: {Account: string, Amount: integer}",
    )
    edit = "{replace: Account, window: FILL_DOWN(Account), sort: [Line]}"
    project.node("transform.t", f"input: source.s\nedits: [{edit}]")
    assert [row["Account"] for row in project.rows("t")] == ["Rent", "Rent"]


def test_a_merged_label_is_repeated_and_a_hidden_row_must_be_decided(project):
    content = sheet([["Team", "Amount"], ["North", 1], [None, 2], ["South", 4], [None, 8]], ["A2:A3"], [4])
    keys = "columns: {Team: string, Amount: integer}"
    source(project, content, keys, "data/in.xlsx")
    assert "1 hidden row, first row 4" in refusal(project)
    source(project, content, f"hidden_rows: keep\n{keys}", "data/in.xlsx")
    assert column(project, "Team") == ["North", "North", "South", None]
    assert "upload/s.xlsx" in project("run").text
    source(project, content, f"hidden_rows: drop\n{keys}", "data/in.xlsx")
    assert column(project) == [1, 2, 8]
    assert "left out: 1 hidden" in project("run").text


def test_drafting_again_adds_the_rule_that_a_new_total_needs(project):
    source(project, LINES + "Total,,30.75\n", COLUMNS)
    project("edit", "source.s", "--from", "data/in.csv")
    project("apply", "--yes")
    assert column(project) == [10.25, 20.5]
