import errno
import itertools
import os
import shutil
import signal
import subprocess
from functools import partial

import pytest

from kills import killed_copies
from savflow.state import journal
from support import SAVFLOW, Folder

COMMANDS = [
    ["apply", "--yes"],
    ["mv", "orders", "sales"],
    ["rm", "report"],
    ["bind", "orders", "zyxwvutsrq"],
    ["restore", "built"],
    ["edit", "orders"],
]
WRITES = ("replace", "unlink", "fsync", "mkdir", "rmdir")


@pytest.fixture
def busy(sales, change):
    """A project in which each of the commands has several files to write."""
    sales("bind", "orders", "abcdefghij")
    sales("bind", "report", "klmnopqrst")
    sales("build")
    shutil.rmtree(sales.root / "target")
    change("seeknal/destinations/report.yml", "desc", "asc")
    sales.node("filter.extra", "input: source.orders\nwhere: id > 1")
    sales("edit", "paid")
    change(".seeknal/drafts/draft_filter_paid.yml", "> 10", "> 20")
    sales.draft("sample.top", "input: filter.paid\nrows: 1\nsort: [amount]")
    return sales


def state(project):
    """Every file but the lock; snapshots by name, since they hold the time."""
    return {
        path: None if path.endswith(".snapshot") else content
        for path, content in project.contents().items()
        if path != ".seeknal/state/lock"
    }


def fill_disk(patch, failing, lasting):
    count = itertools.count()

    def unless_full(write, *given):
        if (number := next(count)) == failing or (lasting and number > failing):
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(*given)

    for name in ("replace", "fsync"):
        patch.setattr(os, name, partial(unless_full, getattr(os, name)))


def copy_of(project, name):
    return Folder(shutil.copytree(project.root, project.root.with_name(name)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_killed_at_any_write_the_next_reader_finds_the_project_wholly_before_or_after(busy, command):
    whole, copies = killed_copies(busy, command, WRITES)
    before, after = state(busy), state(whole)
    outcomes = []
    for killed in copies:
        killed("check")
        assert state(killed) in (before, after)
        outcomes.append(state(killed) == after)
        if not outcomes[-1]:
            killed(*command)
            assert state(killed) == after
    assert outcomes.count(False) > 5 and outcomes.count(True) > 1


def products(project):
    """What `build`, `run` and `import` leave for people to use."""
    wanted = ("workflow.json", "IMPORT.md", ".csv", ".yml", "canvas.json")
    return {
        path: content
        for path, content in project.contents().items()
        if path.endswith(wanted) and "/cache/" not in path
    }


@pytest.fixture(params=["build", "run", "import anew", "import a merge"])
def producing(request, sales, change):
    """A command that is about to replace the products of an earlier one."""
    sales("build")
    sales("run")
    sales.write(
        "export.json",
        sales.read("target/dev/workflow.json").replace('"value": "10"', '"value": "60"').encode(),
    )
    if request.param in ("build", "run"):
        change("seeknal/filters/paid.yml", "> 10", "> 60")
        return [request.param]
    return ["import", "export.json", *(["fresh"] if request.param == "import anew" else [])]


def assert_whole_and_carries_on(project, command, before, after):
    project("check")
    found = products(project)
    assert before.keys() <= found.keys()
    assert [
        path for path, content in found.items() if content not in (before.get(path), after.get(path))
    ] == []
    if "fresh/savflow.yml" in found:
        assert found == after
    if found != after or command[0] != "import":
        project(*command)
    assert products(project) == after


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
def test_killed_at_any_write_no_product_is_half_written(sales, producing):
    whole, killed = killed_copies(sales, producing, ("replace", "unlink", "fsync"))
    before, after = products(sales), products(whole)
    assert before != after
    assert len(killed) > 4
    for folder in killed[:: 1 + len(killed) // 40]:
        assert_whole_and_carries_on(folder, producing, before, after)


def test_on_a_full_disk_no_product_is_half_written(sales, producing, monkeypatch):
    whole = copy_of(sales, "whole")
    whole(*producing)
    for failing in itertools.chain(range(12), itertools.count(12, 5)):
        project = copy_of(sales, f"full-{failing}")
        with monkeypatch.context() as patch:
            fill_disk(patch, failing, lasting=True)
            result = project(*producing, code=None)
        assert result.code == 0 or "No space left on device" in result.text
        assert_whole_and_carries_on(project, producing, products(sales), products(whole))
        if result.code == 0:
            break
    assert failing > 1


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "from then on"])
@pytest.mark.parametrize("command", COMMANDS[:2], ids=lambda command: command[0])
def test_a_full_disk_at_any_write_gives_a_message_and_loses_nothing(busy, monkeypatch, command, lasting):
    before = state(busy)
    for failing in itertools.count():
        project = copy_of(busy, f"full-{failing}")
        with monkeypatch.context() as patch:
            fill_disk(patch, failing, lasting)
            result = project(*command, code=None)
        if result.code == 0:
            break
        assert "No space left on device" in result.err
        project("check")
        assert state(project) == before
    assert failing > 5


@pytest.mark.parametrize("folder", ["seeknal/filters", ".seeknal/drafts", ".seeknal/state"])
def test_a_read_only_folder_gives_a_message_and_loses_nothing(busy, folder):
    before = state(busy)
    (busy.root / folder).chmod(0o555)
    if os.access(busy.root / folder, os.W_OK):
        pytest.skip("this user can write to a read-only folder")
    assert "Permission denied" in busy("apply", "--yes", code=1).err
    busy("check")
    (busy.root / folder).chmod(0o755)
    assert state(busy) == before


def test_a_write_that_the_system_cuts_short_loses_nothing(busy):
    resource = pytest.importorskip("resource")
    busy.draft("filter.long", f"input: source.orders\nwhere: id > 1\n# {'x' * 9000}")
    before = state(busy)
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (8000, 8000))
    command = [SAVFLOW[0], "-B", *SAVFLOW[1:], "apply", "--yes"]
    result = subprocess.run(command, cwd=busy.root, preexec_fn=limit, capture_output=True, text=True)
    assert (result.returncode, "File too large" in result.stderr) == (1, True)
    assert state(busy) == before


