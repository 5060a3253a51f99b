"""The cases that the templates ship, the probe, and the example for CI."""

import csv
import json
import re
import shlex

import pytest
from ruamel.yaml import YAML

from support import REPOSITORY, Folder, savflow


def started(template, tmp_path):
    savflow("init", template, "--template", template, cwd=tmp_path)
    return Folder(tmp_path / template)


def probed():
    for file in (REPOSITORY / "project_template/probe/tests/assumed/expected").iterdir():
        yield from (row["Assumption"] for row in csv.DictReader(file.read_text("utf-8").splitlines()))


@pytest.mark.parametrize("template", ["sales", "probe"])
def test_a_template_builds_and_passes_its_case(template, tmp_path):
    project = started(template, tmp_path)
    project("build")
    project("test")


def test_each_assumption_is_probed_or_listed_with_the_reason():
    files = (REPOSITORY / "registry/assumptions").iterdir()
    assumptions = [topic for file in files for topic in json.loads(file.read_bytes())]
    readme = (REPOSITORY / "project_template/probe/README.md").read_text("utf-8")
    listed = re.findall(r"^\| (.+?) \| .+\. \|$", readme, re.MULTILINE)
    assert sorted([*probed(), *listed]) == sorted(assumptions)


def test_without_one_probe_the_others_are_answered_and_the_gap_shows(tmp_path):
    project = started("probe", tmp_path)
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


def test_the_commands_of_the_actions_example_and_the_hooks_work(tmp_path):
    repository = Folder(tmp_path)
    repository.write("README.md", "Workflows")
    repository.commit()
    started("sales", tmp_path)
    repository.commit()
    steps = YAML().load(REPOSITORY / "docs/examples/github-actions.yml")["jobs"]["savflow"]["steps"]
    lines = [step.get("run", "") for step in steps]
    lines += [hook["entry"] for hook in YAML().load(REPOSITORY / ".pre-commit-hooks.yaml")]
    commands = [shlex.split(line.partition(">>")[0].replace("$BASE", "HEAD~")) for line in lines]
    shown = {words[1]: repository(*words[1:]).out for words in commands if words[:1] == ["savflow"]}
    assert shown.keys() == {"check", "test", "diff"}
    assert "`destination.report` added" in shown["diff"]
    assert 'tests="1"' in repository.read("savflow-tests.xml")
