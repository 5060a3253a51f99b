import pytest


@pytest.fixture
def project(project):
    project.source("s", {"Region": "string", "Net": "number"})
    return project


def config(project, *options):
    [node] = [node for node in project.built(*options)["nodes"] if node["type"] == "destination"]
    return node["config"]


def test_a_plain_csv_file_is_savants_own_download(project):
    project.node("destination.out", "input: source.s\nfile: Open Orders.csv\nsort: [net: desc]")
    assert config(project) == {
        "id": "open_orders_csv",
        "mode": "update",
        "name": "CSV",
        "type": "csv",
        "connector": "csv",
        "sortConfig": [["Net", "dsc"]],
    }


def test_only_the_environment_says_where_a_workbook_goes(project):
    project.node("destination.out", 'input: source.s\nfile: Pack.xlsx\ntab: "{region}"')
    link = "https://drive.google.com/drive/folders/abc"
    bindings = f"{{source.s: qomnwsabcd, destination.out: {{system: pdcitpncae, folder: '{link}'}}}}"
    project.write("savflow.yml", f"name: W\nenvironments: {{prod: {{bindings: {bindings}}}}}")
    unbound, bound = config(project), config(project, "--env", "prod")
    assert (unbound["id"], unbound["fileSystemConfig"]["folderLink"]) == ("replace-me", "replace-me")
    assert (bound["id"], bound["connector"]) == ("pdcitpncae", "googledrive")
    expected = {"fileType": "EXCEL", "folderLink": link, "fileName": "Pack", "tabNameField": "Region"}
    assert expected.items() <= bound["fileSystemConfig"].items()
    project("check", "target/prod/workflow.json", "--strict")


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ("file: ../out.csv", "output-name"),
        ("subfolder: a/../..", "output-name"),
        ("file: out.pdf", "output-name"),
        ("file: out.xlsx\ntab: P/L", "output-name"),
        ("tab: Data", "invalid-value"),
        ("file: Sales {Region}.csv", "invalid-value"),
        ('file: "{Regoin}.csv"', "unknown-column"),
        ("sort: [Gross]", "unknown-column"),
        ("decimals: {Gross: 2}", "unknown-column"),
        ("decimals: {Region: 2}", "type-mismatch"),
        ("connector: csv\nappend: true", "invalid-value"),
    ],
)
def test_a_mistake_is_reported_once(project, keys, code):
    project.node("destination.out", f"input: source.s\n{keys}")
    assert project.codes() == [code]


@pytest.mark.parametrize(
    ("first", "second", "codes"),
    [
        ("file: a.csv", "file: A.CSV", {"output-clash"}),
        ("file: a.xlsx\ntab: One", "file: A.xlsx\ntab: one", {"output-clash"}),
        ("file: a.xlsx\ntab: One", "file: a.xlsx\ntab: Two", set()),
        (
            "file: a.xlsx\ntab: One\ntemplate: true",
            "file: a.xlsx\ntab: Two\ntemplate: true",
            {"template-twice"},
        ),
    ],
)
def test_destinations_may_not_overwrite_each_other(project, first, second, codes):
    project.node("destination.one", f"input: source.s\n{first}")
    project.node("destination.two", f"input: source.s\n{second}")
    assert set(project.codes()) == codes
