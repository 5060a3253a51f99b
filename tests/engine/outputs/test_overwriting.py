"""A run destroys nothing of the user's, and its outputs stay out of git."""

import json
import os
import stat
from hashlib import sha256

import pytest

from runs import FEBRUARY, OUTPUTS, codes, lines, two_months
from savflow.api import Project
from savflow.engine.session import RunOptions

JANUARY = "Id,Amount\n1,100\n2,50\n"
OUT = ("--out", "close")


@pytest.fixture
def report(project):
    two_months(project).node("destination.report", "input: source.s")
    return project


def backups(project, name):
    return [file.read_text() for file in sorted((project.root / ".seeknal/state/replaced").rglob(name))]


@pytest.mark.parametrize(
    ("source", "settings", "options"),
    [
        ("path: data/report.csv", "", ()),
        ("path: data/rep*.csv", "", ()),
        ("path: data/report.csv", "", ("--nodes", "destination.report")),
        ("path: data/report.csv", "", ("--source", "other=data/feb.csv")),
        ("path: data/feb.csv", "", ("--source", "other=data/report.csv")),
        ("path: data/feb.csv", "environments: {prod: {paths: {source.other: data/report.csv}}}", ()),
    ],
)
def test_no_run_replaces_a_file_that_any_source_reads(report, source, settings, options):
    report.write("savflow.yml", f"name: Close\n{settings}\n")
    report.write("data/report.csv", "Id,Amount\n9,9\n")
    report.node("source.other", f"{source}\ncolumns: {{Id: integer}}")
    before = set(os.listdir(report.root / "data"))
    assert codes(report, "--out", "data", "--force", *options, code=1)[-1] == "output-clash"
    assert report.read("data/report.csv") == "Id,Amount\n9,9\n"
    assert set(os.listdir(report.root / "data")) == before


def test_neither_a_file_for_a_value_nor_the_manifest_replaces_an_input(report):
    report.write("data/1.csv", "Id\n9\n")
    report.node("source.one", "path: data/1.csv\ncolumns: {Id: integer}")
    report.node("destination.report", 'input: source.s\nfile: "{Id}.csv"')
    assert codes(report, "--out", "data", "--force", code=1) == ["output-clash"]
    report.write("close/manifest.json", '[{"Id": 9}]')
    report.node("source.one", "path: close/manifest.json\ncolumns: {Id: integer}")
    assert codes(report, *OUT, "--force", code=1) == ["output-clash"]
    assert (report.read("data/1.csv"), os.listdir(report.root / "close")) == ("Id\n9\n", ["manifest.json"])


def test_a_stale_output_that_a_source_reads_is_not_removed(report):
    report("run")
    report.node("source.carried", f"path: {OUTPUTS}/report.csv\ncolumns: {{Id: integer}}")
    report("mv", "destination.report", "renamed")
    report("run")
    assert lines(report) == ["1,100", "2,50"]


@pytest.mark.parametrize("name", ["report.csv", "manifest.json"])
@pytest.mark.parametrize("ours", [True, False], ids=["edited", "foreign"])
def test_an_edited_or_foreign_file_needs_force_and_can_be_got_back(report, name, ours):
    if ours:
        report("run", *OUT)
    mine = report.read(f"close/{name}").replace("1", "4") if ours else "mine\n"
    report.write(f"close/{name}", mine)
    before = {file.name: file.read_bytes() for file in (report.root / "close").iterdir()}
    assert "fail" in report("plan", *OUT, *FEBRUARY, code=1).out
    assert codes(report, *OUT, *FEBRUARY, code=1) == ["output-exists"]
    assert {file.name: file.read_bytes() for file in (report.root / "close").iterdir()} == before
    report("plan", *OUT, *FEBRUARY, "--force")
    assert "Kept a copy of the replaced file" in report("run", *OUT, *FEBRUARY, "--force").out
    assert (report.read("close/report.csv"), backups(report, name)) == ("Id,Amount\n3,7\n", [mine])


def test_an_edit_stays_protected_after_a_failed_run_has_listed_the_file(report):
    report("run", *OUT)
    report.write("close/report.csv", "mine\n")
    report("run", *OUT, "--source", "s=data/missing.csv", code=1)
    assert codes(report, *OUT, *FEBRUARY, code=1) == ["output-exists"]


def test_our_own_file_is_replaced_without_force_by_anyone_and_a_copy_is_kept(report, monkeypatch, tmp_path):
    report("run", *OUT)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "colleague"))
    report("run", *OUT, *FEBRUARY)
    assert backups(report, "report.csv") == [JANUARY]


def test_a_folder_of_the_first_release_is_known_by_its_manifest(report):
    report.write("close/report.csv", JANUARY)
    listed = {
        "path": "report.csv",
        "nodes": ["destination.report"],
        "sha256": sha256(JANUARY.encode()).hexdigest(),
    }
    report.write("close/manifest.json", json.dumps({"ok": True, "savflow": "0.1.0", "outputs": [listed]}))
    report("run", *OUT, *FEBRUARY)
    assert backups(report, "report.csv") == [JANUARY]


