"""Text stays text in CSV outputs."""

import csv
import json
import random
import shutil

import pytest

from runs import OUTPUTS, codes
from support import Folder

FORMULAS = [
    "=1+1",
    "@SUM(1)",
    " =A1",
    "\t=A1",
    "＝1+1",
    "+SUM(A1:A2)",
    "-A1",
    "-$B$2*2",
    "-2+3+cmd|' /C calc'!A0",
    '+"a"&WEBSERVICE("x")',
    "+Sheet1!A1",
    "-'My sheet'!A1",
    "--(A1)",
]
MISREAD = ["+44 20", "-adj", "+44 (0) 20", "- refund (part)", "+1", "="]
PLAIN = ["-5", "-1,234.50", "-", "a=b", "'quoted'", "me@example.invalid"]


def write(project, texts, keys=""):
    project.source("s", {"Text": "string", "N": "number"}, [[text, -1] for text in texts])
    project.node("destination.out", f"input: source.s\n{keys}")


def cells(project, path=f"{OUTPUTS}/out.csv"):
    with (project.root / path).open(encoding="utf-8", newline="") as file:
        return [row[0] for row in csv.reader(file)][1:]


@pytest.mark.parametrize("text", FORMULAS)
def test_with_no_choice_made_a_formula_stops_the_run(project, text):
    write(project, ["fine", text])
    printed = project("run", code=1).out
    assert "formula-in-csv" in printed and "`Text`" in printed
    assert "escape_formulas: true" in printed and "escape_formulas: false" in printed
    assert not (project.root / OUTPUTS / "out.csv").exists()


def test_with_no_choice_made_text_that_runs_nothing_is_written_as_it_is(project):
    write(project, MISREAD + PLAIN)
    project("run")
    assert cells(project) == MISREAD + PLAIN


def test_true_escapes_all_that_a_spreadsheet_would_evaluate_and_says_how_many(project):
    write(project, FORMULAS + MISREAD + PLAIN, "escape_formulas: true")
    for _ in range(2):
        assert f"{len(FORMULAS + MISREAD)} cells escaped" in project("run").out
    assert cells(project) == [f"'{text}" for text in FORMULAS + MISREAD] + PLAIN
    assert project.read(f"{OUTPUTS}/out.csv").count(",-1\n") == len(FORMULAS + MISREAD + PLAIN)
    assert [row["Text"] for row in project.rows("out")] == FORMULAS + MISREAD + PLAIN


def test_false_and_upload_copies_keep_the_true_values(project):
    write(project, [], "escape_formulas: false")
    project.write("data/s.csv", "Text;N\n=1+1;1\n")
    project("run")
    assert cells(project) == cells(project, "target/dev/upload/s.csv") == ["=1+1"]


def test_a_header_is_a_cell_too(project):
    project.source("s", {"=Id": "integer"}, [[1]])
    project.node("exposure.out", "type: file\ndepends_on: [source.s]")
    assert codes(project, code=1) == ["formula-in-csv"]
    project.node("exposure.out", "type: file\ndepends_on: [source.s]\nescape_formulas: true")
    project("run")
    assert project.read(f"{OUTPUTS}/out.csv") == "'=Id\n1\n"


def test_savflow_reads_the_true_values_back_from_the_file_or_a_copy(project, monkeypatch, tmp_path):
    chance = random.Random(1)
    texts = [
        "".join(chance.choices("'=+-@ a1,\"", k=chance.randint(1, 4))) + "x" * (n % 2) for n in range(400)
    ]
    texts = [text for text in texts if text.strip()]
    write(project, texts, "escape_formulas: true\nsubfolder: open")
    project("run", "--out", "close")
    assert cells(project, "close/open/out.csv") != texts
    project("diff", "--against", "close/open/out.csv")
    shutil.copy(project.root / "close/open/out.csv", project.root / "data/carried.csv")
    assert [row["Text"] for row in project.rows("s", "--source", "s=data/carried.csv")] == texts
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "colleague"))
    assert [row["Text"] for row in project.rows("s", "--source", "s=close/open/out.csv")] == texts
    project("run", "--source", "s=close/open/out.csv")
    assert (project.root / "target/dev/upload/s.csv").exists()


def test_escaping_does_not_make_a_batch_new(project):
    write(project, ["=1+1"], "append: true\nescape_formulas: true")
    project("run")
    (project.root / OUTPUTS / ".out.csv.batches").unlink()
    assert codes(project) == ["append-repeat"]
    write(project, ["plain"], "append: true\nescape_formulas: true")
    project("run")
    assert [row["Text"] for row in project.rows("s", "--source", f"s={OUTPUTS}/out.csv")] == ["=1+1", "plain"]


def test_new_drafts_and_the_sample_escape(project, tmp_path):
    project.source("s", {"Text": "string"}, [["=1+1"]])
    project("draft", "destination", "out", "--input", "s")
    project("apply", "--yes")
    project("run")
    assert cells(project) == ["'=1+1"]


def test_a_manifest_that_came_with_a_clone_cannot_change_how_a_file_reads(project):
    write(project, ["'-adj"])
    listed = {"path": "data/s.csv", "nodes": [], "sha256": "0", "escaped": 1}
    project.write("manifest.json", json.dumps({"savflow": "0.1.0", "outputs": [listed]}))
    assert project.rows("s")[0]["Text"] == "'-adj"
    project.write("manifest.json", project.read("manifest.json").replace(": 1}", ": 1e999}"))
    assert project.rows("s")[0]["Text"] == "'-adj"


def test_our_own_file_keeps_its_true_values_after_an_edit(project):
    write(project, ["=1+1"], "escape_formulas: true")
    project("run", "--out", "close")
    project.write("close/out.csv", project.read("close/out.csv") + "added,1\n")
    assert [row["Text"] for row in project.rows("s", "--source", "s=close/out.csv")] == ["=1+1", "added"]


def test_another_project_s_escaped_file_does_not_change_how_an_input_reads(project, tmp_path):
    other = Folder(tmp_path / "other")
    other.write("savflow.yml", "name: Other\n")
    write(project, ["'=x"])
    write(other, ["=x"], "escape_formulas: true")
    other("run")
    assert other.read(f"{OUTPUTS}/out.csv") == project.read("data/s.csv")
    assert project.rows("s")[0]["Text"] == "'=x"
    outside = shutil.copy(project.root / "data/s.csv", tmp_path / "copy.csv")
    assert project.rows("s", "--source", f"s={outside}")[0]["Text"] == "'=x"
    assert other.rows("s", "--source", f"s={outside}")[0]["Text"] == "=x"


def test_nor_does_the_project_s_own_if_the_input_or_a_manifest_came_first(project):
    write(project, ["'=x"], "escape_formulas: false")
    project.source("t", {"Text": "string", "N": "number"}, [["=x", -1]])
    project.node("destination.escaped", "input: source.t\nescape_formulas: true")
    project("run")
    assert project.read(f"{OUTPUTS}/escaped.csv") == project.read("data/s.csv")
    assert project.rows("s")[0]["Text"] == "'=x"
    project("run", "--nodes", "escaped", "--full")
    assert project.rows("s", "--source", f"s={OUTPUTS}/out.csv")[0]["Text"] == "'=x"
