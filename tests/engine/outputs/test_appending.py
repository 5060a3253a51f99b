"""`append` adds a batch once."""

import json
import shutil
from hashlib import sha256

import pytest
from openpyxl import load_workbook

from runs import FEBRUARY, OUTPUTS, assert_matches_manifest, codes, lines, two_months

OUT = ("--out", "close")
BOTH = "Id,Amount\n1,100\n2,50\n3,7\n"


@pytest.fixture
def log(project):
    two_months(project).node("destination.log", "input: source.s\nappend: true")
    return project


@pytest.fixture
def colleague(monkeypatch, tmp_path):
    return lambda: monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "colleague"))


def ids(path, tab="log"):
    if path.suffix == ".csv":
        return [int(line.split(",")[0]) for line in path.read_text().splitlines()[1:]]
    return [row[0] for row in load_workbook(path)[tab].values][1:]


@pytest.mark.parametrize("out", [OUTPUTS, "close"])
@pytest.mark.parametrize("file", ["log.csv", "log.xlsx"])
def test_a_batch_is_added_once_whatever_is_saved_sorted_run_or_deleted(log, out, file):
    def added(*options):
        [output] = log("run", "--out", out, "--format", "json", *options).json["outputs"]
        return output["added"]

    keys = f"input: source.s\nfile: {file}\nappend: true"
    log.node("destination.log", keys)
    assert [added(), added(), added("--full"), added(*FEBRUARY), added()] == [2, 0, 0, 1, 0]
    log.write("data/s.csv", "Note;Amount;Id\r\nx;50.00;2\r\ny;100.00;1\r\n")
    assert added() == 0
    log.node("destination.log", f"{keys}\nsort: [Id: desc]\ndecimals: {{Amount: 2}}")
    log("mv", "destination.log", "history")
    assert added() == 0
    for deleted in ("target/cache", "target/dev/outputs", "target"):
        shutil.rmtree(log.root / deleted, ignore_errors=True)
        assert added(*FEBRUARY) == added() == 0
    assert ids(log.root / out / file) == [1, 2, 3]
    assert_matches_manifest(log.root / out)


def test_a_run_says_how_many_rows_it_added_and_how_to_add_a_repeat(log):
    assert "log.csv (added 2 rows)" in log("run").out
    manifest = log.read(f"{OUTPUTS}/manifest.json")
    for _ in range(2):
        assert "--append-again" in log("run").out
    assert log.read(f"{OUTPUTS}/manifest.json") == manifest
    assert "(added 2 rows)" in log("run", "--append-again").out
    assert codes(log) == ["append-repeat"]
    assert lines(log, "log.csv") == ["1,100", "2,50"] * 2


def test_the_same_rows_with_other_parameters_are_a_new_batch_but_a_new_parameter_is_not(log):
    log.write("savflow.yml", "name: Rent\nparameters: {period: jan}\n")
    log("run")
    assert codes(log, "--param", "period=feb") == ["append-same-rows"]
    log.write("savflow.yml", "name: Rent\nparameters: {period: jan, rate: 2}\n")
    assert codes(log) == codes(log, "--param", "period=feb") == ["append-repeat"]
    assert len(lines(log, "log.csv")) == 4


def test_rows_that_repeat_some_of_an_earlier_batch_are_still_added(log):
    log("run")
    log.write("data/feb.csv", "Id,Amount\n2,50\n")
    log("run", *FEBRUARY)
    assert lines(log, "log.csv") == ["1,100", "2,50", "2,50"]


def test_an_edited_file_needs_no_force_and_keeps_its_edits_and_line_endings(log):
    log("run", *OUT)
    log.write("close/log.csv", b"\xef\xbb\xbfId,Amount\r\n2,55\r\n1,100")
    assert codes(log, *OUT) == ["append-repeat"]
    log("run", *OUT, *FEBRUARY)
    assert (log.root / "close/log.csv").read_bytes() == b"\xef\xbb\xbfId,Amount\r\n2,55\r\n1,100\r\n3,7\r\n"


def test_the_memory_moves_with_the_folder_and_serves_a_colleague(log, colleague):
    log("run", *OUT)
    (log.root / "close").rename(log.root / "moved")
    colleague()
    assert codes(log, "--out", "moved") == ["append-repeat"]
    log("run", "--out", "moved", *FEBRUARY)
    assert log.read("moved/log.csv") == BOTH


