import contextlib
import json
import os
import queue
import random
import shutil
import signal
import subprocess
import threading
import time

import pytest

from support import SAVFLOW

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")

PAID = "seeknal/filters/paid.yml"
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
        """Passes over others: an editor's save can be seen half done."""
        while True:
            result = json.loads(self.results.get(timeout=60))
            if (result["event"], result["ok"]) == (event, ok):
                return result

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
