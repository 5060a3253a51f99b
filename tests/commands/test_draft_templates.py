"""The draft of each kind passes its dry run as it is written, whatever the columns of its input."""

import pytest

from analytics import rows_through_savant

ROW_KINDS = ["transform", "filter", "pdfilter", "blend", "summarize", "stack", "deduplicate", "sample"]
RESHAPING_KINDS = [
    "format",
    "rollup",
    "hierarchy",
    "pivot",
    "unpivot",
    "split",
    "json",
    "xml",
    "gen_ai",
    "api",
    "explode",
    "fuzzy_match",
    "vision",
    "raw",
]
ANALYTIC_KINDS = [
    "rule",
    "profile",
    "aggregation",
    "second_order_aggregation",
    "feature_group",
    "semantic_model",
]
COLUMNS = {"Code": "string", "Parent": "string", "Net Sales": "number", "Day": "date", "Name": "string"}
INPUTS = {
    "text": {"Calc Rows": ("string", "a")},
    "date": {"Day": ("date", "2025-01-02")},
    "number": {"value": ("number", 1.5)},
    "flag": {"NULL": ("boolean", "true")},
    "awkward": {
        "金额": ("number", 1.5),
        "备注": ("string", 'say "x"'),
        "Net, (in €)": ("integer", 2),
        "at \\ time": ("datetime", "2025-01-02 03:04:05"),
        "Statistic": ("string", "b"),
    },
}


@pytest.mark.parametrize("kind", ROW_KINDS)
@pytest.mark.parametrize(
    "columns", [{"Paid: yes #1": "boolean"}, {"end": "number", "Rows": "string", "金 额": "date"}]
)
def test_a_draft_passes_untouched(project, kind, columns):
    project.source("t", columns)
    project.source("u", columns)
    inputs = ["--input", "source.t"] + ["--input", "source.u"] * (kind in ("blend", "stack"))
    project("draft", kind, "new", *inputs)
    assert project("dry-run", "--format", "json").json["ok"]


@pytest.mark.parametrize("kind", RESHAPING_KINDS)
def test_a_reshaping_or_service_draft_passes_untouched(project, kind):
    project.source(
        "rows", COLUMNS, [["a", None, 1.5, "2025-01-31", "x, y"], ["b", "a", 2, "2025-02-01", "z"]]
    )
    inputs = ["--input", "source.rows"] * (2 if kind in ("explode", "fuzzy_match") else 1)
    project("draft", kind, "new", *inputs)
    assert project("dry-run", "--format", "json").json["ok"]


@pytest.mark.parametrize("columns", INPUTS.values(), ids=INPUTS)
def test_analytic_drafts_pass_and_run_whatever_the_columns_are(project, columns):
    project.source(
        "rows", {name: own[0] for name, own in columns.items()}, [[own[1] for own in columns.values()]]
    )
    for kind in (*ANALYTIC_KINDS, "exposure"):
        project("draft", kind, kind, "--input", "source.rows")
    project("draft", "metric", "metric", "--input", "semantic_model")
    assert project("dry-run", "--format", "json").json["diagnostics"] == []
    project("apply", "--yes")
    project("run")
    for kind in (*ANALYTIC_KINDS, "metric"):
        project.node(f"destination.of_{kind}", f"input: {kind}.{kind}")
    assert rows_through_savant(project, "profile.profile") == project.rows("profile.profile")
