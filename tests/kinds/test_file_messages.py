"""One mistake in a Savant file's step is one finding, with a fix."""

import json

import pytest

COLUMNS = {"Id": "integer", "Team": "string", "Net": "number"}
RANKED = "edits: [{add: Place, window: ROW_NUM(), sort: [Id]}]"


@pytest.mark.parametrize(
    ("node", "body", "old", "new", "message"),
    [
        (
            "transform",
            "edits: [{retype: Id, to: string}]",
            '"replaceTgt": "Id"',
            '"replaceTgt": "No"',
            "`No`",
        ),
        ("transform", RANKED, '"ROW_NUM"', '"FOO"', "`FOO`"),
        ("transform", RANKED, '"partitions": []', '"partitions": 1', "must be a list"),
        (
            "pivot",
            "names_from: Team\nvalues: SUM(Net)",
            '"valueField": "Net"',
            '"valueField": "Team"',
            "both",
        ),
        ("gen_ai", "prompt: Rate it.\nsend: [Team]", '"savant_anthropic"', "null", "drops the step"),
        ("vision", "prompt: Read it.\ncolumn: Team", '"Read it."', '" "', "prompt is blank"),
    ],
)
def test_one_mistake_is_one_error_with_a_fix(project, node, body, old, new, message):
    project.source("rows", COLUMNS)
    project.node(f"{node}.step", f"input: source.rows\n{body}")
    project.node("destination.out", f"input: {node}.step")
    project.write("changed.json", json.dumps(project.built()).replace(old, new))
    found = project("check", "changed.json", "--format", "json", code=1).json["diagnostics"]
    [error] = [diagnostic for diagnostic in found if diagnostic["severity"] == "error"]
    assert message in error["message"]
    assert error["help"]
