from step_files import assert_imports_and_builds_back


def test_an_imported_step_is_readable_and_builds_the_same(project):
    assert_imports_and_builds_back(
        project, "deduplicate", {"mode": "distinct", "includeDuplicates": True}, "mode: distinct"
    )
