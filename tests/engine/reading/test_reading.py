import csv
import io
import json
import random
import zipfile
from datetime import date, datetime

import duckdb
import openpyxl
import pytest

from tables import workbook

COLUMNS = "columns: {Branch: string, Booked: date, Net Amount: number, Units: integer}"
CLEAN = "Branch,Booked,Net Amount,Units\n0042,2025-01-31,1234.5,3\nZürich,2025-02-01,-0.25,\n"
ROWS = [
    {"Branch": "0042", "Booked": "2025-01-31", "Net Amount": 1234.5, "Units": 3},
    {"Branch": "Zürich", "Booked": "2025-02-01", "Net Amount": -0.25, "Units": None},
]
CELLS = [list(ROWS[0]), ["0042", date(2025, 1, 31), 1234.5, 3], ["Zürich", date(2025, 2, 1), -0.25, None]]


def source(project, content, keys=COLUMNS, path="data/in.csv"):
    project.write(path, content if isinstance(content, bytes) else content.encode())
    project.node("source.s", f"path: {path}\n{keys}")


def refusal(project):
    return " ".join(project("inspect", "source.s", code=1).text.split())


def column(project, declared, *cells):
    text = io.StringIO()
    csv.writer(text).writerows([("N", "V"), *enumerate(cells)])
    source(project, text.getvalue(), f"columns:\n  V: {declared}")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r\n", 1),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ", "),
        "sep=\t\n" + CLEAN.replace(",", "\t"),
        'Report\n"for\nJanuary",2025\n\n' + CLEAN,
        CLEAN.replace("\nZ", "\n\n,,,\n , ,,\nZ") + "\n\n",
        CLEAN.replace("Net Amount", " NET_amount\xa0"),
        CLEAN.replace("-0.25,\n", "-0.25"),
        "".join(f",{line},\n" for line in CLEAN.splitlines()),
    ],
)
def test_a_csv_file_saved_another_way_gives_the_same_table(project, saved):
    source(project, saved)
    assert project.rows("source.s") == ROWS


def test_a_file_in_another_encoding_names_it_and_then_reads(project):
    source(project, CLEAN.encode("utf-16"))
    assert "encoding: utf-16" in refusal(project)
    source(project, CLEAN.encode("utf-16"), f"encoding: utf-16\n{COLUMNS}")
    assert project.rows("source.s") == ROWS


@pytest.mark.parametrize("saved_as", ["cp1252", "utf-8"])
def test_accents_survive_when_a_windows_file_is_saved_again_as_utf8(project, saved_as):
    source(project, CLEAN.encode(saved_as), f"encoding: windows-1252\n{COLUMNS}")
    assert project.rows("source.s") == ROWS


def test_every_format_gives_the_same_table(project):
    lines = "".join(json.dumps(row) + "\n" for row in ROWS)
    source(project, lines, path="data/in.jsonl")
    parquet = project.root / "data/made.parquet"
    duckdb.execute("COPY (FROM read_json($1)) TO $2", [str(project.root / "data/in.jsonl"), str(parquet)])
    for path, content in {
        "in.jsonl": lines,
        "in.json": json.dumps({"count": 2, "rows": ROWS}, indent=1),
        "in.parquet": parquet.read_bytes(),
        "in.xlsx": workbook(Data=[["Title"], [], *CELLS]),
    }.items():
        source(project, content, path=f"data/{path}")
        assert project.rows("source.s") == ROWS, path


def test_gaps_in_a_sheet_lose_no_column_and_no_row(project):
    rows = [["item", None, "cost"], ["a", None, 4], ["b", None, 6], [], ["c", None, 10]]
    source(project, workbook(Costs=rows), "", "data/in.xlsx")
    assert project.rows("source.s") == [
        {"item": item, "cost": cost} for item, cost in zip("abc", (4, 6, 10), strict=True)
    ]


