import pytest

from step_files import (
    assert_imports_and_builds_back,
    checked,
    formula_edit,
    imported,
    only_error,
    savant_file,
)
from tables import config_of

RANKED = "edits: [{add: Place, window: ROW_NUM(), sort: [Id]}]"


@pytest.mark.parametrize(
    ("settings", "written"),
    [
        ({"edits": [formula_edit("Twice", "`Net`*2")]}, "savant_type: string"),
        ({"edits": [formula_edit("Three", '"3"'), formula_edit("No", '"true"')]}, "value: '3'"),
        ({"hiddenFields": ["Code", "Due", "At", "Paid"], "orderedFields": ["Next", "Net"]}, "keep"),
    ],
)
def test_an_imported_step_is_readable_and_builds_the_same(project, settings, written):
    assert_imports_and_builds_back(project, "transform", settings, written)


def test_an_export_gives_up_its_compiled_forms_and_ids(project):
    edit = formula_edit("Code", "UPPER(`Code`)", action="replace", replaceTgt="code")
    savant_file(project, "transform", edits=[edit | {"mode": "copilot", "pipeline": [{"op": "upper"}]}])
    assert config_of(imported(project), "Tested")["edits"] == [edit | {"replaceTgt": "Code"}]


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"edits": [formula_edit("A", "")]}, "invalid-config"),
        ({"edits": [formula_edit("A", "1", action="insert")]}, "invalid-config"),
        ({"edits": [formula_edit("A", "1", action="replace")]}, "unknown-column"),
        ({"orderedFields": ["Nett"]}, "unknown-column"),
    ],
)
def test_a_fault_in_a_savant_file_is_one_error_on_its_step(project, settings, code):
    savant_file(project, "transform", **settings)
    assert checked(project, "error") == [code]


@pytest.mark.parametrize(
    ("body", "old", "new", "message"),
    [
        ("edits: [{retype: Id, to: string}]", '"replaceTgt": "Id"', '"replaceTgt": "No"', "`No`"),
        (RANKED, '"ROW_NUM"', '"FOO"', "`FOO`"),
        (RANKED, '"partitions": []', '"partitions": 1', "must be a list"),
    ],
)
def test_one_mistake_is_one_error_with_a_fix(project, body, old, new, message):
    assert message in only_error(project, "transform", body, old, new)
