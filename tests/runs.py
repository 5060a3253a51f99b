"""A small workflow for the tests of running, and ways to read what a run did."""

OUTPUTS = "target/dev/outputs"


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