@pytest.mark.parametrize("content", [BOTH, "Id,Amount\r\n3,7.00\r\n2,50.00\r\n1,100.00\r\n"])
def test_a_file_with_no_memory_as_the_first_release_left_it_is_judged_by_its_rows(log, content):
    log.write("close/log.csv", content.encode())
    assert codes(log, *OUT) == codes(log, *OUT, *FEBRUARY) == ["append-repeat"]
    log.write("data/feb.csv", "Id,Amount\n3,7\n4,1\n")
    log("run", *OUT, *FEBRUARY)
    assert len(ids(log.root / "close/log.csv")) == 5


def test_a_memory_from_someone_else_cannot_keep_a_batch_out(log, colleague):
    log("run", *OUT)
    log("run", *OUT, *FEBRUARY)
    log.write("close/log.csv", "Id,Amount\n1,100\n2,51\n")
    colleague()
    assert codes(log, *OUT, *FEBRUARY, code=1) == ["append-unsure"]
    log("run", *OUT, *FEBRUARY, "--append-again")
    assert ids(log.root / "close/log.csv") == [1, 2, 3]


@pytest.mark.parametrize(
    "damage", ["", "[]", '{"batches": [{"tab": 1}]}', '{"batches": 3}', '{"batches": [], "escaped": 1e999}']
)
def test_a_damaged_memory_repeats_nothing(log, damage):
    log("run", *OUT)
    log.write("close/.log.csv.batches", damage)
    log("run", *OUT)
    log("run", *OUT, *FEBRUARY)
    assert log.read("close/log.csv") == BOTH


@pytest.mark.parametrize("earlier", ["", "Id,Amount\n", "Id,Amount\n1,100\n2,50\n"])
def test_a_file_that_is_emptied_or_put_back_gets_its_missing_batches_again(log, earlier):
    for _ in range(2):
        log("run", *OUT)
        log("run", *OUT, *FEBRUARY)
        assert log.read("close/log.csv") == BOTH
        log.write("close/log.csv", earlier)


def test_history_deleted_from_target_comes_back_whole(log):
    log.node("destination.log", 'input: source.s\nsubfolder: "[a]"\nfile: "{Id}.csv"\nappend: true')
    log("run")
    shutil.rmtree(log.root / "target")
    assert codes(log, *FEBRUARY) == ["append-restored", "append-restored", "append-new-file"]
    assert [lines(log, f"[a]/{number}.csv") for number in (1, 2, 3)] == [["1,100"], ["2,50"], ["3,7"]]
    assert_matches_manifest(log.root / OUTPUTS)


def test_history_that_cannot_be_brought_back_is_reported(log):
    log("run", *OUT)
    (log.root / "close/log.csv").unlink()
    assert "is gone, with the 2 rows" in log("run", *OUT, *FEBRUARY).out
    log("run")
    for folder in ("target", ".seeknal/state"):
        shutil.rmtree(log.root / folder)
    assert codes(log, *FEBRUARY) == ["append-new-file"]


def test_a_kept_copy_from_someone_else_is_not_brought_back(log, colleague):
    log("run")
    shutil.rmtree(log.root / "target")
    colleague()
    assert codes(log, *FEBRUARY, code=1) == ["untrusted-copy"]
    assert not (log.root / OUTPUTS / "log.csv").exists()


def test_history_is_not_lost_when_append_is_switched_off(log):
    for options in ((), FEBRUARY, OUT, (*OUT, *FEBRUARY)):
        log("run", *options)
    log.node("destination.log", "input: source.s")
    assert codes(log, *OUT, code=1) == ["output-exists"]
    [backup] = log("run", "--format", "json").json["backups"]
    assert log.read(backup) == BOTH


def test_the_first_releases_history_in_target_outlives_its_destination(log):
    log.write(f"{OUTPUTS}/old.csv", BOTH)
    listed = {"path": "old.csv", "nodes": ["destination.old"], "sha256": sha256(BOTH.encode()).hexdigest()}
    log.write(f"{OUTPUTS}/manifest.json", json.dumps({"savflow": "0.1.0", "outputs": [listed]}))
    [backup] = log("run", "--format", "json").json["backups"]
    assert log.read(backup) == BOTH


@pytest.mark.parametrize(
    ("keys", "saved", "code"),
    [
        ("", "Name\r\nMüller\r\n".encode("cp1252"), "data-encoding"),
        ("", "Name\r\nMüller\r\n".encode("utf-16"), "data-encoding"),
        ("encoding: windows-1252", "Name\r\nMüller\r\n".encode(), "data-encoding"),
        ("", b'Name\n"open\n', "unreadable-data"),
        ("header: false", b"a,b\n", "append-columns"),
    ],
)
def test_a_file_that_was_saved_in_another_form_stops_the_run(project, keys, saved, code):
    project.source("s", {"Name": "string"}, [["José"]])
    project.node("destination.log", f"input: source.s\nappend: true\n{keys}")
    project.write("close/log.csv", saved)
    assert codes(project, *OUT, code=1) == [code]
    assert (project.root / "close/log.csv").read_bytes() == saved


