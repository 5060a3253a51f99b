from step_files import assert_imports_and_builds_back, checked, savant_file


def test_an_imported_step_is_readable_and_builds_the_same(project):
    assert_imports_and_builds_back(
        project,
        "stack",
        {"matchRule": "by_pos", "masterIndex": 2, "fieldsToInclude": "match"},
        "names_from: 2",
    )


def test_a_fault_in_a_savant_file_is_one_error_on_its_step(project):
    savant_file(project, "stack", masterIndex=3)
    assert checked(project, "error") == ["invalid-value"]
