import pytest


def test_an_adapter_renames_converts_and_passes_the_rest_through(project, engine):
    project.source("s", {"Qty": "string", "Rest": "string"}, [["12.7", "a"], ["x", "b"]])
    keys = "columns: {Units: {type: integer, from: qty}, Note: {type: string, required: false}}"
    project.node("adapter.a", f"input: source.s\n{keys}\nother_columns: keep")
    assert "such as `x`" in project("inspect", "adapter.a", "--engine", engine, code=1).text
    project.node(
        "adapter.a", f"input: source.s\n{keys}\nother_columns: keep\nallow: {{cast-blanked: Meant.}}"
    )
    assert project.rows("adapter.a", "--engine", engine) == [
        {"Units": 12, "Note": None, "Rest": "a"},
        {"Units": None, "Note": None, "Rest": "b"},
    ]


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ("{Dya: integer}", "unknown-column"),
        ("{Day: date}", "serial-date"),
        ("{Day: integer, DAY: string}", "duplicate-column"),
    ],
)
def test_an_adapter_is_checked_against_a_profile(project, columns, code):
    project.node("source.s", "profile: {Day: integer}")
    project.node("adapter.a", f"input: source.s\ncolumns: {columns}")
    assert project.codes() == [code]
