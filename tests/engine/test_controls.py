import json

import pytest

from runs import OUTPUTS, lines, sales
from savflow.api import Project
from savflow.graph.controls import Control


@pytest.fixture
def controlled(project):
    """Runs a workflow in which the rows of `filter.huge` violate a control on `filter.large`."""
    sales(project).node("filter.huge", "input: filter.large\nwhere: Amount > 1000")
    project.node("destination.violations", "input: filter.huge\nfile: violations.csv")
    project.node("destination.orders", "input: source.orders\nfile: orders.csv")

    def run(severity, nodes=None, control="filter.huge"):
        opened = Project(project.root)
        workflow = opened.compile()
        export = Control(("filter.large",), severity, "an amount is too large")
        nodes_with_control = {**workflow.nodes, control: workflow.nodes[control]._replace(export=export)}
        return opened.run(nodes, workflow=workflow._replace(nodes=nodes_with_control))

    return run


def test_a_failed_control_holds_back_every_output_but_its_violations(project, controlled):
    assert controlled("error").ok
    project.write("data/orders.csv", "Id,Amount\n1,5000\n")
    for _ in range(2):
        report = controlled("error")
        assert [(found.code, found.node) for found in report.diagnostics] == [
            ("control-failed", "filter.huge")
        ]
        assert not report.ok
        assert [outcome.node for outcome in report.nodes if outcome.status == "held"] == [
            "destination.orders",
            "destination.report",
        ]
    assert lines(project) == ["550"]
    assert lines(project, "orders.csv") == ["1,5", "2,50", "3,500"]
    assert lines(project, "violations.csv") == ["1,5000"]
    [check] = json.loads(project.read(f"{OUTPUTS}/manifest.json"))["checks"]
    assert (check["node"], check["violations"], check["passed"]) == ("filter.huge", 1, False)


def test_a_control_that_warns_only_reports(project, controlled):
    project.write("data/orders.csv", "Id,Amount\n1,5000\n")
    report = controlled("warning")
    assert report.ok
    assert [(found.severity, found.code) for found in report.diagnostics] == [("warning", "control-failed")]
    assert lines(project) == ["5000"]


def test_naming_an_output_does_not_get_round_its_control(project, controlled):
    project.write("data/orders.csv", "Id,Amount\n1,5000\n")
    assert not controlled("error", "report").ok
    assert not (project.root / OUTPUTS / "report.csv").exists()


def test_a_control_that_cannot_run_holds_back_its_outputs(project, controlled):
    project.node("source.elsewhere", "columns: {Id: integer}")
    report = controlled("error", control="source.elsewhere")
    assert not report.ok
    assert [control.violations for control in report.controls] == [None]
    assert not (project.root / OUTPUTS / "report.csv").exists()
