import shutil
from xml.etree import ElementTree

import pytest

from support import Folder, savflow

ORDERS = "Id,Region,Net\n0042,East,1.5\n0043,West,20\n0044,West,-3\n"
KEPT = "Id,Region,Net\n0043,West,20\n0042,East,1.5\n"


@pytest.fixture
def shop(project):
    project.write("savflow.yml", "name: Shop\nparameters: {least: 0}\n")
    project.source("orders", {"Id": "string", "Region": "string", "Net": "number"}, [["9", "Real", 9]])
    project.node("filter.kept", "input: source.orders\nwhere: Net > @least")
    project.node("destination.report", "input: filter.kept\nfile: Month end.csv\nsort: [Net: desc]")
    project.write("tests/a/orders.csv", ORDERS)
    return project


def only_case(project, *options, code=1):
    [case] = project("test", "--format", "json", *options, code=code).json["cases"]
    return case


def only_error(project, *options):
    [diagnostic] = only_case(project, *options)["diagnostics"]
    return diagnostic


def test_a_case_passes_on_its_own_files_and_writes_nothing(shop, engine):
    shop.write("tests/a/expected/report.csv", KEPT)
    shop.write("tests/a/expected/filter.kept.false.csv", "Id,Region,Net\n0044,West,-3\n")
    before = shop.contents()
    assert "1 case: 1 passed." in shop("test", "--engine", engine).out
    assert shop.contents() == before


@pytest.mark.parametrize(
    "expected",
    [
        "Id,Region,Net\n0042,East,1.50\n  \n0043,West,20.0\n",
        "\ufeffId,Region,Net\r\n0043,West,20\r\n0042,East,1.5\r\n,,\r\n",
        "net;ID;Region;\n20;0043;West;\n1,5;0042;East;\n",
        "Id,Region,Net\n0043,West,20.000000000000004\n0042,East,1.4999999999999998\n",
    ],
)
def test_spelling_order_and_noise_are_no_difference(shop, expected):
    shop.write("tests/a/expected/kept.csv", expected.encode())
    shop("test")


@pytest.mark.parametrize(
    ("expected", "complaint"),
    [
        (KEPT.replace("0042", "42"), "1 row missing (-), 1 row not expected (+)"),
        (KEPT.replace("1.5", "1.51"), "-  0042  East    1.51"),
        (KEPT.replace("East", "East "), '"East "'),
        (KEPT + "0042,East,1.5\n", "1 row missing"),
        ("Id,Region,Net\n", "2 rows not expected"),
        ("Id,Region,Net\n0042,East,1.5\n0043,West,20\n", "sorted differently"),
        ("Id,Region\n0043,West\n0042,East\n", "columns: + Net"),
        (KEPT.replace("1.5", "lots"), "row 3, column `Net`: `lots` is not a number"),
    ],
)
def test_a_failure_shows_what_differs(shop, expected, complaint):
    shop.write("tests/a/expected/report.csv", expected)
    assert complaint in shop("test", code=1).out


def test_rows_that_tie_in_a_sort_may_stand_in_any_order(shop):
    shop.write("tests/a/orders.csv", "Id,Region,Net\n1,A,5\n2,B,5\n")
    shop.write("tests/a/expected/Month end.csv", "Id,Region,Net\n2,B,5\n1,A,5\n")
    shop("test")


def test_a_case_that_expects_nothing_fails_until_update_records_each_destination(shop):
    assert only_error(shop)["code"] == "nothing-expected"
    shop("test", "--update")
    assert shop.read("tests/a/expected/report.csv") == KEPT
    shop("test")


def test_update_fills_empty_files_and_leaves_those_that_hold(shop):
    by_hand = KEPT.replace("1.5", "1.50")
    shop.write("tests/a/expected/report.csv", by_hand)
    shop.write("tests/a/expected/kept.false.csv", "")
    assert only_error(shop)["file"] == "tests/a/expected/kept.false.csv"
    shop("test", "--update")
    assert shop.read("tests/a/expected/report.csv") == by_hand
    assert shop.read("tests/a/expected/kept.false.csv") == "Id,Region,Net\n0044,West,-3\n"


