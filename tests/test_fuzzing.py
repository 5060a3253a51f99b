import json

import pytest

from fuzzing import fuzz


@pytest.mark.parametrize(("target", "cases"), [("formulas", 3000), ("nodes", 400), ("importer", 40)])
def test_damaged_input_gives_diagnostics_and_nothing_else(target, cases):
    assert fuzz(target, 1, lambda number: number == cases) == (cases, [])


@pytest.mark.parametrize("node_type", ["group", "text"])
def test_a_frame_or_heading_whose_config_is_no_object_still_builds(project, node_type):
    project("init", "sales")
    project("-C", "sales", "build", "--out", project.root / "export.json")
    export = json.loads(project.read("export.json"))
    next(node for node in export["nodes"] if node["type"] == node_type)["config"] = [None]
    project.write("export.json", json.dumps(export))
    project("import", "export.json", "again")
    project("-C", "again", "build")
    built = json.loads(project.read("again/target/dev/workflow.json"))
    assert {type(node["config"]) for node in built["nodes"]} == {dict}
