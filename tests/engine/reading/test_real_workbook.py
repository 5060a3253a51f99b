"""The whole lifecycle, one draft at a time, on Tableau's public Superstore sample."""

import csv

import pytest

from support import Folder, shared

PRICED = """
    input: source.orders
    edits:
      - add: Days
        formula: DATE_DIFF(`Ship Date`, `Order Date`, "day")
"""
NODES = {
    ("transform", "priced", "orders"): PRICED,
    ("blend", "returned", "priced,returns"): "left: transform.priced\nright: source.returns\non: [Order ID]",
    ("summarize", "totals", "returned"): "input: blend.returned\naggregates:\n  Rows: COUNT(*)",
    ("destination", "report", "totals"): "input: summarize.totals\nfile: report.csv",
}


def test_a_workbook_becomes_a_checked_workflow_with_the_right_totals(tmp_path):
    workbook = shared("cases/tables/superstore.xlsx")
    project = Folder(tmp_path)
    project("init", "--template", "empty")
    for sheet in ("Orders", "Returns"):
        project("draft", "source", sheet.lower(), "--from", workbook, "--sheet", sheet)
        project("dry-run")
        project("apply", "--yes")
    for (kind, name, inputs), body in NODES.items():
        project("draft", kind, name, "--input", inputs)
        project("dry-run")
        project.draft(f"{kind}.{name}", body)
        project("dry-run")
        project("apply", "--yes")

    project("run")
    assert list(csv.reader(project.read("target/dev/outputs/report.csv").splitlines())) == [["Rows"], ["800"]]
    orders = project.rows("transform.priced")
    assert len(orders) == 9994
    assert sum(row["Sales"] for row in orders) == pytest.approx(2297200.8603, abs=1e-6)
    assert {row["Days"] for row in orders} == set(range(8))
    formulas = [
        edit["expression"] for node in project.built()["nodes"] for edit in node["config"].get("edits", ())
    ]
    assert sum(formula.startswith("DATE_ADD(DATE(1899") for formula in formulas) == 2
