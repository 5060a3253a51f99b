"""A decimal is read exactly from every kind of file, or the run stops."""

import csv
import io
import random
from decimal import Decimal

import duckdb
import pytest
import xlsxwriter
from ruamel.yaml import YAML

from support import Folder

EUROS = 'decimal: ",", thousands: ".", currency: €'


def declare(project, declared, path="data/a.csv"):
    project.node("source.a", f"path: {path}\ncolumns:\n  K: string\n  V: {declared}")


def write_csv(project, cells):
    text = io.StringIO()
    csv.writer(text).writerows([("K", "V"), *((f"k{at}", cell) for at, cell in enumerate(cells))])
    project.write("data/a.csv", text.getvalue().encode())


def write_workbook(project, cells):
    with xlsxwriter.Workbook(project.write("data/a.xlsx", b"")) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["K", "V"])
        for at, cell in enumerate(cells, 1):
            sheet.write_string(at, 0, "k")
            sheet.write_formula(at, 1, "=1", None, cell)  # its saved result keeps all 17 digits


def write_parquet(project, stored, cells):
    rows = ", ".join(f"('k', CAST('{cell}' AS {stored}))" for cell in cells)
    duckdb.execute(f"COPY (FROM (VALUES {rows}) AS t(K, V)) TO '{project.write('data/a.parquet', b'')}'")


def read(project, *options):
    out = project("inspect", "source.a", "--limit", "0", "--format", "csv", *options).out
    return [row["V"] for row in csv.DictReader(io.StringIO(out))]


def stop(project):
    [found] = project("inspect", "source.a", "--format", "json", code=1).json["diagnostics"]
    assert found["code"] == "bad-value"
    return found["message"], found["help"]


def drafted(project, path="data/a.csv"):
    content = project("draft", "source", "a", "--from", path, "--format", "json").json["content"]
    project("apply", "--yes")
    return content.partition("  V: ")[2].strip()


@pytest.mark.parametrize(
    ("declared", "cells", "expected"),
    [
        (
            "decimal(2)",
            ["5", "-0.0", " .5 ", "+1.2500", "", "007.10"],
            ["5.00", "0.00", "0.50", "1.25", "", "7.10"],
        ),
        ("decimal(2)", ["9999999999999999.99", "1.5E+3"], ["9999999999999999.99", "1500.00"]),
        ("decimal(8)", ["1e-08", "0"], ["0.00000001", "0.00000000"]),
        ("decimal(0)", ["999999999999999999", "2.0"], ["999999999999999999", "2"]),
        ("decimal(18)", ["0.123456789012345678"], ["0.123456789012345678"]),
        (
            f"{{type: decimal(2), {EUROS}}}",
            ["1.234.567.890.123.456,78 €", "(€5)", "0,500-", ",5", "-0"],
            ["1234567890123456.78", "-5.00", "-0.50", "0.50", "0.00"],
        ),
        ("{type: decimal(2), currency: kr.}", ["kr. 1234567890123456.78"], ["1234567890123456.78"]),
        ("{type: decimal(2), accounting: true}", ["(0.07)", "3-"], ["-0.07", "-3.00"]),
        ("{type: decimal(2), percent: true}", ["7%", "(100.0%)"], ["0.07", "-1.00"]),
        ("{type: decimal(4), percent: true}", ["1.15%"], ["0.0115"]),
        (
            "{type: decimal(2), blanks: [n/a, '-9.999']}",
            ["n/a", "-9.999", "1234567890123456.78"],
            ["", "", "1234567890123456.78"],
        ),
        (
            "{type: decimal(2), on_error: blank}",
            ["soon", "1,5", "1_0", "2.5", "1e2"],
            ["", "", "", "2.50", "100.00"],
        ),
        (f"{{type: decimal(2), {EUROS}, on_error: blank}}", ["?", "2,5"], ["", "2.50"]),
    ],
)
def test_text_is_read_exactly(project, engine, declared, cells, expected):
    write_csv(project, cells)
    declare(project, declared)
    assert read(project, "--engine", engine) == expected


