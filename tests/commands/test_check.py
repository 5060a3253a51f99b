import pytest

from support import Folder, savflow


@pytest.fixture
def repository(tmp_path):
    for name, column in (("close, q1", "Amout"), ("payroll", "Amount")):
        project = Folder(tmp_path / "flows" / name)
        project.write("savflow.yml", "name: Test\n")
        project.source("orders", {"Amount": "number"})
        project.node("filter.large", f"input: source.orders\nwhere: {column} > 100")
    Folder(tmp_path).commit()
    return tmp_path


def test_all_checks_every_project_and_says_which_file_is_meant(repository):
    result = savflow("check", "--all", "--format", "json", cwd=repository, code=1).json
    assert len(result["projects"]) == 2
    assert [found["file"] for found in result["diagnostics"]] == ["flows/close, q1/seeknal/filters/large.yml"]


def test_all_goes_on_past_a_project_that_lacks_the_environment(repository):
    Folder(repository / "flows/payroll").write("savflow.yml", "name: Test\nenvironments: {prod: {}}\n")
    result = savflow("check", "--all", "--env", "prod", "--format", "json", cwd=repository, code=1).json
    assert [found["file"] for found in result["diagnostics"]] == ["flows/close, q1/savflow.yml"]
    assert result["nodes"] == 2


def test_github_annotations_point_from_the_top_of_the_repository(repository):
    result = savflow("check", "--format", "github", cwd=repository / "flows/close, q1", code=1)
    assert result.out.splitlines()[0] == (
        "::error file=flows/close%2C q1/seeknal/filters/large.yml,line=4,col=8,endColumn=12,"
        "title=unknown-column in Large::`source.orders` has no column `Amout`%0Ahelp: did you mean `Amount`?"
    )


def test_a_file_and_all_cannot_be_checked_together(repository):
    savflow("check", "flow.json", "--all", cwd=repository, code=2)


def test_a_setting_for_an_entry_that_is_gone_is_reported(project):
    project.source("orders", {"Amount": "number"})
    body = "input: source.orders\nedits: [{add: Net, value: 1}]\nsavant: {edits: {Nett: {note: x}}}"
    project.node("transform.priced", body)
    [found] = project.diagnostics()
    assert (found["code"], found["line"], found["help"]) == ("unused-setting", 5, "did you mean `Net`?")
    assert found["fix"] == {"line": 5, "column": 18, "end_line": 5, "end_column": 22, "text": "Net"}


def test_a_compiled_form_under_savant_is_an_error(project):
    project.source("orders", {"Amount": "number"})
    project.node("filter.large", "input: source.orders\nwhere: Amount > 1\nsavant: {pipeline: [{op: gt}]}")
    assert project.codes() == ["compiled-form"]


def test_a_damaged_canvas_fails_the_check_as_it_would_the_build(project):
    project.write("seeknal/canvas.json", "{")
    assert project.codes() == ["invalid-canvas"]


def test_a_node_file_given_as_a_savant_file_is_wrong_usage(project):
    assert "is not a Savant file" in project("check", "savflow.yml", code=2).text


def test_a_missing_column_names_the_node_only_while_the_columns_are_that_nodes(project):
    project.source("t", {"Net": "number"})
    project.node("filter.large", "input: source.t\nwhere: Net > 1")
    edits = "edits:\n- {add: A, formula: Tax}\n- {add: B, formula: Fee}"
    project.node("transform.more", f"input: filter.large.false\n{edits}")
    assert [found["message"] for found in project.diagnostics()] == [
        "`filter.large.false` has no column `Tax`",
        "the input has no column `Fee`",
    ]