def test_excel_times_come_through_their_serial_numbers_to_the_second(project, engine):
    moments = [datetime(2024, 2, 29, 23, 59, 59), datetime(2025, 1, 1), datetime(1999, 12, 31, 0, 0, 1)]
    source(
        project, workbook(S=[["At"], *([at] for at in moments)]), "columns: {At: datetime}", "data/in.xlsx"
    )
    assert [datetime.fromisoformat(row["At"]) for row in project.rows("s", "--engine", engine)] == moments


def test_an_error_cell_is_not_taken_for_a_blank(project):
    source(project, workbook(S=[["V"], [1], ["#N/A"]]), "columns: {V: number}", "data/in.xlsx")
    assert "sheet `S`, row 3, column `V`: `#N/A` is not a number" in refusal(project)


def test_a_stored_number_is_not_read_with_the_marks_of_the_text_around_it(project):
    keys = 'columns: {V: {type: number, decimal: ",", thousands: "."}}'
    source(project, workbook(S=[["V"], [1.234], ["1.234"]]), keys, "data/in.xlsx")
    assert project.rows("s") == [{"V": 1.234}, {"V": 1234}]


def test_patterns_stack_files_and_sheets_by_name(project):
    project.write("data/[2025]/b.xlsx", workbook(M3=[["B", "A"], [6, 5]]))
    project.write(
        "data/[2025]/a.xlsx", workbook(M1=[["A", "B"], [1, 2]], Notes=[["x"]], M2=[["a", "b"], [3, 4]])
    )
    project.write("data/[2025]/~$a.xlsx", b"lock")
    project.node(
        "source.s", "path: data/[2025]/*.xlsx\nsheet: M*\ncolumns: {A: integer}\nother_columns: keep"
    )
    assert project.rows("s") == [{"A": 1, "B": 2}, {"A": 3, "B": 4}, {"A": 5, "B": 6}]


def test_a_late_fraction_in_an_integer_column_stops_the_run_at_its_row(project):
    column(project, "integer", *["1"] * 50_000, "2.5")
    assert "`in.csv`, row 50002, column `V`: `2.5` is not a whole number" in refusal(project)


@pytest.mark.parametrize(
    ("declared", "value", "advice"),
    [
        ("integer", "0x10", "on_error"),
        ("integer", "99999999999999999999", "type: number"),
        ("number", "inf", "blanks: [inf]"),
        ("number", "1_000", "on_error"),
        ("number", "1.234,50 €", "currency: €"),
        ("number", "(5)", "accounting: true"),
        ('{type: number, thousands: ","}', "1,5", "decimal"),
        ("date", "25/06/2024", "%d/%m/%Y"),
        ("date", "24-1-2", "on_error"),
        ("date", "2024-02-30", "on_error"),
        ("date", "2024-02-01 10:30", "type: datetime"),
        ('{type: date, format: "%d/%m/%Y"}', "06/25/2024", "%m/%d/%Y"),
        ("boolean", "maybe", "on_error"),
    ],
)
def test_a_value_that_does_not_fit_is_named_with_a_fix(project, declared, value, advice):
    column(project, declared, "", value)
    message = refusal(project)
    assert f"row 3, column `V`: `{value}`" in message
    assert advice in message


