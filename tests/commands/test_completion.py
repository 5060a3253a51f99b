import os
import subprocess

import pytest

from support import SAVFLOW


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("edit so", "source.orders"),
        ("apply f", "filter.paid"),
        ("build --env p", "prod"),
        ("restore bu", "built"),
        ("init --template sa", "sales"),
    ],
)
def test_the_shell_is_offered_what_fits(project, typed, offered):
    project.write("savflow.yml", "name: Sales\nenvironments: {prod: {}}\n")
    project.source("orders", {"Amount": "number"})
    project.draft("filter.paid", "input: source.orders\nwhere: Amount > 1")
    shell = {"COMP_WORDS": f"savflow {typed}", "COMP_CWORD": str(len(typed.split()))}
    env = os.environ | shell | {"_SAVFLOW_COMPLETE": "complete_bash"}
    assert subprocess.run(
        SAVFLOW, cwd=project.root, env=env, capture_output=True, text=True
    ).stdout.split() == [offered]
