import pytest

from analytics import rows_through_savant

KINDS = ["rule", "profile", "aggregation", "second_order_aggregation", "feature_group", "semantic_model"]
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


@pytest.mark.parametrize("columns", INPUTS.values(), ids=INPUTS)
def test_drafts_pass_and_run_whatever_the_columns_are(project, columns):
    project.source(
        "rows", {name: own[0] for name, own in columns.items()}, [[own[1] for own in columns.values()]]
    )
    for kind in (*KINDS, "exposure"):
        project("draft", kind, kind, "--input", "source.rows")
    project("draft", "metric", "metric", "--input", "semantic_model")
    assert project("dry-run", "--format", "json").json["diagnostics"] == []
    project("apply", "--yes")
    project("run")
    for kind in (*KINDS, "metric"):
        project.node(f"destination.of_{kind}", f"input: {kind}.{kind}")
    assert rows_through_savant(project, "profile.profile") == project.rows("profile.profile")


def test_columns_that_only_the_data_decides_can_be_checked_and_measured(project):
    cells = [("a", "x", 1), ("a", "y", 2), ("b", "x", 30)]
    project.source("rows", {"Id": "string", "Key": "string", "Amount": "number"}, cells)
    project.node("pivot.wide", "input: source.rows\nnames_from: Key\nvalues: SUM(Amount)")
    checks = "[{range: x, max: 9}, {not_null: y}, {unique: Id}, {relationship: pivot.wide, on: [x]}]"
    project.node("rule.ok", f"input: pivot.wide\nchecks: {checks}")
    project.node("profile.wide", "input: pivot.wide\ncolumns: [Id, y]")
    project.node(
        "aggregation.ids", "input: pivot.wide\nid_col: Id\nfeatures: [{name: y, column: y, basic: [sum]}]"
    )
    project.node("semantic_model.wide", "input: pivot.wide\ndimensions: [y]\nmeasures: [{name: x, agg: sum}]")
    project.node("metric.total", "model: semantic_model.wide\nmeasure: x\ndimensions: [y]")
    assert [row["Problem"] for row in project.rows("rule.ok")] == ["above 9", "no value in y"]
    assert {"column_name": "y", "metric": "null_count", "value": 1, "detail": None} in project.rows(
        "profile.wide"
    )
    assert [row["y_sum"] for row in project.rows("aggregation.ids")] == [2, 0]
    assert project.rows("metric.total") == [{"y": None, "total": 30}, {"y": 2, "total": 1}]