def test_parsing_steps_read_what_the_columns_declare(project, engine):
    cases = {
        '{type: number, thousands: ",", currency: $}': {
            "$1,234.50": 1234.5,
            "($5)": -5,
            "+ $.5": 0.5,
            "7-": -7,
        },
        '{type: number, decimal: ",", thousands: " ", currency: kr.}': {
            "−1\xa0234,5 kr.": -1234.5,
            "0,1": 0.1,
        },
        "{type: number, percent: true}": {"12.5%": 0.125, "-50 %": -0.5},
        '{type: integer, thousands: "\'"}': {"1'000": 1000},
        "{type: integer, on_error: blank}": {"2.5": None, "x": None, " 7 ": 7},
        "{type: number, blanks: ['0', n/a]}": {"0": None, " n/a": None, "0.5": 0.5},
        "{type: string, blanks: [',', '-']}": {",": None, "-": None, "a-b": "a-b"},
        '{type: date, format: "%d/%m/%Y"}': {"03/04/2024": "2024-04-03", "5/6/2024": "2024-06-05"},
        '{type: date, format: "%d-%b-%Y", blanks: [Pending]}': {"12-Dec-2019": "2019-12-12", "Pending": None},
        "{type: date, format: excel, blanks: [TBD]}": {"45658": "2025-01-01", "TBD": None},
        "{type: date, on_error: blank}": {"2025": None, "2025-01-02": "2025-01-02"},
        "boolean": {"Yes": True, "0": False},
    }
    text = io.StringIO()
    columns = [
        [f"C{index}", *values, *[""] * (4 - len(values))] for index, values in enumerate(cases.values())
    ]
    csv.writer(text).writerows(zip(*columns, strict=True))
    source(
        project, text.getvalue(), "columns:\n" + "".join(f"  C{i}: {each}\n" for i, each in enumerate(cases))
    )
    rows = project.rows("s", "--engine", engine)
    for index, values in enumerate(cases.values()):
        assert [row[f"C{index}"] for row in rows] == [*values.values(), *[None] * (4 - len(values))]
    assert project.diagnostics() == []


def test_any_amount_reads_back_exactly_from_its_european_spelling(project):
    randomly = random.Random(5)
    amounts = [randomly.randrange(-(10 ** randomly.randrange(1, 13)), 10**9) / 100 for _ in range(500)]
    written = (f"{abs(amount):,.2f} €".translate(str.maketrans(",.", ".,")) for amount in amounts)
    cells = (f"({text})" if amount < 0 else text for amount, text in zip(amounts, written, strict=True))
    column(project, '{type: number, decimal: ",", thousands: ".", currency: €}', *cells)
    assert [row["V"] for row in project.rows("s")] == amounts


def test_a_missing_column_is_named_with_the_nearest_header(project):
    source(project, CLEAN.replace("Net Amount", "Net Amt"))
    message = refusal(project)
    assert "has no column `Net Amount`" in message
    assert "the nearest header is `Net Amt`" in message


def test_an_optional_column_may_be_missing(project):
    source(project, "A\n1\n", "columns: {A: integer, B: {type: date, required: false}}")
    assert project.rows("s") == [{"A": 1, "B": None}]


def test_one_header_can_feed_two_columns(project):
    source(project, "A\n007\n", "columns: {A: string, N: {type: integer, from: A}}")
    assert project.rows("s") == [{"A": "007", "N": 7}]


def test_undeclared_columns_are_named_and_typed_as_savant_would_but_keep_their_zeros(project):
    source(project, "a,A,,b\n1,0042,x,1\n2,42,,2.5\n", "")
    assert project.rows("s") == [
        {"a": 1, "A_2": "0042", "Column": "x", "b": 1},
        {"a": 2, "A_2": "42", "Column": None, "b": 2.5},
    ]


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("in.csv", "", "no header row"),
        ("in.csv", "A,B\n1,2\n1,2,3\n", "row 3 has 3 cells"),
        ("in.csv", 'A,B\n1,"2\n3,4\n', "row 2 has a quote"),
        ("in.csv", b"A,B\n" + b"1,2\n" * 9000 + b"1,d\xe9j\xe0 pay\xe9\n", "not text in the encoding utf-8"),
        ("in.xlsx", "A,B\n1,2\n", "not a workbook"),
        ("in.parquet", "A,B\n1,2\n", "not a Parquet file"),
        ("in.json", '[{"A": 1},\n{"A": 2,}]', "line 2 is not valid JSON"),
        ("in.json", '[{"A": 1, "A": 2}]', "the key `A` twice"),
        ("in.jsonl", '{"A": 1}\n[2]\n', "row 2 is not a JSON object"),
    ],
    ids=range(9),
)
def test_a_damaged_file_gets_a_message_that_names_the_cause(project, path, content, cause):
    source(project, content, "columns: {A: integer, B: {type: string, required: false}}", f"data/{path}")
    assert cause in refusal(project)


def test_a_json_dataset_holds_each_file_whole(project):
    source(project, '{"a": [1]}', "connector: json", "data/in.json")
    assert project.rows("s") == [{"Content": '{"a": [1]}'}]


