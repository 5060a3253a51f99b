"""The `probe` template, which asks a real Savant about each thing that savflow assumes."""

import csv
import json
import re

from support import REPOSITORY, Folder, files_in


def probed():
    for file in files_in(REPOSITORY, "project_template/probe/tests/assumed/expected/*"):
        yield from (row["Assumption"] for row in csv.DictReader(file.read_text("utf-8").splitlines()))


def test_each_assumption_is_probed_or_listed_with_the_reason():
    files = files_in(REPOSITORY, "registry/assumptions/*")
    assumptions = [topic for file in files for topic in json.loads(file.read_bytes())]
    readme = (REPOSITORY / "project_template/probe/README.md").read_text("utf-8")
    listed = re.findall(r"^\| (.+?) \| .+\. \|$", readme, re.MULTILINE)
    assert sorted([*probed(), *listed]) == sorted(assumptions)


def test_without_one_probe_the_others_are_answered_and_the_gap_shows(tmp_path):
    project = Folder(tmp_path)
    project("init", "--template", "probe")
    stack = "seeknal/stacks/formulas_probes.yml"
    whole = project.read(stack)
    project.write(stack, whole.replace("  - transform.escapes\n", ""))
    project("run", "--nodes", "formulas_output", "--out", "downloads")
    project.write(stack, whole)
    project.write("formulas.csv", project.read("downloads/formulas.csv").replace("[3|-3]", "[2|-2]"))
    [found] = project("diff", "--against", "formulas.csv", "--key", "Assumption", "--format", "json").json[
        "data"
    ]
    assert [row["Assumption"] for row in found["examples"]["removed"]] == ["Escapes in text"]
    assert [row["key"] for row in found["examples"]["changed"]] == [{"Assumption": "ROUND"}]
