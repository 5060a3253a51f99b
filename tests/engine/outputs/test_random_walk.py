"""Months of everything that people do to a project, in a seeded random order."""

import random
import shutil
from collections import Counter
from hashlib import sha256

import pytest

from kills import killed_at, nth
from runs import OUTPUTS, listed_files, manifest_of, visible_files

FOLDERS = [OUTPUTS, "close", "../share", "data"]


class Walk:
    def __init__(self, project, seed):
        self.project, self.chance = project, random.Random(seed)
        self.inputs = {}  # each data file's content
        self.batches = []  # the ids of each version of each data file; no id is in two
        self.appended = {folder: set() for folder in FOLDERS}  # the ids that a finished run put in its log
        self.edits = []  # (folder, text)
        self.edited = set()  # files, since their folder's manifest was written
        self.done = Counter()
        project.node("source.s", "path: data/a.csv\ncolumns: {Id: integer, Region: string, Amount: number}")
        project.node("destination.log", "input: source.s\nappend: true")
        project.node("rule.small", "input: source.s\nchecks: [{range: Amount, max: 1000}]")
        project.node("destination.faults", "input: rule.small")
        project.commit()
        for name in ("a", "b"):
            self.edit_data(name)
        self.edit_nodes()

    def edit_data(self, name=None):
        first = sum(map(len, self.batches))
        ids = range(first, first + self.chance.randint(1, 3))
        self.batches.append(set(ids))
        amount = self.chance.choice(
            ["5", "50", "70", "500", "900", "5000", "lots"] if name is None else ["5"]
        )
        rows = [f"{number},{self.chance.choice('NSW')},{amount}\n" for number in ids]
        self.save(f"data/{name or self.chance.choice('ab')}.csv", rows)

    def sort_data(self):
        path = self.chance.choice(sorted(self.inputs))
        self.save(path, self.inputs[path].splitlines(keepends=True)[:0:-1])

    def save(self, path, rows):
        self.inputs[path] = "".join(["Id,Region,Amount\n", *rows])
        self.project.write(path, self.inputs[path])

    def edit_nodes(self):
        file = self.chance.choice(["report.csv", "other.csv", '"{Region}.csv"', "a.csv"])
        self.project.node("filter.large", f"input: source.s\nwhere: Amount > {self.chance.choice([1, 60])}")
        self.project.node("destination.report", f"input: filter.large\nfile: {file}")
        sort = self.chance.choice(["[Id]", "[Id: desc]"])
        self.project.node("destination.log", f"input: source.s\nappend: true\nsort: {sort}")

    def edit_by_hand(self):
        folder = self.chance.choice(FOLDERS)
        names = sorted(
            name for name in visible_files(self.path(folder)) if f"{folder}/{name}" not in self.inputs
        )
        if names:
            file, text = self.path(folder) / self.chance.choice(names), f"-{len(self.edits) + 1},by hand,0\n"
            with file.open("a") as opened:
                opened.write(text)
            self.edits.append((file, text))
            self.edited.add(file)

    def delete_target(self):
        shutil.rmtree(self.project.root / "target", ignore_errors=True)
        # An edit to a file that the user then deletes is theirs to lose, unless the file is a history.
        self.edits = [
            (file, text if file.name == "log.csv" or not file.is_relative_to(self.path(OUTPUTS)) else "")
            for file, text in self.edits
        ]

    def command(self):
        folder = self.chance.choice(FOLDERS)
        options = ["--out", folder] if folder != OUTPUTS else []
        options += self.chance.choice([[], ["--source", "s=data/b.csv"]])
        options += self.chance.choice([[], [], ["--nodes", "log"], ["--nodes", "destination.report"]])
        return folder, [
            "run",
            "--format",
            "json",
            *options,
            *self.chance.choice([[], [], ["--force"], ["--full"]]),
        ]

    def run(self):
        folder, command = self.command()
        before = visible_files(self.path(folder))
        report = self.project(*command, code=None).json
        self.done["ok" if report["ok"] else "failed"] += 1
        written = {file["path"].rpartition("/")[2] for file in report["outputs"]}
        if not report["ok"]:
            after = visible_files(self.path(folder))
            assert {name for name in before if before[name] != after[name]} <= {"faults.csv"} >= written
        elif "log.csv" in written:
            source = self.inputs["data/b.csv" if "--source" in command else "data/a.csv"]
            self.appended[folder] |= {int(line.split(",")[0]) for line in source.splitlines()[1:]}
        if report["manifest"]:
            assert manifest_of(self.path(folder))["ok"] == report["ok"]
            self.edited = {file for file in self.edited if not file.is_relative_to(self.path(folder))}
        if folder == OUTPUTS and "log.csv" in written:
            assert self.appended[folder] <= set(self.logged(folder))

    def kill(self):
        with killed_at(nth(self.chance.randrange(9))):
            self.project(*self.command()[1], code=None)
        self.done["mid-swap"] += (self.project.root / ".seeknal/state/run-journal.json").exists()
        self.chance.choice([self.edit_by_hand, self.delete_target, self.sort_data, self.sort_data])()
        self.project(self.chance.choice(["check", "ls", "history"]))

    def path(self, folder):
        return (self.project.root / folder).resolve()

    def logged(self, folder):
        lines = visible_files(self.path(folder)).get("log.csv", b"").decode().splitlines()[1:]
        return [int(line.split(",")[0]) for line in lines if "by hand" not in line]

    def check(self):
        assert {path: self.project.read(path) for path in self.inputs} == self.inputs
        kept = b"".join(file.read_bytes() for file in self.project.root.glob(".seeknal/state/*/**/*.csv"))
        for file, text in self.edits:
            assert text.encode() in kept + (file.read_bytes() if file.exists() else b"")
        for folder in FOLDERS:
            logged = self.logged(folder)
            assert len(logged) == len(set(logged))
            assert all(batch <= set(logged) or batch.isdisjoint(logged) for batch in self.batches)
            assert folder == OUTPUTS or self.appended[folder] <= set(logged)
            self.check_manifest(folder)
        assert not list(self.project.root.parent.rglob(".savflow-*"))

    def check_manifest(self, folder):
        path = self.path(folder)
        listed = listed_files(path) if (path / "manifest.json").exists() else {}
        files = visible_files(path)
        assert listed.keys() <= files.keys()
        for name, content in files.items():
            is_restored = folder == OUTPUTS and name == "log.csv" and name not in listed
            # A new file that is edited between a kill and its undoing stays, as the user's own.
            is_users = f"{folder}/{name}" in self.inputs or (name not in listed and b"by hand" in content)
            if path / name not in self.edited and not is_users and not is_restored:
                assert listed[name]["sha256"] == sha256(content).hexdigest()


@pytest.mark.parametrize("seed", [2])
def test_no_input_or_edit_is_lost_no_batch_repeats_and_files_match_their_manifest(project, seed):
    walk = Walk(project, seed)
    actions = {
        walk.run: 9,
        walk.kill: 4,
        walk.edit_data: 3,
        walk.edit_nodes: 2,
        walk.edit_by_hand: 2,
        walk.sort_data: 1,
        walk.delete_target: 1,
    }
    for action in walk.chance.choices(list(actions), list(actions.values()), k=250):
        action()
        walk.check()
    assert min(walk.done[key] for key in ("ok", "failed", "mid-swap")) >= 5, walk.done
