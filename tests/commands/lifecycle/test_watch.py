import contextlib
import json
import os
import queue
import random
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest

from savflow import Project
from support import SAVFLOW

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")

PAID = "seeknal/filters/paid.yml"
REPORT = "seeknal/destinations/report.yml"
DRAFT = ".seeknal/drafts/draft_sample_top.yml"
SLOW = 0.3  # seconds
WORKFLOW = "target/dev/workflow.json"


class Watch:
    """A real `savflow watch`, whose results can be waited for."""

    def __init__(self, project, *options):
        command = [*SAVFLOW, "watch", "--format", "json", *options]
        self.process = subprocess.Popen(
            command, cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.results = queue.Queue()
        self.reader = threading.Thread(
            target=lambda: [self.results.put(line) for line in self.process.stdout]
        )
        self.reader.start()

    def next(self, event, ok=True):
        """Passes over others."""
        while True:
            result = json.loads(self.results.get(timeout=60))
            if (result["event"], result["ok"]) == (event, ok):
                return result

    def outcomes(self, count):
        """The next results, none passed over, if no other follows them."""
        found = [json.loads(self.results.get(timeout=60)) for _ in range(count)]
        time.sleep(1)
        assert self.results.empty(), self.results.get()
        return found

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.reader.join()
        return self.process.communicate()[1], self.process.returncode


@pytest.fixture
def watching(sales):
    watches = []

    def start(*options):
        watches.append(Watch(sales, *options))
        watches[-1].next("build")
        return watches[-1]

    yield start
    for watch in (watch for watch in watches if watch.process.returncode is None):
        err, code = watch.stop()
        assert (code, err.split("\n")[-2]) == (0, "Stopped watching."), err


def paid(limit):
    return f"kind: filter\nname: paid\ninput: source.orders\nwhere: amount > {limit}\n".encode()


def save_by_rename(file, content):
    scratch = file.with_name(file.name + ".tmp")
    scratch.write_bytes(content)
    scratch.replace(file)


def save_with_backup(file, content):
    backup = file.rename(file.with_name(file.name + "~"))
    file.write_bytes(content)
    backup.unlink()


def save_in_place(file, content):
    status = file.stat()
    file.write_bytes(content)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def absent_at_first(file, content):
    backup = file.rename(file.with_name(file.name + "~"))
    time.sleep(SLOW)
    file.write_bytes(content)
    backup.unlink()


def empty_at_first(file, content):
    with file.open("wb") as opened:
        time.sleep(SLOW)
        opened.write(content)


def last_line_late(file, content):
    file.write_bytes(b"".join(content.splitlines(keepends=True)[:-1]))
    time.sleep(SLOW)
    file.write_bytes(content)


def last_digit_late(file, content):
    file.write_bytes(content[:-2])
    time.sleep(SLOW)
    file.write_bytes(content)


SLOW_SAVES = [absent_at_first, empty_at_first, last_line_late, last_digit_late]


@pytest.mark.parametrize(
    ("path", "text", "event"),
    [
        (PAID, "kind: filter\nname: paid\ninput: source.orders\nwhere: amount > 770{}\n", "build"),
        (REPORT, "kind: destination\nname: report\ninput: filter.paid\ntitle: Report 770{}\n", "build"),
        ("savflow.yml", "name: Sales\ndescription: Number 770{}\n", "build"),
        (DRAFT, "kind: sample\nname: top\ninput: filter.paid\nrows: 770{}\n", "dry-run"),
    ],
    ids=["node", "destination", "settings", "draft"],
)
def test_a_slow_save_gives_one_result_and_no_error(sales, watching, path, text, event):
    file = sales.write(path, text.format(9))
    watch = watching()
    watch.outcomes(event == "dry-run")
    for number, save in enumerate(SLOW_SAVES):
        save(file, text.format(number).encode())
        result = json.loads(watch.results.get(timeout=60))
        assert (result["event"], result["ok"]) == (event, True), save.__name__
        assert event == "dry-run" or f"770{number}" in sales.read(WORKFLOW)
    watch.outcomes(0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says when a file is closed")
def test_a_new_file_that_is_valid_so_far_is_not_built_while_it_is_open(sales, watching):
    watch = watching()
    with (sales.root / "seeknal/destinations/more.yml").open("wb", buffering=0) as file:
        file.write(b"kind: destination\nname: more\ninput: filter.paid\n")
        time.sleep(SLOW)
        file.write(b"title: Whole at last\n")
    watch.outcomes(1)
    assert "Whole at last" in sales.read(WORKFLOW)


def test_a_slow_save_of_a_data_file_gives_one_run_on_the_file_that_is_named(sales, watching):
    file = sales.write("data/june.csv", "id,region,amount\n1,June,500\n")
    watch = watching("--run", "--source", "orders=data/june.csv")
    watch.next("run")
    for number, save in enumerate(SLOW_SAVES):
        save(file, f"id,region,amount\n1,June,500\n2,West,770{number}\n".encode())
        result = json.loads(watch.results.get(timeout=60))
        assert (result["event"], result["ok"]) == ("run", True), save.__name__
        assert f"770{number}" in sales.read("target/dev/outputs/report.csv")
    watch.outcomes(0)
    file.unlink()
    assert [result["ok"] for result in watch.outcomes(1)] == [False]


def test_a_real_deletion_is_built_or_reported(sales, watching):
    watch = watching()
    (sales.root / REPORT).unlink()
    assert watch.next("build")["changes"][0]["change"] == "removed"
    (sales.root / "seeknal/sources/orders.yml").unlink()
    assert watch.next("build", ok=False)["diagnostics"][0]["code"] == "unknown-node"


def test_an_ordinary_save_does_not_wait(sales, monkeypatch):
    monkeypatch.setattr("savflow.project.watcher.SLOW_SAVE_SECONDS", 3600)
    stop = threading.Event()
    timer = threading.Timer(30, stop.set)
    timer.start()
    with contextlib.closing(Project(sales.root).watch(stop=stop)) as results, contextlib.ExitStack() as stack:
        stack.callback(timer.cancel)
        next(results)
        for save, content in [
            (save_by_rename, b"# A comment.\n" + paid(7701)),
            (save_with_backup, b"# A comment.\n" + paid(7)),
            (save_in_place, paid(7)),
        ]:
            save(sales.root / PAID, content)
            assert next(results).build.ok


def test_every_way_of_saving_rebuilds_from_the_newest_content(sales, watching):
    watch = watching()
    for limit, save in enumerate([*[save_by_rename] * 3, save_with_backup, save_in_place], start=7701):
        save(sales.root / PAID, paid(limit))
        assert [change["node"] for change in watch.next("build")["changes"]] == ["filter.paid"]
        assert str(limit) in sales.read(WORKFLOW)
    assert sales("history", "--format", "json").json["snapshots"] == []


def test_survives_a_broken_file_lost_settings_and_new_and_deleted_folders(sales, watching):
    watch = watching()
    good = sales.read(WORKFLOW)
    save_by_rename(sales.root / PAID, b"kind: [")
    assert watch.next("build", ok=False)["diagnostics"][0]["file"] == PAID
    assert sales.read(WORKFLOW) == good

    (sales.root / "savflow.yml").unlink()
    watch.next("error", ok=False)
    kept = shutil.move(sales.root / "seeknal", sales.root.parent / "aside")
    sales.write("savflow.yml", "name: Back again\n")
    (kept / "filters/paid.yml").write_bytes(paid(7701))
    shutil.copytree(kept, sales.root / "seeknal")
    while "7701" not in sales.read(WORKFLOW):
        watch.next("build")

    sales.node("sample.top", "input: filter.paid\nrows: 1\nsort: [id]")
    while "sample.top" not in [change["node"] for change in watch.next("build")["changes"]]:
        pass
    assert "Back again" in sales.read(WORKFLOW)


def test_follows_a_branch_switch(sales, watching):
    sales.commit()
    sales.git("checkout", "-q", "-b", "other")
    sales.write(PAID, paid(7701))
    sales.commit()
    watch = watching()
    sales.git("checkout", "-q", "main")
    watch.next("build")
    assert "7701" not in sales.read(WORKFLOW)


def test_checks_a_saved_draft_and_builds_nothing_from_it(sales, watching):
    watch = watching()
    sales.draft("filter.paid", "input: source.orders\nwhere: amout > 7701")
    while (found := watch.next("dry-run", ok=False)["diagnostics"][0])["code"] != "unknown-column":
        pass
    assert found["file"] == ".seeknal/drafts/draft_filter_paid.yml"
    sales.draft("filter.paid", "input: source.orders\nwhere: amount > 7701")
    assert watch.next("dry-run")["affected"] == ["filter.paid", "destination.report"]
    assert "7701" not in sales.read(WORKFLOW)


def test_runs_once_for_a_save_or_new_data_and_never_wakes_itself(sales, watching):
    watch = watching("--run")
    watch.next("run")
    save_by_rename(sales.root / PAID, paid(100))
    watch.next("run")
    assert "South" not in sales.read("target/dev/outputs/report.csv")

    save_by_rename(sales.root / "data/orders.csv", b"id,region,amount\n9,West,900\n")
    watch.next("run")
    assert "West" in sales.read("target/dev/outputs/report.csv")

    sales.contents()
    time.sleep(1.5)
    assert watch.results.empty()


def test_ctrl_c_in_the_middle_of_a_run_ends_it_cleanly(sales, watching):
    sales.write("data/orders.csv", b"id,region,amount\n" + b"1,North,500\n" * 1_000_000)
    watch = watching("--run")
    time.sleep(0.4)
    err, code = watch.stop()
    assert (code, "error" in err) == (0, False)
    assert sales("run", "--format", "json").json["ok"]


def test_after_200_random_saves_renames_and_deletions_the_output_is_a_fresh_builds(sales, watching):
    watch, chance = watching(), random.Random(4)
    folder, names = sales.root / "seeknal/samples", []
    for number in range(200):
        action = chance.choice(["add", "add", "save", "break", "rename", "delete"]) if names else "add"
        name = f"n{number}" if action == "add" else chance.choice(names)
        file = folder / f"{name}.yml"
        if action == "break":
            file.write_text("kind: [")
        elif action == "delete":
            file.unlink()
            names.remove(name)
        elif action == "rename":
            names[names.index(name)] = name = f"n{number}"
            file = file.rename(folder / f"{name}.yml")
        if action != "delete":
            body = (
                f"kind: sample\nname: {name}\ninput: filter.paid\nrows: {number + 1}\nsort: [id]\n".encode()
            )
            if action == "add":
                names.append(name)
                sales.write(file, body)
            else:
                chance.choice([save_by_rename, save_with_backup, save_in_place])(file, body)
        time.sleep(chance.choice([0, 0, 0.005, 0.03]))

    fresh = sales.root.parent / "fresh.json"
    shutil.copytree(sales.root, sales.root.parent / "copy", ignore=shutil.ignore_patterns("target"))
    sales("-C", sales.root.parent / "copy", "build", "--out", fresh)
    with contextlib.suppress(queue.Empty):
        while (sales.root / WORKFLOW).read_bytes() != fresh.read_bytes():
            watch.next("build")
    assert (sales.root / WORKFLOW).read_bytes() == fresh.read_bytes()