def test_a_file_that_savant_reads_as_it_is_gets_no_clean_copy(project):
    source(project, "Title\n" + CLEAN.replace(",", ";"), f'skip_rows: 1\ndelimiter: ";"\n{COLUMNS}')
    project.node("destination.out", "input: source.s")
    assert "upload-differs" not in project("run").text
    assert not (project.root / "target/dev/upload").exists()


@pytest.mark.parametrize(
    ("content", "keys", "warned"),
    [
        (CLEAN.encode("utf-16"), "encoding: utf-16\n", False),
        (CLEAN.replace(",", ";"), "", True),
        (CLEAN.replace("Net Amount", "net_amount"), "", True),
        (CLEAN + ",,,\n", "", True),
    ],
)
def test_a_file_that_savant_would_misread_gets_a_clean_copy(project, content, keys, warned):
    source(project, content, keys + COLUMNS)
    project.node("destination.out", "input: source.s")
    assert ("upload-differs" in project("run").text) == warned
    assert project.read("target/dev/upload/s.csv") == CLEAN


def test_a_csv_file_can_stand_in_for_a_workbook_without_changing_the_build(project):
    source(project, workbook(Data=CELLS), f"sheet: Data\n{COLUMNS}", "data/in.xlsx")
    built = project.built()
    project.write("data/other.csv", CLEAN)
    project.write(
        "savflow.yml", "name: Test workflow\nenvironments: {dev: {paths: {source.s: data/other.csv}}}"
    )
    assert project.rows("s") == ROWS
    assert project.built() == built


def test_line_breaks_in_a_cell_stay_in_it(project):
    source(project, workbook(S=[["A", "B"], ["x\ny", 1], ["z", 2]]), "", "data/in.xlsx")
    assert project.rows("s") == [{"A": "x\ny", "B": 1}, {"A": "z", "B": 2}]


def test_a_total_row_stops_the_run_until_it_is_dropped(project):
    source(project, CLEAN + "TOTAL,,1234.25,3\n")
    assert "total-row" in refusal(project)
    source(project, CLEAN + ",TOTAL,1234.25,3\n", f"drop_rows: [Total]\n{COLUMNS}")
    assert project.rows("s") == ROWS


def test_a_formula_with_no_saved_result_is_not_blanked_silently(project):
    source(
        project, workbook(S=[["A", "B"], [1, "=A2*2"]]), "columns: {A: integer, B: number}", "data/in.xlsx"
    )
    assert "first in B2" in project("inspect", "s", code=1).text


def test_dates_counted_from_1904_read_right_and_get_a_clean_copy(project):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=CELLS)))
    book.epoch = datetime(1904, 1, 1)
    book.save(content := io.BytesIO())
    source(project, content.getvalue(), f"sheet: Data\n{COLUMNS}", "data/in.xlsx")
    project.node("destination.out", "input: source.s")
    assert "1904" in project("run").text
    assert project.rows("s") == ROWS
    assert openpyxl.load_workbook(project.root / "target/dev/upload/s.xlsx")["Data"]["B2"].value == 45688


def test_a_time_with_an_offset_is_read_in_utc(project):
    column(project, "datetime", "2024-01-02T03:04:05+02:00", "2024-01-02 03:04:05.5")
    moments = [datetime.fromisoformat(row["V"]) for row in project.rows("s")]
    assert moments == [datetime(2024, 1, 2, 1, 4, 5), datetime(2024, 1, 2, 3, 4, 5, 500_000)]


def test_quotes_escaped_as_savant_writes_them_are_read(project):
    source(project, 'A,B\nC:\\dir,"say \\"hi\\", twice"\n', "")
    assert project.rows("s") == [{"A": "C:\\dir", "B": 'say "hi", twice'}]


