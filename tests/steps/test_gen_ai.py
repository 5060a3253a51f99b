from step_files import only_error


def test_one_mistake_is_one_error_with_a_fix(project):
    assert "drops the step" in only_error(
        project, "gen_ai", "prompt: Rate it.\nsend: [Team]", '"savant_anthropic"', "null"
    )