def test_in_a_workbook_with_both_kinds_of_tab_only_an_edit_to_a_replaced_tab_needs_force(log):
    log.node("destination.log", "input: source.s\nfile: book.xlsx\ntab: Log\nappend: true")
    log.node("destination.latest", "input: source.s\nfile: book.xlsx\ntab: Latest")
    path = log.root / "close/book.xlsx"

    def edit(tab):
        book = load_workbook(path)
        book[tab]["B2"] = 999
        book.save(path)

    log("run", *OUT)
    edit("Log")
    log("run", *OUT, *FEBRUARY)
    assert (ids(path, "Log"), ids(path, "Latest")) == ([1, 2, 3], [3])
    edit("Latest")
    assert codes(log, *OUT, code=1) == ["output-exists"]
    log("run", *OUT, "--force")
    assert (ids(path, "Log"), ids(path, "Latest")) == ([1, 2, 3], [1, 2])


def test_beside_an_appended_tab_the_tab_of_a_value_that_has_gone_keeps_no_rows(log):
    log.node("destination.log", "input: source.s\nfile: book.xlsx\ntab: Log\nappend: true")
    log.node("destination.each", 'input: source.s\nfile: book.xlsx\ntab: "{Id}"')
    log("run")
    log("run", *FEBRUARY)
    path = log.root / OUTPUTS / "book.xlsx"
    assert [ids(path, tab) for tab in ("Log", "1", "2", "3")] == [[1, 2, 3], [], [], [3]]


@pytest.mark.parametrize(
    "saved",
    [
        "Day,Amount\n1/31/2025,100\n2/5/2025,50\n",
        "Day,Amount\n31-Jan,100\n5-Feb,50\n",
        "Day,Amount\n2025-01-31,1\n2025-02-05,50\n",
    ],
)
@pytest.mark.parametrize(("answer", "rows"), [("--already-appended", 2), ("--append-again", 4)])
def test_an_edited_file_with_no_memory_stops_the_run_until_the_user_has_looked(project, saved, answer, rows):
    project.source("s", {"Day": "date", "Amount": "number"}, [["2025-01-31", 100], ["2025-02-05", 50]])
    project.node("destination.log", "input: source.s\nappend: true")
    project.write("close/log.csv", saved)
    assert codes(project, *OUT, code=1) == ["append-unsure"]
    project("run", *OUT, answer)
    assert codes(project, *OUT, "--full") == ["append-repeat"]
    assert len(project.read("close/log.csv").splitlines()) == 1 + rows


def test_with_no_memory_the_manifest_still_shows_that_these_inputs_were_appended(log):
    log("run", *OUT, *FEBRUARY)
    (log.root / "close/.log.csv.batches").unlink()
    log.write("close/log.csv", "Id,Amount\n3,8\n")
    assert codes(log, *OUT, *FEBRUARY, code=1) == ["append-unsure"]
    assert codes(log, *OUT) == []


def test_a_parameter_that_is_declared_later_counts_as_having_had_its_default(log):
    log("run")
    log.write("savflow.yml", "name: Rent\nparameters: {period: jan, rate: 100}\n")
    assert codes(log, "--param", "period=feb") == ["append-same-rows"]
    assert codes(log) == codes(log, "--param", "rate=100.0") == ["append-repeat"]
    log.write("savflow.yml", "name: Rent\nparameters: {period: mar, rate: 100}\n")
    assert codes(log) == ["append-same-rows"]
    assert len(lines(log, "log.csv")) == 6


def test_with_no_memory_the_same_rows_under_another_parameter_are_not_taken_for_a_repeat(log):
    log.write("savflow.yml", "name: Rent\nparameters: {period: jan}\n")
    log.write("close/log.csv", BOTH)
    assert codes(log, *OUT, "--param", "period=feb", code=1) == ["append-unsure"]


def test_a_date_that_is_declared_as_a_datetime_is_the_same_batch(project):
    project.node("destination.log", "input: source.s\nappend: true")
    for data_type in ("date", "datetime"):
        project.source("s", {"Day": data_type}, [["2025-01-31"]])
        project("run")
    assert lines(project, "log.csv") == ["2025-01-31"]


def test_a_tab_that_was_renamed_by_hand_is_reported(log):
    log.node("destination.log", "input: source.s\nfile: log.xlsx\nappend: true")
    log("run")
    book = load_workbook(log.root / OUTPUTS / "log.xlsx")
    book["log"].title = "2024"
    book.save(log.root / OUTPUTS / "log.xlsx")
    assert codes(log, *FEBRUARY) == ["append-new-file"]
