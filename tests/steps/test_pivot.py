from step_files import only_error


def test_one_mistake_is_one_error_with_a_fix(project):
    assert "both" in only_error(
        project, "pivot", "names_from: Team\nvalues: SUM(Net)", '"valueField": "Net"', '"valueField": "Team"'
    )