@pytest.mark.parametrize("columns", ["[Net]", "[Region]", "[Id, Region, Net]"])
def test_whatever_update_records_passes(shop, columns):
    rows = '1,"a,""b""\nc",123456789012345.67\n2, é ,1e-12\n3,,\n4,=1+1,0.30000000000000004\n5,Region,1e300\n'
    shop.write("tests/a/orders.csv", ("Id,Region,Net\n" + rows).encode())
    shop.node("transform.some", f"input: source.orders\nkeep: {columns}")
    shop.write("tests/a/expected/some.csv", "")
    shop("test", "--update")
    shop("test")


def test_a_case_never_falls_back_to_the_real_file(shop):
    (shop.root / "tests/a/orders.csv").unlink()
    error = only_error(shop, "--update")
    assert error["code"] == "case-input"
    assert "tests/a/orders.csv" in error["help"]
    assert not (shop.root / "tests/a/expected").exists()


def test_recorded_answers_come_from_the_case_too(shop):
    shop.write("data/answers.csv", "Region,AI Answer\nEast,real\nWest,real\n")
    shop.node(
        "gen_ai.asked", "input: source.orders\nprompt: Say.\nsend: [Region]\nrecorded: data/answers.csv"
    )
    shop.write("tests/a/expected/asked.csv", "")
    assert only_error(shop, "--update")["code"] == "case-input"
    shop.write("tests/a/asked.csv", "Region,AI Answer\nEast,e\nWest,w\n")
    shop("test", "--update")
    assert "0042,East,1.5,e\n" in shop.read("tests/a/expected/asked.csv")


@pytest.mark.parametrize(
    ("path", "help"),
    [
        ("ordres.csv", "`orders.csv`"),
        ("case.yaml", "`case.yml`"),
        ("report.csv", "move it into `expected/`"),
        ("expect/report.csv", "`expected`"),
        ("expected/reprot.csv", "`report.csv`"),
        ("expected/report.txt", "`report.csv`"),
        ("source.orders.csv", "remove one"),
    ],
)
def test_a_stray_file_is_an_error_with_the_nearest_name(shop, path, help):
    shop.write("tests/a/expected/kept.csv", KEPT)
    shop.write("tests/a/README.md", "Notes are no strays.")
    shop.write(f"tests/a/{path}", KEPT)
    error = only_error(shop)
    assert error["code"] == "test-layout"
    assert help in error["help"]


@pytest.mark.parametrize(
    "rows",
    [
        "Tag;Betrag;Rate\n31.01.2025;1.234,50 €;12,5%\n01.02.2025;1.234;\n",
        "Day,Amount,Rate\n2025-01-31,1234.5,0.125\n2025-02-01,1234,\n",
        "Statement\n\nTag,Amount,Rate\n2025-01-31,1234.50,0.125\n01.02.2025,1234.000,\n",
    ],
)
@pytest.mark.parametrize("path", ["data/bank.csv\ndelimiter: ';'", "data/*.xlsx\nsheet: Lines"])
def test_a_source_takes_values_as_its_real_file_spells_them_or_plainly(project, path, rows):
    columns = """
  Day: {type: date, from: Tag, format: "%d.%m.%Y"}
  Amount: {type: number, from: Betrag, decimal: ",", thousands: ".", currency: €}
  Rate: {type: number, decimal: ",", percent: true}"""
    project.node("source.bank", f"path: {path}\nskip_rows: 4\nencoding: windows-1252\ncolumns:{columns}")
    project.write("tests/a/bank.csv", rows)
    project.write("tests/a/expected/bank.csv", "Day,Amount,Rate\n2025-01-31,1234.5,0.125\n2025-02-01,1234,\n")
    project("test")


@pytest.mark.parametrize("day", ["2025-01-31", "45688"])
def test_a_workbook_source_takes_iso_dates_and_serial_numbers(project, day):
    project.node("source.book", "path: data/book.xlsx\ncolumns: {Day: date}")
    project.write("tests/a/book.csv", f"Day\n{day}\n")
    project.write("tests/a/expected/book.csv", "Day\n2025-01-31\n")
    project("test")


@pytest.mark.parametrize("header", ["", "Id,Net\n"])
def test_a_source_without_a_header_takes_a_file_with_or_without_one(project, header):
    columns = "{Id: {type: string, from: Column}, Net: {type: number, from: Column_1}}"
    project.node("source.bare", f"path: data/bare.csv\nheader: false\ncolumns: {columns}")
    project.write("tests/a/bare.csv", header + "a,1\nb,2\n")
    project.write("tests/a/expected/bare.csv", "Id,Net\na,1\nb,2\n")
    project("test")