def test_under_target_only_what_was_edited_is_kept(report):
    report("run")
    report("run", *FEBRUARY)
    assert backups(report, "*.csv") == []
    report.write(f"{OUTPUTS}/report.csv", "replaced\n")
    report("run")
    report.write(f"{OUTPUTS}/report.csv", "removed\n")
    report("mv", "destination.report", "renamed")
    report("run")
    assert sorted(backups(report, "*.csv")) == ["removed\n", "replaced\n"]


def test_a_file_that_is_saved_while_the_run_writes_is_not_replaced(report):
    report.node("destination.zebra", "input: source.s")
    report("run", *OUT)

    def save(activity):
        if activity == "writing zebra.csv":
            report.write("close/report.csv", "mine\n")

    with pytest.raises(Exception, match="file-changed"):
        project = Project(report.root, sources={"s": report.root / "data/feb.csv"})
        project.run(out=report.root / "close", options=RunOptions(progress=save))
    assert (report.read("close/report.csv"), report.read("close/zebra.csv")) == ("mine\n", JANUARY)


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.parametrize("append", ["true", "false"])
def test_modes_are_kept(report, append):
    report.node("destination.report", f"input: source.s\nappend: {append}")
    files = [
        report.root / name
        for name in (f"{OUTPUTS}/report.csv", f"{OUTPUTS}/manifest.json", "target/dev/IMPORT.md")
    ]
    for options in ((), FEBRUARY):
        report("run", *options)
        report("build")
        if options:
            assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [0o640] * 3
        for file in files:
            file.chmod(0o640)


def test_a_new_output_folder_is_ignored_by_git_whole(report):
    report.commit()
    report("run", "--out", "close/2025-01")
    report.write("close/2025-01/report - Copy.csv", JANUARY)
    assert report.git("status", "--porcelain") == ""


@pytest.mark.parametrize("out", ["docs", "."])
def test_in_a_folder_of_the_users_only_the_outputs_are_ignored(report, out):
    report.node("destination.report", "input: source.s\nfile: '#[a] b!.csv'\nappend: true")
    report.write("docs/notes.md", "mine")
    report.commit()
    for options in ((), FEBRUARY):
        report("run", "--out", out, *options)
    report.write("docs/more.md", "mine too")
    assert report.git("ls-files", "--others", "--exclude-standard") == "docs/more.md\n"
    assert report.read(".gitignore").startswith("target/\n.seeknal/state/\n")


def test_outside_a_repository_no_ignore_file_is_written(report):
    report("run", *OUT)
    assert sorted(os.listdir(report.root / "close")) == ["manifest.json", "report.csv"]


@pytest.mark.parametrize(("command", "name"), [("build", "notes.json"), ("view", "notes.html")])
def test_the_file_that_build_or_view_replaces_can_be_got_back(report, command, name):
    report.write(name, "mine")
    assert "Kept a copy of the replaced file" in report(command, "--out", name).out
    report(command, "--out", name)
    assert backups(report, name) == ["mine"]


def test_no_value_from_the_data_gets_into_a_tracked_ignore_file(report):
    report.node("destination.report", 'input: source.s\nfile: "{Amount}.csv"')
    report.commit()
    report("run", "--out", ".")
    report("rm", "destination.report")
    report("run", "--out", ".")
    assert "100" not in report.read(".gitignore")
    assert report.git("ls-files", "--others", "--exclude-standard") == ""


def test_the_files_of_earlier_runs_are_ignored_too(report):
    report.node("destination.other", "input: source.s")
    report("run", *OUT)
    report.write("close/notes.md", "mine")
    report.git("init", "-q")
    report("run", *OUT, "--nodes", "other")
    assert report.git("ls-files", "--others", "--exclude-standard", "close") == "close/notes.md\n"


@pytest.mark.parametrize(("pattern", "out"), [("data/*.csv", "data"), ("./data/**/?.csv", "data/2025/close")])
def test_an_output_is_not_put_where_the_next_run_would_count_it_again(project, pattern, out):
    two_months(project).node("source.s", f"path: {pattern}\ncolumns: {{Id: integer, Amount: number}}")
    project.node("destination.a", "input: source.s")
    for command in ("plan", "run"):
        assert "the next run would read" in project(command, "--out", out, code=None).text
    assert not (project.root / out / "a.csv").exists()
    project("run", "--out", "data_out")
    project("run", "--out", out, "--force")


@pytest.mark.parametrize("out", ["seeknal", ".seeknal/drafts", "target/cache/results", "target/dev/upload"])
def test_out_is_not_a_folder_that_savflow_reads_or_clears(project, out):
    two_months(project).node("destination.a", "input: source.s")
    assert "unsafe-path" in project("run", "--out", out, code=1).text