def test_recovery_spares_a_file_that_was_edited_by_hand_after_the_crash(busy, change, monkeypatch):
    with monkeypatch.context() as patch:
        put = journal._put

        def put_and_crash(file, staged):
            put(file, staged)
            if file.name == "paid.yml":
                patch.setattr(journal.Journal, "undo", lambda self: None)
                raise OSError(errno.EIO, "Input/output error")

        patch.setattr(journal, "_put", put_and_crash)
        busy("apply", "--yes", code=1)
    change("seeknal/filters/paid.yml", "> 20", "> 77")
    busy("check")
    assert "> 77" in busy.read("seeknal/filters/paid.yml")
    assert not (busy.root / ".seeknal/state/journal.json").exists()


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_twenty_applies_at_once_beside_a_watch_lose_nothing(sales):
    names = [f"filter.n{number}" for number in range(20)]
    for name in names:
        sales.draft(name, "input: filter.paid\nwhere: id > 1")

    with subprocess.Popen([*SAVFLOW, "watch"], cwd=sales.root, stdout=subprocess.PIPE, text=True) as watch:
        try:
            next(line for line in watch.stdout if line.startswith("Built"))
            applies = [
                subprocess.Popen(
                    [*SAVFLOW, "apply", name, "--yes"], cwd=sales.root, stdout=subprocess.DEVNULL
                )
                for name in names
            ]
            assert [process.wait() for process in applies] == [0] * 20
            sales.node("filter.last", "input: filter.paid\nwhere: id > 1")
            seen = list(itertools.takewhile(lambda line: "+ filter.last" not in line, watch.stdout))
        finally:
            watch.send_signal(signal.SIGINT)
            watch.communicate()
    assert watch.returncode == 0
    assert not [line for line in seen if line.startswith("error")]
    assert len(sales("history", "--format", "json").json["snapshots"]) == 21
    assert len(list((sales.root / "seeknal/filters").iterdir())) == 22
