import copy
import json
import random

import pytest

from step_files import NODES, checked, savant_file


def spoiled(value):
    """Copies of a JSON value, each with one part missing or of the wrong shape."""
    yield from ("", 0, [], {}, [None])
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for part in (None, *spoiled(value[key])):
            changed = copy.copy(value)
            changed[key] = part
            yield changed


@pytest.mark.parametrize("kind", NODES)
def test_no_malformed_config_crashes_the_check(project, kind):
    config = savant_file(project, kind)
    workflow = json.loads(project.read("saved.json"))
    node = next(node for node in workflow["nodes"] if node["name"] == "Tested")
    refused = 0
    for node["config"] in random.Random(9).sample(list(spoiled(config)), 20):
        project.write("saved.json", json.dumps(workflow).encode())
        refused += bool(checked(project, "error"))
    assert refused
