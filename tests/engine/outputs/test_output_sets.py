"""Outputs change together with their manifest, or not at all."""

import errno
import os
import shutil
import subprocess
from functools import partial
from itertools import count

import pytest

from kills import killed_at, killed_copies
from runs import (
    FEBRUARY,
    OUTPUTS,
    assert_matches_manifest,
    codes,
    lines,
    listed_files,
    manifest_of,
    statuses,
    two_months,
    visible_files,
)
from support import SAVFLOW, Folder


@pytest.fixture
def close(project):
    two_months(project)
    project.node("destination.a", "input: source.s")
    project.node("destination.b", "input: source.s\nfile: b.xlsx")
    project.node("destination.each", 'input: source.s\nsubfolder: by id\nfile: "{Id}.csv"')
    project.node("destination.log", "input: source.s\nappend: true")
    return project


def everything(folder):
    return Folder(folder).contents()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
@pytest.mark.parametrize("out", [OUTPUTS, "close"])
def test_after_a_kill_at_any_write_the_next_command_leaves_one_whole_set(close, out):
    command = ["run", "--out", out]
    close(*command)
    close("inspect", "s", *FEBRUARY)
    whole, killed = killed_copies(close, [*command, *FEBRUARY], ["replace"])
    before, after = everything(close.root / out), everything(whole.root / out)
    outcomes = []
    for project in killed:
        if manifest_of(project.root / out)["ok"]:  # even before it, the folder does not lie
            assert_matches_manifest(project.root / out)
        project("ls")
        assert everything(project.root / out) in (before, after)
        outcomes.append(everything(project.root / out) == after)
        project(*command, *FEBRUARY)
        assert everything(project.root / out) == after
    assert outcomes.count(False) > 6 and outcomes.count(True) > 1


def test_a_project_that_was_moved_after_a_kill_is_recovered(close, tmp_path):
    close("run", "--out", "close")
    before = everything(close.root / "close")
    with killed_at(lambda target: target.endswith("b.xlsx") and "replaced" not in target):
        close("run", "--out", "close", *FEBRUARY)
    assert close.read("close/a.csv") == "Id,Amount\n3,7\n"
    moved = Folder(close.root.rename(tmp_path / "moved"))
    moved("check")
    assert everything(moved.root / "close") == before


def test_an_output_folder_that_went_away_after_a_kill_is_reported_until_it_is_back(close, tmp_path):
    out = tmp_path / "share"
    close("run", "--out", out)
    before = everything(out)
    with killed_at(lambda target: target == str(out / "b.xlsx")):
        close("run", "--out", out, *FEBRUARY)
    out.rename(tmp_path / "unmounted")
    assert "interrupted-run" in close("check", code=1).text
    (tmp_path / "unmounted").rename(out)
    close("check")
    assert everything(out) == before


def test_a_file_that_is_edited_after_a_kill_keeps_the_edit_and_its_batch(close):
    close("run", "--out", "close")
    manifests = count()
    with killed_at(lambda target: target.endswith("close/manifest.json") and next(manifests) == 1):
        close("run", "--out", "close", *FEBRUARY)
    close.write("close/log.csv", close.read("close/log.csv").replace("3,7", "3,8"))
    close("run", "--out", "close", *FEBRUARY)
    assert close.read("close/log.csv") == "Id,Amount\n1,100\n2,50\n3,8\n"


def test_a_full_disk_at_any_rename_leaves_the_old_set_or_the_new(close, monkeypatch):
    close("run", "--out", "close")
    close("inspect", "s", *FEBRUARY)
    before = visible_files(close.root / "close")
    for failing in count():
        renames = count()

        def replace(source, target, real=os.replace, failing=failing, renames=renames):
            if "/cache/" not in str(target) and next(renames) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            real(source, target)

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", replace)
            result = close("run", "--out", "close", *FEBRUARY, code=None)
        assert_matches_manifest(close.root / "close")
        if result.code == 0:
            break
        assert "No space left on device" in result.text
        assert visible_files(close.root / "close") == before
    assert failing > 6


def test_a_file_size_limit_gives_a_message_and_no_mixed_set(close):
    resource = pytest.importorskip("resource")
    close("run")
    before = visible_files(close.root / OUTPUTS)
    close.write("data/feb.csv", "Id,Amount\n" + "".join(f"1,{number}.25\n" for number in range(9000)))
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (200_000, 200_000))
    result = subprocess.run(
        [*SAVFLOW, "run", *FEBRUARY], cwd=close.root, preexec_fn=limit, capture_output=True
    )
    assert (result.returncode, b"error[file-system]" in result.stdout + result.stderr) == (1, True)
    assert visible_files(close.root / OUTPUTS) == before
    assert_matches_manifest(close.root / OUTPUTS)


def test_an_output_that_cannot_be_written_holds_back_the_others(close):
    close("run")
    before = visible_files(close.root / OUTPUTS)
    close.node("transform.t", "input: source.s\nedits: [{add: Sign, formula: '\"金\"'}]")
    close.node("destination.z", "input: transform.t\nencoding: windows-1252")
    found = statuses(close, *FEBRUARY, code=1)
    assert (found["destination.a"], found["destination.z"]) == ("held", "failed")
    assert visible_files(close.root / OUTPUTS) == before
    assert manifest_of(close.root / OUTPUTS)["ok"] is False


