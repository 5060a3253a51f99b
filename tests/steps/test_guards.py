"""A run stops where float noise or a blanking cast decides a row, and nowhere else."""

import csv
import json
import random

import pytest

from analytics import rows_through_savant
from support import Folder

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


@pytest.mark.parametrize(
    "edits",
    [
        "{add: Fee, formula: (A - B) * R}, {add: Due, formula: 'ROUND(Fee, 2)'}",
        """{add: Due, formula: 'TO_TEXT((A - B) * R, "0.00")'}""",
    ],
)
def test_noise_on_a_half_cent_stops_a_rounding_or_a_format(project, edits):
    for amount, rate, expected in (("number", "number", [NOISE]), ("decimal(2)", "decimal(3)", [])):
        project.source(
            "s", {"A": amount, "B": amount, "R": rate}, [("496278472.76", "496277660.16", "0.075")]
        )
        project.node("transform.x", f"input: source.s\nedits: [{edits}]")
        assert stops(project, "transform.x") == expected
    assert str(project.rows("transform.x")[0]["Due"]) == "60.95"


def test_the_advice_for_a_product_keeps_its_places(project):
    project.source("s", dict.fromkeys("ABR", "number"))
    project.node("filter.x", "input: source.s\nwhere: (A - B) * R >= 0.35")
    [warning] = project.diagnostics()
    assert "ROUND((A - B) * R, 6)" in warning["help"]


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


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ('Posted <= TO_DATE("2025-03-31")', "ab"),
        ("Posted = Due", "a"),
        ("Due < Posted", "c"),
        ("Posted != Due", "bc"),
        ("Posted <= MIDNIGHT(Due)", "b"),
    ],
)
def test_a_datetime_compares_with_a_date_by_day_here_and_in_the_build(project, where, kept):
    times = {"a": "2025-03-31 14:00:00", "b": "2025-03-30 10:00:00", "c": "2025-04-01 00:00:00"}
    columns = {"K": "string", "Posted": "datetime", "Due": "date"}
    project.source("s", columns, [(key, time, "2025-03-31") for key, time in times.items()])
    project.node("filter.x", f"input: source.s\nwhere: {where}\nmode: expression")
    assert "".join(row["K"] for row in project.rows("filter.x")) == kept
    assert "".join(row["K"] for row in rows_through_savant(project, "filter.x")) == kept
    copy = Folder(project.root.parent / "imported")
    assert ("MIDNIGHT" in copy.read("seeknal/filters/x.yml")) == ("MIDNIGHT" in where)
    [ours], [again] = (
        [n["config"] for n in each.built()["nodes"] if n["type"] == "filter"] for each in (project, copy)
    )
    assert ours == again and "MIDNIGHT" not in str(ours)


def test_a_column_of_unknown_type_is_compared_by_day_in_the_build_too(project):
    project.node("source.s", "path: data/s.csv")
    project.node("filter.x", 'input: source.s\nwhere: Posted <= TO_DATE("2025-03-31")')
    assert "TO_DATE(`Posted`) <=" in json.dumps(project.built())


def two_sides(project, amount, left, right):
    for name, rows in (("l", left), ("r", right)):
        project.source(name, {"Memo": "string", "Amt": amount}, rows)
        edit = """{add: Ref, formula: 'REGEX_EXTRACT(Memo, "(INV-[0-9]+)")'}"""
        project.node(f"transform.{name}", f"input: source.{name}\nedits: [{edit}]")
    return "left: transform.l\nright: transform.r\n"


@pytest.mark.parametrize("tolerance", [0, 0.01])
def test_empty_text_is_no_key(project, engine, tolerance):
    sides = two_sides(project, "number", [("fee", 25), ("INV-1", 10)], [("cash", 25), ("pay INV-1", 10)])
    project.node(
        "reconcile.x", f"{sides}on: [Ref]\namount: {{left: Amt, right: Amt, tolerance: {tolerance}}}"
    )
    assert [row["Memo"] for row in project.rows("reconcile.x", "--engine", engine)] == ["INV-1"]
    assert [row["Memo"] for row in project.rows("reconcile.x.left_unmatched")] == ["fee"]
    project.node("blend.x", f"{sides}on: [Ref]")
    assert stops(project, "blend.x", "--engine", engine) == ["empty-key"]


def test_amounts_finer_than_a_reconcile_compares_stop_it_unless_the_places_are_stated(project):
    sides = two_sides(project, "number", [("a", "10.004")], [("b", "9.995")])
    project.node("reconcile.x", f"{sides}amount: Amt")
    assert stops(project, "reconcile.x") == ["amount-too-fine"]
    project.node("reconcile.x", f"{sides}amount: {{left: Amt, right: Amt, decimals: 2}}")
    assert len(project.rows("reconcile.x")) == 1


@pytest.mark.parametrize(
    ("amount", "left", "right", "tolerance", "difference"),
    [
        ("decimal(3)", "10.004", "9.995", 0, None),
        ("decimal(3)", "10.004", "9.995", 0.01, "0.009"),
        ("decimal(2)", "9999999999999999.98", "9999999999999999.99", 0, None),
        ("decimal(2)", "9999999999999999.98", "9999999999999999.99", 0.01, "-0.01"),
        ("decimal(2)", "-0.01", "0.00", 0.015, "-0.010"),
        ("integer", "7", "8", 1, "-1"),
    ],
)
def test_decimal_amounts_reconcile_exactly(project, amount, left, right, tolerance, difference):
    sides = two_sides(project, amount, [("a", left)], [("b", right)])
    project.node("reconcile.x", f"{sides}amount: {{left: Amt, right: Amt, tolerance: {tolerance}}}")
    pairs = csv.DictReader(project("inspect", "reconcile.x", "--format", "csv").out.splitlines())
    assert [pair["Amount Difference"] for pair in pairs] == ([difference] if difference else [])
