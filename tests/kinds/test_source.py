import pytest


def steps(project, *options):
    project.node("destination.out", "input: source.orders")
    nodes = project.built(*options)["nodes"]
    return {node["name"]: node["config"] for node in nodes if node["type"] in ("source", "adapter", "edit")}


def test_a_source_builds_as_its_dataset_and_an_adapter(project):
    project.write("savflow.yml", "name: W\nenvironments: {prod: {bindings: {source.orders: qomnwsabcd}}}")
    project.node(
        "source.orders", "columns: {Net: {type: number, from: Amt, required: false}}\nother_columns: keep"
    )
    assert steps(project, "--env", "prod") == {
        "Orders": {"id": "qomnwsabcd", "name": "Orders", "type": "csv", "connector": "csv"},
        "Standardize Orders": {
            "passthroughUnmapped": True,
            "specs": [{"name": "Net", "dataType": "number", "mappedFrom": "Amt", "required": False}],
        },
    }


def test_excel_dates_stay_numbers_in_the_adapter_and_a_step_converts_them(project):
    project.node("source.orders", "path: data/orders.xlsx\ncolumns: {Day: date}")
    built = steps(project)
    [edit] = built["Normalize Orders"]["edits"]
    assert built["Orders"]["connector"] == "excel"
    assert built["Standardize Orders"]["specs"][0]["dataType"] == "integer"
    assert edit["expression"].replace(" ", "") == 'DATE_ADD(DATE(1899,12,30),`Day`,"day")'


def test_a_pdf_source_is_binary_and_has_no_adapter(project):
    project.node("source.orders", "path: data/*.pdf")
    assert steps(project) == {"Orders": {"id": "", "name": "Orders", "type": "binary", "connector": "pdf"}}


PARSED = """
columns:
  A: {type: date, format: "%d/%m/%Y", blanks: [Pending, 'a "b"']}
  B: {type: number, decimal: ",", thousands: " ", currency: kr.}
  C: {type: integer, on_error: blank}
  D: {type: datetime, format: excel}
  E: {type: number, accounting: true}
  F: {type: string, blanks: ["-"], from: G}
"""


def test_parsing_steps_draw_no_warning_and_import_as_the_source_that_made_them(project, tmp_path):
    project.write("savflow.yml", "name: W\nenvironments: {dev: {bindings: {source.orders: qomnwsabcd}}}")
    project.node("source.orders", PARSED)
    built = steps(project)
    project("check", "target/dev/workflow.json", "--strict")
    project("import", "target/dev/workflow.json", tmp_path / "again")
    again = type(project)(tmp_path / "again")
    assert sorted(folder.name for folder in (again.root / "seeknal").glob("*s")) == [
        "destinations",
        "sources",
    ]
    assert steps(again) == built


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("columns:\n  A:\n    type: string\n    format: '%d'", 6),
        ("columns:\n  A:\n    type: date\n    format: dd/MM/yyyy", 6),
        ("columns:\n  A:\n    type: date\n    currency: $", 6),
        ("columns:\n  A:\n    type: number\n    thousands: '.'", 6),
        ("columns:\n  A: string\n  a: string", 5),
        ("columns:\n  A`: {type: number, percent: true}", 4),
        ("path: a.csv\nsheet: One", 4),
        ("encoding: ansi-ish", 3),
        ("savant:\n  rowCount: 5", 4),
    ],
)
def test_a_mistake_is_reported_once_at_its_line(project, body, line):
    project.node("source.orders", body)
    assert [found["line"] for found in project.diagnostics("error")] == [line]