@pytest.mark.parametrize(
    ("declared", "cell", "problem", "fix"),
    [
        ("decimal(2)", "1.005", "has more places than decimal(2)", "`decimal(3)`"),
        ("decimal(2)", "1e-3", "has more places than decimal(2)", "`decimal(3)`"),
        ("decimal(2)", "0.30000000000000004", "has more places", "as `number` if it need not be exact"),
        ("decimal(2)", "0.12345678", "has more places", "`decimal(8)`"),
        ("decimal(4)", "123456789012345.5", "is too large for decimal(4)", "`decimal(2)`"),
        ("decimal(2)", "123456789012345678.55", "is too large", "a decimal holds 18 digits"),
        ("decimal(2)", "1_0", "is not a number", "on_error: blank"),
        ("decimal(2)", "$5", "is not a number", "{type: decimal(2), currency: $}"),
        ("{type: decimal(2), on_error: blank}", "1.005", "has more places", "`decimal(3)`"),
        ("{type: decimal(2), on_error: blank}", "12345678901234567", "is too large", "`decimal(1)`"),
        (
            '{type: decimal(2), thousands: ",", on_error: blank}',
            "1,000.005",
            "has more places",
            "`decimal(3)`",
        ),
        ('{type: decimal(2), thousands: ","}', "12,345,678,901,234,567.89", "is too large", "18 digits"),
        ("number", "12345678901234.56", "has more than the 15 digits", "`decimal(2)`"),
        ("number", "123456789012.3456", "has more than the 15 digits", "`decimal(4)`"),
        ("number", "-1234567890123456.78", "has more than the 15 digits", "`decimal(2)`"),
        ("number", "123456789012345678", "has more than the 15 digits", "`integer`"),
        ("number", "123456789012345678901.25", "has more than the 15 digits", "`string`"),
        (
            '{type: number, thousands: ",", on_error: blank}',
            "12,345,678,901,234.56",
            "has more than",
            "`decimal(2)`",
        ),
    ],
)
def test_a_value_that_would_change_stops_the_run(project, declared, cell, problem, fix):
    write_csv(project, ["1", cell])
    declare(project, declared)
    message, help = stop(project)
    assert message.startswith(f"`a.csv`, row 3, column `V`: `{cell}` {problem}")
    assert fix in help


def test_an_undeclared_column_does_not_lose_cents(project):
    write_csv(project, ["12345678901234.56"])
    project.node("source.a", "path: data/a.csv")
    assert "`decimal(2)`" in stop(project)[1]


def test_a_percentage_needs_two_places(project):
    declare(project, "{type: decimal(1), percent: true}")
    assert project.codes() == ["invalid-value"]


@pytest.mark.parametrize("form", ["{!r}", "{:.17g}", "{:.15G}", "{:.18e}", "{:.10f}"])
def test_floats_that_a_program_printed_stay_numbers(project, form):
    chance = random.Random(1)
    floats = [chance.uniform(-1, 1) * 10 ** chance.randrange(-3, 19) for _ in range(500)]
    write_csv(project, map(form.format, floats))
    declare(project, "number")
    assert read(project) == [f"{float(form.format(each)):.15g}" for each in floats]


@pytest.mark.parametrize("cell", ["12345678901.234568", "1234567890.123457", "1234567890123.4568"])
def test_one_large_float_is_not_taken_for_an_amount(project, cell):
    write_csv(project, [cell])
    declare(project, "number")
    assert read(project) == [f"{float(cell):.15g}"]


def test_one_amount_that_no_float_holds_stops_a_column_of_floats(project):
    write_csv(project, ["0.30000000000000004", "12345678901234.566", "1234567890123456.78"])
    declare(project, "number")
    assert "row 4" in stop(project)[0]


def test_random_amounts_go_from_a_file_to_an_output_unchanged(project):
    chance = random.Random(2)
    amounts = [
        Decimal(chance.randrange(-(limit := 10 ** chance.randrange(1, 19)) + 1, limit)).scaleb(-4)
        for _ in range(2000)
    ]
    project.node("destination.out", "input: source.a")
    for form, declared in (("{:f}", "decimal(4)"), ("{:,f}", '{type: decimal(4), thousands: ","}')):
        write_csv(project, (form.format(each.normalize()) for each in amounts))
        declare(project, declared)
        project("run")
        lines = project.read("target/dev/outputs/out.csv").splitlines()[1:]
        assert [line.split(",")[1] for line in lines] == [f"{each:f}" for each in amounts]


@pytest.mark.parametrize("declared", ["decimal(2)", f"{{type: decimal(2), {EUROS}}}"])
def test_a_workbook_is_read_at_15_digits(project, declared):
    write_workbook(project, [0.1 + 0.2, 1.1 * 3000, -1234567890123.45, 1e15])
    declare(project, declared, "data/a.xlsx")
    assert read(project) == ["0.30", "3300.00", "-1234567890123.45", "1000000000000000.00"]


def test_a_cell_with_more_places_is_named(project):
    write_workbook(project, [1, 1 / 3])
    declare(project, "decimal(2)", "data/a.xlsx")
    assert "row 3, column `V`: `0.333333333333333` has more places" in stop(project)[0]


