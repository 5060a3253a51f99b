"""A small workflow for the tests of running, and ways to read what a run did."""

import json
from hashlib import sha256

OUTPUTS = "target/dev/outputs"
FEBRUARY = ("--source", "s=data/feb.csv")


def sales(project, amounts=(5, 50, 500)):
    """orders -> large -> total -> report, which sums the amounts above the parameter `least`."""
    project.write("savflow.yml", "name: Sales\nparameters: {least: 10}\n")
    project.source("orders", {"Id": "integer", "Amount": "number"}, enumerate(amounts, start=1))
    project.node("filter.large", "input: source.orders\nwhere: Amount > @least")
    project.node("summarize.total", "input: filter.large\naggregates: {Total: SUM(Amount)}")
    project.node("destination.report", "input: summarize.total\nfile: report.csv")
    return project


def run(project, *options, code=0):
    """Each node's entry in the run's report, by its id."""
    report = project("run", "--format", "json", *options, code=code).json
    return {outcome["node"]: outcome for outcome in report["nodes"]}


def statuses(project, *options, code=0):
    return {node: outcome["status"] for node, outcome in run(project, *options, code=code).items()}


def ran(project, *options):
    return [node for node, status in statuses(project, *options).items() if status == "ran"]


def lines(project, file="report.csv"):
    """An output's rows, without its header."""
    return project.read(f"{OUTPUTS}/{file}").splitlines()[1:]


def two_months(project):
    """`source.s` reads January, which has 100 and 50. February lies beside it, with 7."""
    project.source("s", {"Id": "integer", "Amount": "number"}, [[1, 100], [2, 50]])
    project.write("data/feb.csv", "Id,Amount\n3,7\n")
    return project


def codes(project, *options, code=0):
    """Those of a run's diagnostics."""
    report = project("run", "--format", "json", *options, code=code).json
    return [found["code"] for found in report["diagnostics"]]


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def listed_files(folder):
    """The manifest's entry for each file that it names, of this run or an earlier one."""
    manifest = manifest_of(folder)
    older = [file for run in manifest["older"] for file in run["files"]]
    return {file["path"]: file for file in (*manifest["outputs"], *older)}


def visible_files(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "manifest.json")
    names = {file.relative_to(folder).as_posix(): file for file in files}
    return {name: file.read_bytes() for name, file in names.items() if "/." not in f"/{name}"}


def assert_matches_manifest(folder):
    hashes = {name: sha256(content).hexdigest() for name, content in visible_files(folder).items()}
    assert hashes == {name: file["sha256"] for name, file in listed_files(folder).items()}
