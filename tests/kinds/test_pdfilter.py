import pytest

from tables import deliver, findings


@pytest.fixture
def loans(project):
    project.source("loans", {"Id": "integer", "Net": "number"}, [[1, 0.5], [2, 7], [3, None]])
    return project


def test_a_pdfilter_keeps_rows_and_builds_as_rules(loans):
    loans.node("pdfilter.kept", "input: source.loans\nwhere: Net > 1")
    deliver(loans, "pdfilter.kept")
    assert loans.rows("pdfilter.kept") == [{"Id": 2, "Net": 7}]
    [config] = [node["config"] for node in loans.built()["nodes"] if node["type"] == "pdfilter"]
    assert [(row["name"], row["conditionalOperator"], row["value"]) for row in config["filter"]] == [
        ("Net", ">", "1")
    ]


def test_a_pdfilter_refuses_what_rules_cannot_say(loans):
    loans.node("pdfilter.kept", "input: source.loans\nwhere: ABS(Net) > 1")
    assert ("not-pushable", 4) in findings(loans, "pdfilter.kept")
