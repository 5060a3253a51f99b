from step_files import only_error


def test_one_mistake_is_one_error_with_a_fix(project):
    assert "prompt is blank" in only_error(
        project, "vision", "prompt: Read it.\ncolumn: Team", '"Read it."', '" "'
    )
