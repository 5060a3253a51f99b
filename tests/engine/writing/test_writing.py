from datetime import datetime

import openpyxl
import pytest

OUTPUTS = "target/dev/outputs"


def tabs(project, name):
    book = openpyxl.load_workbook(project.root / OUTPUTS / name)
    return {sheet.title: [list(row) for row in sheet.values] for sheet in book}


def outputs(project):
    return {
        path[len(OUTPUTS) + 1 :]: content
        for path, content in project.contents().items()
        if path.startswith(OUTPUTS) and path.endswith(("csv", "xlsx"))
    }


def write(project, rows, keys, columns=None):
    project.source("s", columns or {"Region": "string", "Net": "number"}, rows)
    project.node("destination.out", f"input: source.s\n{keys}")


def test_csv_is_sorted_with_numbers_at_fifteen_digits(project):
    write(project, [['a,"b"', "731.9399999999999"], ["c", "-0.0"], ["", "1e6"]], "sort: [Net: desc]")
    project("run")
    assert outputs(project) == {"out.csv": b'Region,Net\n,1000000\n"a,""b""",731.94\nc,0\n'}


def test_decimals_are_rounded_by_a_step_and_shown_in_full(project):
    write(project, [["a", "1.005"], ["b", "2"], ["c", "-0.001"], ["d", ""]], "decimals: {net: 2}")
    project("run")
    assert outputs(project) == {"out.csv": b"Region,Net\na,1.01\nb,2.00\nc,0.00\nd,\n"}
    assert [node["name"] for node in project.built()["nodes"] if node["type"] == "edit"] == ["Round Out"]


def test_text_stays_text_in_a_workbook(project):
    texts = ["=1+1", "0042", "http://example.invalid", "{=A1}", "<r>&</r>", "#N/A"]
    write(
        project,
        [[text, 10**17 + 1, "2025-01-31"] for text in texts],
        "file: out.xlsx",
        {"T": "string", "Id": "integer", "On": "date"},
    )
    project("run")
    sheet = openpyxl.load_workbook(project.root / OUTPUTS / "out.xlsx")["out"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(text, "s") for text in texts]
    assert (sheet["B2"].value, sheet["C2"].value) == ("100000000000000001", datetime(2025, 1, 31))


def test_the_same_rows_give_the_same_workbook_bytes(project):
    write(project, [["a", 1]], "file: out.xlsx")
    project("run")
    first = outputs(project)
    (project.root / OUTPUTS / "out.xlsx").unlink()
    project("run", "--full")
    assert outputs(project) == first
    assert openpyxl.load_workbook(project.root / OUTPUTS / "out.xlsx").properties.modified.year == 2000


def test_destinations_share_a_workbook(project):
    write(project, [["West", 1], ["East", 2], ["West", 3]], 'file: Pack.xlsx\ntab: "{Region}"')
    project.node(
        "destination.all", "input: source.s\nfile: pack.xlsx\ntab: All\nstart_cell: B2\nheader: false"
    )
    project("run")
    [name] = outputs(project)
    assert tabs(project, name) == {
        "All": [[None] * 3, [None, "West", 1], [None, "East", 2], [None, "West", 3]],
        "East": [["Region", "Net"], ["East", 2]],
        "West": [["Region", "Net"], ["West", 1], ["West", 3]],
    }


def test_no_value_names_a_file_outside_the_output_folder(project):
    write(
        project,
        [[name, 1] for name in ("../up", "..", "CON", "")],
        'file: "{Region}.csv"\nsubfolder: "{Region}"',
    )
    project("run")
    assert set(outputs(project)) == {".._up/.._up.csv", "._/._.csv", "_CON/_CON.csv", "(blank)/(blank).csv"}


def test_values_that_give_one_name_stop_the_run(project):
    write(project, [["West", 1], ["WEST", 2]], 'file: "{Region}.csv"')
    assert "output-clash" in project("run", code=1).text
    assert outputs(project) == {}


@pytest.mark.parametrize("file", ["log.csv", "log.xlsx"])
def test_append_adds_rows_and_refuses_other_columns(project, file):
    for row in (["0042", 1], ["b", 2.5]):
        write(project, [row], f"file: {file}\nappend: true")
        project("run")
    before = outputs(project)
    if file == "log.csv":
        assert before == {file: b"Region,Net\n0042,1\nb,2.5\n"}
    else:
        assert tabs(project, file) == {"log": [["Region", "Net"], ["0042", 1], ["b", 2.5]]}
    write(project, [["c"]], f"file: {file}\nappend: true", {"Other": "string"})
    assert "append-columns" in project("run", code=1).text
    assert outputs(project) == before


def test_a_cell_too_long_for_excel_leaves_the_last_workbook_whole(project):
    write(project, [["a", 1]], "file: out.xlsx")
    project("run")
    before = outputs(project)
    write(project, [["a" * 40_000, 1]], "file: out.xlsx")
    assert "32,767" in project("run", code=1).text
    assert outputs(project) == before
    assert not list((project.root / OUTPUTS).glob(".*.tmp"))


def test_an_encoding_that_lacks_a_character_is_refused(project):
    write(project, [["é", 1]], 'encoding: windows-1252\ndelimiter: ";"')
    project("run")
    assert outputs(project) == {"out.csv": b"Region;Net\n\xe9;1\n"}
    write(project, [["金", 1]], "encoding: windows-1252")
    assert "has no `金`" in project("run", code=1).text


def test_a_tab_name_is_cut_as_excel_counts(project):
    write(project, [["🚀 Launch budget for the northern region", 1], ["x" * 30 + "🚀", 2]], "file: out.xlsx")
    project.node("destination.out", 'input: source.s\nfile: out.xlsx\ntab: "{Region}"')
    project("run")
    assert list(tabs(project, "out.xlsx")) == ["x" * 30, "🚀 Launch budget for the northe"]
    project.node("destination.out", f"input: source.s\nfile: out.xlsx\ntab: {'x' * 30}🚀")
    assert project.codes() == ["output-name"]
