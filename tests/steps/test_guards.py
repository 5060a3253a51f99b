"""A run stops where float noise or a blanking cast decides a row, and nowhere else."""

import json
import random

import pytest

NOISE = "unrounded-comparison"
LEDGER = [("A", "1234.56"), ("A", "-1200.00"), ("A", "-34.56"), ("B", "1000000.10"), ("B", "-1000000.00")]
LEDGER += [("C", "0.10"), ("D", "0")]


def stops(project, node, *options):
    result = project("inspect", node, "--format", "json", *options, code=None)
    return [found["code"] for found in result.json["diagnostics"]] if result.code else []


def ledger(project, amount):
    project.source("gl", {"Acct": "string", "Amount": amount}, LEDGER)
    project.source("tb", {"Id": "string", "Balance": amount}, [("B", "0.10")])
    project.node("summarize.t", "input: source.gl\ngroup_by: [Acct]\naggregates: {Total: SUM(Amount)}")
    project.node("stack.s", "inputs: [summarize.t, filter.none]")
    project.node("filter.none", 'input: summarize.t\nwhere: Acct = "Z"')


DECIDED = [
    ("filter", "input: stack.s\nwhere: Total != 0"),
    ("filter", "input: stack.s\nrules: [{column: Total, op: '>=', value: 0.1}]"),
    ("transform", "input: stack.s\nedits: [{add: Cents, formula: FLOOR(Total * 100)}]"),
    ("transform", "input: stack.s\nedits: [{add: Memo, formula: 'CONCAT(Acct, Total)'}]"),
    ("transform", "input: stack.s\nedits: [{add: Rank, window: RANK(), sort: [Total]}]"),
    ("transform", "input: stack.s\nedits: [{add: N, window: COUNT(*), partition_by: [Total]}]"),
    ("summarize", "input: stack.s\ngroup_by: [Total]\naggregates: {N: COUNT(*)}"),
    ("deduplicate", "input: stack.s\nkeys: [Total]\nsort: [Acct]"),
    ("blend", "left: stack.s\nright: source.tb\non: [{left: Total, right: Balance}]"),
    ("blend", "left: stack.s\nright: source.tb\non: [{left: Total, op: '<', right: Balance}]"),
    ("adapter", "input: stack.s\ncolumns: {Total: string}"),
]


@pytest.mark.parametrize(("kind", "body"), DECIDED)
def test_noise_that_decides_warns_and_stops_until_the_source_is_a_decimal(project, engine, kind, body):
    ledger(project, "number")
    project.node(f"{kind}.x", body)
    [warning] = project.diagnostics()
    assert (warning["code"], warning["node"]) == (NOISE, f"{kind}.x")
    assert "`Amount` in `source.gl`" in warning["help"]
    assert set(stops(project, f"{kind}.x", "--engine", engine)) == {NOISE}
    ledger(project, "decimal(2)")
    assert project.diagnostics() == []
    assert stops(project, f"{kind}.x") == []


def test_a_stop_holds_from_the_cache_until_it_is_allowed(project):
    ledger(project, "number")
    project.node("filter.open", "input: summarize.t\nwhere: Total != 0")
    project.node("destination.open", "input: filter.open")
    for command in (
        ["run"],
        ["run"],
        ["run", "--nodes", "destination.open"],
        ["inspect", "destination.open"],
    ):
        assert f"error[{NOISE}]" in project(*command, code=1).text
    assert not (project.root / "target/dev/outputs/open.csv").exists()
    project.node("filter.open", f"input: summarize.t\nwhere: Total != 0\nallow: {{{NOISE}: Rough.}}")
    project("check", "--strict")
    project("run")
    [allowed] = json.loads(project.read("target/dev/outputs/manifest.json"))["allowed"]
    assert any("float noise decides" in found for found in allowed["found"])


@pytest.mark.parametrize(
    "where", ["Total > 50", "ABS(Total) < 0.000000001", "ROUND(Total, 2) != 0", 'Total != 0 AND Acct != "A"']
)
def test_noise_that_changes_nothing_does_not_stop(project, where):
    ledger(project, "number")
    project.node("filter.x", f"input: summarize.t\nwhere: {where}")
    assert stops(project, "filter.x") == []


def test_real_small_differences_and_honest_ratios_do_not_stop(project):
    dice = random.Random(1)
    rows = [(at, dice.randrange(1, 10**9) / 100, dice.randrange(1, 10**9) / 100) for at in range(20_000)]
    rows += [(-1, "1.000000001", "1"), (-2, "3.217e-9", "1.1e-9")]
    project.source("m", {"Id": "integer", "A": "number", "B": "number"}, rows)
    edits = [
        "{add: Margin, formula: (A - B) / A}",
        "{add: Gap, formula: A - B + 0 * A}",
        "{add: Moved, formula: Gap > 0 AND Margin != 0 AND A / B > 1}",
        "{add: Rank, window: RANK(), sort: [Margin]}",
    ]
    project.node("transform.x", f"input: source.m\nedits: [{', '.join(edits)}]")
    assert stops(project, "transform.x") == []


@pytest.mark.parametrize(
    ("formula", "stopped"),
    [
        ("TO_NUMBER(Amt)", True),
        ("COALESCE(TO_NUMBER(Amt), 0)", True),
        ('IF(Kind = "a", ROUND(DECIMAL(Amt, 2), 1), 0)', True),
        ('TO_DATE(Day, "dd/MM/yyyy")', True),
        ("COALESCE(TO_NUMBER(Amt), TO_NUMBER(Other))", True),
        ('IF(Kind = "a", 0, TO_NUMBER(Amt))', False),
        ('TO_NUMBER(Amt) > 1 AND Kind != "a"', False),
        ('Kind = "a" OR TO_NUMBER(Amt) > 1', False),
        ("IF(TO_NUMBER(Amt) IS NULL, 0, TO_NUMBER(Amt))", False),
        ('COALESCE(TO_DATE(Day, "dd/MM/yyyy"), TO_DATE(Day, "yyyy.MM.dd"))', False),
    ],
)
def test_a_cast_stops_only_where_it_would_lose_a_value(project, engine, formula, stopped):
    rows = [("a", "1,234.50", "2025.01.31", "1"), ("b", "5", "31/01/2025", "1"), ("c", " ", " ", "1")]
    project.source("s", dict.fromkeys(("Kind", "Amt", "Day", "Other"), "string"), rows)
    project.node("transform.x", f"input: source.s\nedits: [{{add: N, formula: '{formula}'}}]")
    assert stops(project, "transform.x", "--engine", engine) == ["cast-blanked"] * stopped


def test_a_source_that_asks_for_blanks_only_warns(project):
    project.write("data/s.csv", "Day\n31/01/2025\nsoon\n")
    project.node(
        "source.s", 'path: data/s.csv\ncolumns: {Day: {type: date, format: "%d/%m/%Y", on_error: blank}}'
    )
    assert "warning[cast-blanked]" in project("run").text


@pytest.mark.parametrize(("value", "warns"), [("17010571.94", True), ("0.0002", True), ("12.5", False)])
def test_a_float_that_savant_may_write_with_an_exponent_draws_a_warning(project, value, warns):
    project.source("s", {"Amt": "number"}, [[value]])
    project.node("transform.x", """input: source.s\nedits: [{add: Memo, formula: 'CONCAT("Alloc ", Amt)'}]""")
    assert project.rows("transform.x")[0]["Memo"] == f"Alloc {value}"
    assert ("number-as-text" in project("run").text) == warns