def test_a_bad_value_names_the_case_file_and_its_row(shop):
    shop.write("tests/a/orders.csv", "Title\n\n" + ORDERS.replace("20", "many"))
    error = only_error(shop, "--update")
    assert error["file"] == "tests/a/orders.csv"
    assert "`orders.csv`, row 5, column `Net`" in error["message"]


def test_a_case_sets_parameters_and_must_fix_the_date_if_that_is_read(shop):
    shop.node("transform.dated", "input: filter.kept\nedits: [{add: Day, formula: TODAY()}]\nkeep: [Id, Day]")
    shop.write("tests/a/expected/dated.csv", "Id,Day\n0043,2025-03-31\n")
    assert only_error(shop, "--update")["code"] == "undated-case"
    shop.write("tests/a/case.yml", "parameters: {least: 10}\nas_of: 2025-03-31\n")
    shop("test")
    shop("test", "--param", "least=0", code=1)
    shop("test", "--param", "least=0", "--update", code=2)


@pytest.mark.parametrize(
    "line", ["parameters: {lest: 1}", "parameters: {least: x}", "as_of: 31/03/2025", "asof: 2025-03-31"]
)
def test_a_mistake_in_the_settings_is_placed(shop, line):
    shop.write("tests/a/case.yml", f"description: A case\n{line}\n")
    error = only_error(shop)
    assert (error["file"], error["line"]) == ("tests/a/case.yml", 2)


def test_a_failed_error_rule_fails_the_case_unless_its_rows_are_expected(shop):
    shop.node("rule.positive", "input: source.orders\nchecks: [{range: Net, min: 0}]")
    shop.write("tests/a/expected/report.csv", KEPT)
    assert only_error(shop)["code"] == "control-failed"
    shop.write("tests/a/expected/rule.positive.csv", "")
    shop("test", "--update")
    assert "0044" in shop.read("tests/a/expected/rule.positive.csv")
    shop("test")


def test_cases_follow_a_renamed_node(shop):
    shop.write("tests/a/case.yml", "description: A case\n")
    shop.write("tests/a/expected/kept.false.csv", "Id,Region,Net\n0044,West,-3\n")
    shop.write("tests/a/expected/report.csv", KEPT)
    for old, new in (("kept", "case"), ("case", "rest"), ("orders", "rest"), ("report", "final")):
        shop("mv", old, new)
        shop("test")


def test_cases_are_chosen_by_name_and_none_is_a_failure(shop):
    shop.write("tests/a/expected/report.csv", KEPT)
    shop.write("tests/broken/orders.csv", ORDERS)
    shop("test", "tests/a/")
    assert "did you mean `broken`" in shop("test", "brokn", code=1).err
    shutil.rmtree(shop.root / "tests")
    assert "no-cases" in shop("test", code=1).err


def test_all_covers_a_repository_and_junit_holds_any_text(shop, tmp_path):
    shop.write("tests/a/expected/report.csv", KEPT)
    other = Folder(shutil.copytree(shop.root, tmp_path / "other"))
    other.write("tests/a/orders.csv", "Id,Region,Net\n1,<&]]>\x01\x1b\uffff,1\n".encode())
    other.write("tests/b/orders.csv", ORDERS)
    savflow("test", "--all", "--junit", "out/report.xml", cwd=tmp_path, code=1)
    top = ElementTree.parse(tmp_path / "out/report.xml").getroot()
    assert (top.get("tests"), top.get("failures"), top.get("errors")) == ("3", "1", "1")
    assert "<&]]>" in top.find("testsuite[@name='other']/testcase/failure").text
    savflow("test", "--all", "b", cwd=tmp_path, code=1)


def test_a_source_in_python_needs_a_file_too_and_is_not_run(project):
    code = """
        from savflow.node import source

        @source(columns={"Id": "string"})
        def ledger(ctx):
            raise RuntimeError("the real system was asked")
        """
    project.write("seeknal/sources/ledger.py", code)
    project.write("tests/a/expected/ledger.csv", "Id\n007\n")
    assert only_error(project)["code"] == "case-input"
    project.write("tests/a/ledger.csv", "Id\n007\n")
    project("test")
