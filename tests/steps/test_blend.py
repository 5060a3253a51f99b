import pytest

from step_files import assert_imports_and_builds_back, checked, savant_file


def test_an_imported_step_is_readable_and_builds_the_same(project):
    assert_imports_and_builds_back(project, "blend", {"regions": ["T1"], "joiner": "or"}, "join: left_only")


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"on": []}, "invalid-config"),
        ({"on": [{"lhs": "Code", "rhs": "Code", "op": "gte"}]}, "invalid-config"),
    ],
)
def test_a_fault_in_a_savant_file_is_one_error_on_its_step(project, settings, code):
    savant_file(project, "blend", **settings)
    assert checked(project, "error") == [code]
