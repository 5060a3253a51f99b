"""`savflow edit SOURCE --from FILE`."""

import pytest
import xlsxwriter

from agents import agent_of

DRAFT = ".seeknal/drafts/draft_source_a.yml"


def redraft(project, declared, cells):
    project.write("data/a.csv", "K,V\n" + "".join(f'k,"{cell}"\n' for cell in cells))
    project.node("source.a", f"path: data/a.csv\ncolumns:\n  K: string\n  V: {declared}")
    notes = project("edit", "a", "--from", "data/a.csv", "--format", "json").json["notes"]
    return project.read(DRAFT).partition("  V:")[2].strip(), " ".join(notes)


def test_it_updates_types_and_keeps_names_comments_and_other_keys(project):
    before = """\
kind: source
name: a
# From the bank.
owner: Finance
path: data/january.csv  # renamed each month
drop_rows: [Total]
columns:
  # As the ledger calls it.
  Account: {type: string, from: Konto}
  Amount: {type: number, from: Betrag, decimal: ",", blanks: [n/a]}  # in euros
  Rate: decimal(2)  # daily
  Memo: {type: string, required: false}
other_columns: drop
"""
    project.write("seeknal/sources/a.yml", before.replace("\n", "\r\n").encode())
    rows = "Konto;Betrag;Rate;Amount;Fee\n1;2,5;1.2345;x;3\n2;n/a;1;y;4\nTotal;2,5;;;7\n"
    project.write("data/february.csv", "Statement\n" + rows)
    shown = project("edit", "source.a", "--from", "data/february.csv").out
    after = (
        before.replace("january", "february")
        .replace("number", "decimal(2)")
        .replace("decimal(2)  # daily", "decimal(4)  # daily")
        .replace("columns:\n", "skip_rows: 1\ndelimiter: ;\ncolumns:\n", 1)
        .replace("other_", "  Amount_2:\n    type: string\n    from: Amount\n  Fee: integer\nother_")
    )
    assert (project.root / DRAFT).read_bytes().decode() == after.replace("\n", "\r\n")
    for change in ("`Amount` was number, and is now decimal(2).", "`Fee` is new: integer.", "`path` is now"):
        assert change in shown
    project("apply", "--yes")
    assert [row["Amount"] for row in project.rows("source.a")] == [2.5, None]
    assert "no reason to change" in project("edit", "a", "--from", "data/february.csv").out


@pytest.mark.parametrize(
    ("declared", "cells", "now"),
    [
        ("number", ["1", "2"], "decimal(2)"),
        ("number", ["0.1234567"], "number"),
        ("number", ["1e-3"], "number"),
        ("number", [""], "number"),
        ("number", ["1234567890123456.78"], "decimal(2)"),
        ("integer", ["1"], "integer"),
        ("integer", ["1.5"], "decimal(2)"),
        ("decimal(4)", ["1.5"], "decimal(4)"),
        ("decimal(6)", ["0.12345678"], "decimal(8)"),
        ("decimal(4)", ["$1.50"], "type: decimal(4)\n    currency: $"),
        ("string", ["1.5"], "string"),
        ("{type: number, percent: true}", ["1.5%"], "{type: decimal(3), percent: true}"),
        ("{type: number, on_error: blank}", ["?", "1.125"], "{type: decimal(3), on_error: blank}"),
        ('{type: date, format: "%m/%d/%Y"}', ["01/02/2025"], '{type: date, format: "%m/%d/%Y"}'),
        ('{type: date, format: "%m/%d/%Y"}', ["2025-01-31"], "{type: date}"),
    ],
)
def test_a_type_changes_only_where_the_file_gives_a_reason(project, declared, cells, now):
    assert redraft(project, declared, cells)[0] == now
    project("apply", "--yes")
    assert len(project.rows("source.a")) == len(cells)


@pytest.mark.parametrize("cell", ["oops", "0.30000000000000004"])
def test_a_stray_value_does_not_turn_a_decimal_into_text_or_a_float(project, cell):
    now, notes = redraft(project, "decimal(2)", ["1.5", cell])
    assert now == "decimal(2)"
    assert f"a run would stop at one of its values. It has `{cell}`" in notes


def test_a_pattern_stays_and_all_its_files_count(project):
    project.write("data/gl_1.csv", "K,V\na,1.125\n")
    project.write("data/gl_2.csv", "K,V\na,1.5\n")
    project.node("source.a", "path: data/gl_*.csv\ncolumns: {K: string, V: number, Gone: date}")
    assert "`Gone` is not in the file" in project("edit", "a", "--from", "data/gl_2.csv").out
    assert "path: data/gl_*.csv\ncolumns: {K: string, V: decimal(3), Gone: date}" in project.read(DRAFT)


@pytest.mark.parametrize(
    "keys", ["path: data/a.csv\ndelimiter: ';'\ncolumns: {K: string, V: number}", "profile: {V: number}", ""]
)
def test_a_source_moves_to_a_workbook(project, keys):
    with xlsxwriter.Workbook(project.write("data/a.xlsx", b"")) as book:
        book.add_worksheet("Notes").write(0, 0, "x")
        sheet = book.add_worksheet("Rows")
        sheet.write_row(0, 0, ["K", "V"])
        sheet.write_row(1, 0, ["a", 0.00001])
    project.node("source.a", keys)
    project("edit", "a", "--from", "data/a.xlsx", "--sheet", "Rows")
    project("apply", "--yes")
    assert project("inspect", "a", "--format", "csv").out == "K,V\na,0.00001\n"
    assert "delimiter" not in project.read("seeknal/sources/a.yml")


def test_a_refusal_writes_no_draft(project):
    project.source("a", {"V": "number"}, [[1]])
    project.node("filter.f", "input: source.a\nwhere: V > 0")
    assert "is not a source" in project("edit", "f", "--from", "data/a.csv", code=1).text
    assert "there is no file" in project("edit", "a", "--from", "data/b.csv", code=1).text
    project("edit", "a", "--sheet", "Rows", code=2)
    project.write("data/a.pdf", "%PDF")
    assert "is a document" in project("edit", "a", "--from", "data/a.pdf", code=1).text
    for keys, problem in (("columns: {V: nope}", "no type `nope`"), ("columns: [", "seeknal/sources/b.yml")):
        project.node("source.b", keys)
        assert problem in project("edit", "b", "--from", "data/a.csv", code=1).text
    assert not list(project.root.glob(".seeknal/drafts/*"))
    project("edit", "a")
    assert "already a draft" in project("edit", "a", "--from", "data/a.csv", code=1).text


def test_an_agent_updates_a_source_but_reads_no_forbidden_file(project):
    project.source("a", {"V": "number"}, [[1.5]])
    project.write(".env", "V\nsecret\n")
    asked = {"node_type": "source", "name": "a", "update": True}
    with agent_of(project) as call:
        assert "needs `from_file`" in call("draft_node", failed=True, **asked)
        call.refused("draft_node", from_file=".env", **asked)
        assert "was number, and is now decimal(2)" in call("draft_node", from_file="data/a.csv", **asked)
