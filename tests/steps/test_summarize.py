import pytest

from step_files import assert_imports_and_builds_back, checked, savant_file


def test_an_imported_step_is_readable_and_builds_the_same(project):
    assert_imports_and_builds_back(
        project, "summarize", {"sorts": [["Total", "dsc"]], "useWindow": True}, "Total: desc"
    )


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"aggs": [{"calc": "SUM", "arg": {"selectedField": "Net"}, "alias": "A"}]}, "invalid-config"),
        ({"groupBy": [{"name": "Code"}]}, "invalid-config"),
        ({"sorts": [["Net", "asc"]]}, "unknown-column"),
    ],
)
def test_a_fault_in_a_savant_file_is_one_error_on_its_step(project, settings, code):
    savant_file(project, "summarize", **settings)
    assert checked(project, "error") == [code]