def test_a_long_id_stored_as_a_number_keeps_its_digits(project):
    cells = [["Card", "Id"], [1234567890123450.0, 1e16], [42, 1]]
    source(project, workbook(Data=cells), "columns: {Card: string, Id: integer}", "data/in.xlsx")
    assert project.rows("source.s") == [{"Card": "1234567890123450", "Id": 10**16}, {"Card": "42", "Id": 1}]


def test_a_record_of_nulls_is_still_a_row(project):
    source(project, '[{"V": 1}, {"V": null}]', "columns: {V: integer}", "data/in.json")
    assert project.rows("source.s") == [{"V": 1}, {"V": None}]
    duckdb.sql("SELECT unnest([1, NULL]) AS V").write_parquet(str(project.root / "data/in.parquet"))
    project.node("source.s", "path: data/in.parquet\ncolumns: {V: integer}")
    assert project.rows("source.s") == [{"V": 1}, {"V": None}]


def test_an_empty_line_after_short_rows_draws_no_warning(project):
    source(project, CLEAN.removesuffix(",\n") + "\n\n")
    assert project.rows("source.s") == ROWS
    assert "upload-differs" not in project("run").text


def test_an_opendocument_sheet_gives_the_same_table(project):
    def cell(value):
        if isinstance(value, date):
            return f'<table:table-cell office:value-type="date" office:date-value="{value}"/>'
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>' if value else ""

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in CELLS)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        package.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    source(project, content.getvalue(), path="data/in.ods")
    assert project.rows("source.s") == ROWS


def test_each_xml_file_is_one_row(project):
    project.write("data/b.xml", "<Line><Net>2.5</Net></Line>")
    source(project, '\ufeff<?xml version="1.0" encoding="UTF-8"?><Line><Net>1</Net></Line>', "", "data/a.xml")
    project.node("source.s", "path: data/*.xml")
    project.node("xml.lines", "input: source.s\ncolumn: Content\nmode: extract\ncolumns: {Net: number}")
    assert project.rows("xml.lines") == [{"Net": 1}, {"Net": 2.5}]


@pytest.mark.parametrize("ending", ["", ","])
def test_an_unquoted_thousands_comma_never_moves_an_amount_to_the_next_column(project, ending):
    rows = "".join(f"{row}{ending}\n" for row in ("Rent,1,234.50,", "Fee,2.00,", "Refund,,3.00"))
    source(project, f"Memo,Debit,Credit\n{rows}", "columns: {Memo: string, Debit: number, Credit: number}")
    assert f"row 2 has {4 + len(ending)} cells" in refusal(project)
    project.write("data/in.csv", project.read("data/in.csv").replace("1,234", "1234"))
    assert [row["Debit"] for row in project.rows("source.s")] == [1234.5, 2, None]


@pytest.mark.parametrize(
    ("last", "stops"), [(",7.5", True), ("Total 2025,7.5", True), (",7", False), ("Total Energies,7", False)]
)
def test_a_last_row_that_adds_up_stops_the_run_whatever_its_label(project, last, stops):
    source(project, f"Item,V\na,2.5\nb,5\n{last}\n", "columns: {Item: string, V: number}")
    assert ("total-row" in project("run", code=int(stops)).text) == stops


def test_a_declared_header_that_stands_twice_draws_a_warning(project):
    source(project, "Item,V,V\na,1,2\n", "columns: {Item: string, V: number}")
    assert "as `V_2`" in project("run").text
    source(project, "Item,V,V\na,1,2\n", "columns: {Item: string, V: number, V_2: number}")
    assert "repeated-header" not in project("run").text


def test_a_workbook_date_is_not_moved_by_a_century_to_fit_a_two_digit_year(project):
    keys = "columns: {Born: {type: date, format: '%-d/%m/%y'}}"
    source(project, workbook(People=[["Born"], ["2/03/85"], [date(1975, 3, 1)]]), keys, "data/in.xlsx")
    assert project.rows("source.s") == [{"Born": "1985-03-02"}, {"Born": "1975-03-01"}]
    source(project, workbook(People=[["Born"], ["2/03/85"], [date(1965, 3, 1)]]), keys, "data/in.xlsx")
    assert "`1965-03-01` is not a date" in refusal(project)