def test_two_files_that_the_data_gives_one_name_stop_the_run_before_any_write(project):
    two_months(project).node("destination.each", 'input: source.s\nfile: "{Id}.csv"')
    project.node("destination.three", "input: source.s\nfile: 3.csv")
    project("run")
    before = everything(project.root / OUTPUTS)
    assert codes(project, *FEBRUARY, code=1) == ["output-clash"]
    assert everything(project.root / OUTPUTS) == before


@pytest.fixture
def journal(project):
    """A rule on the journal's summary, from which the journal's own file does not follow."""
    project.source("s", {"Debit": "number", "Credit": "number"}, [[100, 0], [0, 100]])
    project.write("data/feb.csv", "Debit,Credit\n100,0\n0,90\n")
    project.node("summarize.totals", "input: source.s\naggregates: {Dr: SUM(Debit), Cr: SUM(Credit)}")
    project.node("rule.balanced", "input: summarize.totals\nchecks: [{formula: 'ROUND(Dr - Cr, 2) = 0'}]")
    project.node("destination.upload", "input: source.s")
    return project


@pytest.mark.parametrize("options", [(), ("--nodes", "upload")])
def test_a_rule_on_a_summary_holds_back_the_journal(journal, options):
    assert statuses(journal, *FEBRUARY, *options, code=1)["destination.upload"] == "held"
    assert visible_files(journal.root / OUTPUTS) == {}


def test_nodes_leaves_out_a_rule_on_other_sources(journal):
    journal.source("other", {"N": "integer"}, [[1]])
    journal.node("destination.other", "input: source.other")
    assert list(statuses(journal, *FEBRUARY, "--nodes", "destination.other")) == [
        "source.other",
        "destination.other",
    ]


def test_a_failed_run_publishes_violations_and_its_manifest_tells_the_older_files(journal):
    journal.node("destination.faults", "input: rule.balanced")
    journal.node("stack.both", "inputs: [rule.balanced, source.s]")
    journal.node("destination.both", "input: stack.both")
    folder = journal.root / OUTPUTS
    journal("run")
    january = manifest_of(folder)
    for _ in range(2):
        assert "From an earlier run: target/dev/outputs/upload.csv" in journal("run", *FEBRUARY, code=1).out
        manifest = manifest_of(folder)
        assert (manifest["ok"], [file["path"] for file in manifest["outputs"]]) == (False, ["faults.csv"])
        [older] = manifest["older"]
        assert sorted(file["path"] for file in older["files"]) == ["both.csv", "upload.csv"]
        assert older["run"]["inputs"] == january["inputs"]
        assert_matches_manifest(folder)
    assert (len(lines(journal, "faults.csv")), lines(journal, "upload.csv")) == (1, ["100,0", "0,100"])
    journal("run")
    assert manifest_of(folder) == january


def test_nodes_keeps_the_other_outputs_in_the_manifest(close):
    folder = close.root / OUTPUTS
    close("run")
    whole = manifest_of(folder)
    close("run", "--nodes", "destination.a")
    assert manifest_of(folder) == whole
    close("run", "--nodes", "destination.a", *FEBRUARY)
    assert [file["path"] for file in manifest_of(folder)["outputs"]] == ["a.csv"]
    assert manifest_of(folder)["older"][0]["run"]["inputs"] == whole["inputs"]
    assert_matches_manifest(folder)


def test_stale_files_go_from_target_but_stay_under_out(close):
    close.write("data/s.csv", "Id;Amount\n1;100\n")
    for options in ((), ("--out", "close")):
        close("run", *options)
    assert (close.root / "target/dev/upload/s.csv").exists()
    close("mv", "destination.a", "renamed")
    close("rm", "destination.log")
    close.write(f"{OUTPUTS}/notes.txt", "mine")
    for options in ((), ("--out", "close")):
        close("run", *FEBRUARY, *options)
    kept = {"renamed.csv", "b.xlsx", "by id/3.csv", "log.csv"}
    assert visible_files(close.root / OUTPUTS).keys() == kept | {"notes.txt"}
    assert listed_files(close.root / "close").keys() == kept | {"a.csv", "by id/1.csv"}
    assert_matches_manifest(close.root / "close")
    assert not (close.root / "target/dev/upload/s.csv").exists()


def test_a_stale_file_goes_even_after_the_manifest_or_the_run_state_was_deleted(close):
    for number, lost in enumerate([f"{OUTPUTS}/manifest.json", "target/dev/run_state.json"]):
        close("run")
        (close.root / lost).unlink()
        close.node("destination.a", f"input: source.s\nfile: a{number}.csv")
        close("run")
        assert [file.name for file in (close.root / OUTPUTS).glob("a*.csv")] == [f"a{number}.csv"]


def test_the_output_of_a_source_that_is_skipped_this_time_stays_as_an_older_file(project):
    two_months(project).node("source.s", "columns: {Id: integer, Amount: number}")
    project.node("destination.a", "input: source.s")
    project("run", *FEBRUARY)
    project("run")
    assert lines(project, "a.csv") == ["3,7"]
    assert manifest_of(project.root / OUTPUTS)["outputs"] == []
    assert_matches_manifest(project.root / OUTPUTS)


def test_a_run_keeps_working_where_files_cannot_be_linked(close, monkeypatch):
    def refuse(*arguments, **named):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    close("run")
    close("run", *FEBRUARY)
    shutil.rmtree(close.root / "target")
    close("run")
    assert lines(close, "log.csv") == ["1,100", "2,50", "3,7"]