@pytest.mark.parametrize(
    ("stored", "cells", "declared", "expected"),
    [
        ("DECIMAL(18, 2)", ["1234567890123456.78"], "decimal(2)", ["1234567890123456.78"]),
        ("DECIMAL(9, 1)", ["1.5"], "decimal(2)", ["1.50"]),
        ("DECIMAL(38, 8)", ["0.00000001"], "decimal(8)", ["0.00000001"]),
        ("DECIMAL(38, 18)", ["1234.5"], "decimal(2)", ["1234.50"]),
        ("DOUBLE", [0.1 + 0.2, 12345678901234.56], "decimal(2)", ["0.30", "12345678901234.56"]),
        ("DOUBLE", [0.00001], "decimal(5)", ["0.00001"]),
        ("FLOAT", [0.1], "decimal(2)", ["0.10"]),
        ("DOUBLE", [1 / 3], "number", ["0.333333333333333"]),
    ],
)
def test_parquet_is_drafted_and_read_exactly(project, stored, cells, declared, expected):
    write_parquet(project, stored, cells)
    assert drafted(project, "data/a.parquet") == declared
    assert read(project) == expected


@pytest.mark.parametrize(
    ("stored", "cell", "declared"),
    [
        ("DECIMAL(9, 3)", "1.005", "decimal(2)"),
        ("DOUBLE", "1.005", "decimal(2)"),
        ("DECIMAL(18, 2)", "1234567890123456.78", "number"),
    ],
)
def test_parquet_is_not_rounded(project, stored, cell, declared):
    write_parquet(project, stored, ["1", cell])
    declare(project, declared, "data/a.parquet")
    assert f"row 2, column `V`: `{cell}`" in stop(project)[0]


def test_json_keeps_every_digit(project):
    project.write("data/a.json", '[{"K": {"n": 1234567890123456.78}, "V": 1234567890123456.78}, {"V": 5}]')
    assert drafted(project, "data/a.json") == "decimal(2)"
    assert read(project) == ["1234567890123456.78", "5.00"]
    assert project.rows("source.a")[0]["K"] == '{"n":1234567890123456.78}'


@pytest.mark.parametrize(
    ("cells", "declared"),
    [
        (["1.5", "2"], "decimal(2)"),
        (["1.5000"], "decimal(4)"),
        (["1.50000000"], "decimal(2)"),
        (["1.25"] * 30_000 + ["0.123456"], "decimal(6)"),
        (["1234567890123456.78"], "decimal(2)"),
        (["1.25", "0.1234567"], "number"),
        (["1.25", "1.5e-1"], "number"),
        (["0.30000000000000004"], "number"),
        (["123456789012345678901.25"], "string"),
        (["$5", "$7"], "{type: decimal(2), currency: $}"),
        (["(1,234.567)"], "{type: decimal(3), thousands: ','}"),
        (["5%", "12.5%"], "{type: decimal(3), percent: true}"),
        (["12.34567%"], "{type: number, percent: true}"),
    ],
)
def test_a_draft_gives_plain_decimals_their_places(project, cells, declared):
    write_csv(project, cells)
    assert drafted(project) == declared
    assert len(read(project)) == len(cells)


def test_a_workbook_is_drafted_at_15_digits(project):
    write_workbook(project, [0.1 + 0.2, 0.00001])
    assert drafted(project, "data/a.xlsx") == "decimal(5)"


@pytest.mark.parametrize(
    "declared",
    [
        "decimal(2)",
        f"{{type: decimal(2), {EUROS}}}",
        "{type: decimal(0), accounting: true}",
        "{type: decimal(2), percent: true}",
        "{type: decimal(4), percent: true, blanks: [n/a]}",
        "{type: decimal(8), percent: true}",
        "{type: decimal(2), blanks: [n/a]}",
        "{type: decimal(6), on_error: blank}",
        '{type: decimal(3), thousands: ",", on_error: blank}',
    ],
)
def test_a_built_source_is_imported_as_it_was_declared(project, tmp_path, declared):
    declare(project, declared)
    project.node("destination.out", "input: source.a")
    built = project.root / project("build", "--format", "json").json["path"]
    project("import", built, tmp_path / "home")
    imported = Folder(tmp_path / "home").read("seeknal/sources/a.yml")
    assert YAML().load(imported)["columns"]["V"] == YAML().load(declared)


def test_savant_is_told_to_upload_a_decimal_as_a_number(project):
    write_parquet(project, "DECIMAL(18, 2)", ["5"])
    declare(project, "decimal(2)", "data/a.parquet")
    project.node("destination.out", "input: source.a")
    project("run")
    project("build")
    assert project.read("target/dev/upload/a.csv") == "K,V\nk,5.00\n"
    assert "Declare as `number`: `V`" in project.read("target/dev/IMPORT.md")
