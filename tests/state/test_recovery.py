"""Whatever comes after a killed command undoes it, and says what it could not undo."""

import shutil

import pytest

from agents import agent_of
from kills import killed_at
from runs import (
    FEBRUARY,
    OUTPUTS,
    assert_matches_manifest,
    listed_files,
    manifest_of,
    two_months,
    visible_files,
)
from savflow import Project
from savflow.commands.app import COMMANDS

ARGUMENTS = {
    "draft": "source new",
    "edit": "a",
    "rm": "a",
    "mv": "a c",
    "bind": "s id",
    "import": "savflow.yml",
    "restore": "built",
    "inspect": "s",
    "query": "--metrics total",
    "lineage": "s",
    "run": "--nodes nothing",
}
# `init` opens no project that is already there, and the other two do not end.
ENDING = sorted(COMMANDS.keys() - {"init", "watch", "mcp"})


@pytest.fixture
def close(project):
    two_months(project)
    for name in "ab":
        project.node(f"destination.{name}", "input: source.s")
    return project


def kill_a_run(project, out=OUTPUTS):
    """Leaves February's `a.csv` beside January's `b.csv`, and returns the files as they were."""
    project("run", "--out", out)
    folder = (project.root / out).resolve()
    before = visible_files(folder)
    with killed_at(lambda target: target == str(folder / "b.csv")):
        project("run", "--out", out, *FEBRUARY)
    assert visible_files(folder) != before
    return before


def kill_a_rename(project):
    """Once `source.sales` is there and `destination.a` reads it, but before the change is committed."""
    with killed_at(lambda target: "source.sales" in project.read("seeknal/destinations/a.yml")):
        project("mv", "s", "sales")
    assert "source.sales" in project.read("seeknal/destinations/a.yml")


@pytest.mark.parametrize("command", ENDING)
def test_every_command_undoes_a_killed_run_even_if_it_then_fails(close, command):
    before = kill_a_run(close)
    close(command, *ARGUMENTS.get(command, "").split(), code=None)
    assert visible_files(close.root / OUTPUTS) == before
    assert manifest_of(close.root / OUTPUTS)["ok"]


def test_watch_and_a_project_that_was_already_open_undo_it_too(close):
    project = Project(close.root)
    for use in (project.cases, lambda: project.draft("source", "new"), lambda: next(project.watch())):
        before = kill_a_run(close)
        use()
        assert visible_files(close.root / OUTPUTS) == before


def test_an_agent_is_not_served_half_a_run_and_is_told_what_stayed(close):
    with agent_of(close) as call:
        kill_a_run(close)
        assert "1,100" in call("read_project_file", path=f"{OUTPUTS}/a.csv")
        kill_a_run(close)
        close.write(f"{OUTPUTS}/a.csv", "edited\n")
        assert "partly-undone" in call("list_tables")


def test_draft_does_not_see_half_a_rename(close):
    kill_a_rename(close)
    close("draft", "source", "sales")


@pytest.mark.parametrize("out", [OUTPUTS, "close", ".", "../share"])
def test_a_file_that_was_edited_since_is_reported_and_the_manifest_stays_unfinished(close, out):
    before, folder = kill_a_run(close, out), close.root / out
    close.write(f"{out}/a.csv", "Id,Amount\n3,7\n9,9\n")
    said = close("check", "--format", "json")
    assert said.json["ok"] and "warning[partly-undone]" in said.err and "a.csv`" in said.err
    assert [visible_files(folder)[name] for name in ("a.csv", "b.csv")] == [
        b"Id,Amount\n3,7\n9,9\n",
        before["b.csv"],
    ]
    assert manifest_of(folder)["ok"] is False and "interrupted" in manifest_of(folder)
    assert listed_files(folder).keys() == {"a.csv", "b.csv"}
    if out != OUTPUTS:
        assert "edits made since" in close("run", "--out", out, code=1).text
    close("run", "--out", out, "--force")
    assert manifest_of(folder)["ok"] and visible_files(folder)["a.csv"] == before["a.csv"]


def test_a_file_whose_old_copy_is_gone_is_reported(close):
    kill_a_run(close)
    [staging] = (close.root / OUTPUTS).glob(".savflow-*")
    shutil.rmtree(staging)
    with pytest.warns(UserWarning, match="a.csv"):
        Project(close.root).check()
    assert manifest_of(close.root / OUTPUTS)["ok"] is False


def test_an_edited_file_of_a_first_run_stays_out_of_git(close):
    close.commit()
    with killed_at(lambda target: target.endswith("close/b.csv")):
        close("run", "--out", "close")
    close.write("close/a.csv", "edited\n")
    close("check")
    assert close.git("status", "--porcelain") == ""


def test_deleting_target_leaves_nothing_to_report(close):
    kill_a_run(close)
    shutil.rmtree(close.root / "target")
    assert close("run").err == ""
    assert_matches_manifest(close.root / OUTPUTS)


def test_a_node_that_was_edited_after_a_killed_rename_is_reported(close):
    kill_a_rename(close)
    close.node("destination.a", "input: source.sales\nfile: mine.csv")
    assert "partly-undone" in close("history").err
