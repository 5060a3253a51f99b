"""`diff`, `run` and `view` in a project that has secrets."""

import json

from secret_flows import GITHUB, NAME, OTHER_TOKEN, TOKEN, calling, computing, exported, holders, imported
from support import savflow


def changes(project, *sides):
    said = project("diff", *sides, "--format", "json")
    assert TOKEN not in said.text and OTHER_TOKEN not in said.text
    return said.json["changes"]


def test_diff_sees_a_rotated_token_and_nothing_else(tmp_path):
    project, _ = imported(calling(), tmp_path)
    assert changes(project, tmp_path / "export.json") == []
    rotated = exported(project, (TOKEN, OTHER_TOKEN))
    assert f"{NAME}_2" in json.dumps(changes(project, rotated))
    project("view", "--no-open", "--diff", rotated)
    assert holders(project, OTHER_TOKEN) == []
    assert holders(project, TOKEN) == [".env", "target/dev/workflow.json"]

    export = exported(project)
    (project.root / ".env").unlink()
    assert changes(project, export) == []
    project("view", "--no-open")


def test_two_exports_differ_by_a_rotated_token(tmp_path):
    old = calling().save(tmp_path / "old.json")
    new = tmp_path / "new.json"
    new.write_text(old.read_text().replace(TOKEN, OTHER_TOKEN))

    def outside(*arguments):
        return savflow(*arguments, cwd=tmp_path)

    assert changes(outside, old, old) == []
    assert f"{NAME}_2" in json.dumps(changes(outside, old, new))


def test_a_run_needs_no_secret_that_only_savant_uses(project):
    project.source("s", {"K": "string"}, [["a"]])
    project.write("data/replies.csv", "K,Response Body\na,ok\n")
    url = f"https://example.invalid/{{{{K}}}}?api_key=${{{NAME}}}"
    project.node("api.a", f"input: source.s\nurl: {url}\nrecorded: data/replies.csv")
    project.node("destination.out", "input: api.a")
    project("run")
    assert project.rows("destination.out") == [{"K": "a", "Response Body": "ok"}]


def test_a_formula_is_computed_with_its_secret_or_not_at_all(tmp_path):
    project, _ = imported(computing(f'CONCAT(`Id`, "{GITHUB}")'), tmp_path)
    project.write("data/orders.csv", "Id\na\n")
    project.write(
        "seeknal/sources/orders.yml", project.read("seeknal/sources/orders.yml") + "path: data/orders.csv\n"
    )
    project("run")
    assert project.rows("signed") == [{"Id": "a", "Text": f"a{GITHUB}"}]
    assert not [
        path for path in holders(project, GITHUB) if path.endswith((".json", "compiler", ".snapshot"))
    ]
    project.write(".env", project.read(".env").replace(GITHUB, "new"))
    assert project.rows("signed") == [{"Id": "a", "Text": "anew"}]
    (project.root / ".env").unlink()
    assert "missing-secret" in project("run", code=1).text
    assert holders(project, "a${") == []


def test_a_total_that_names_someone_is_left_out_by_a_rule_that_does_not(project):
    project.write("data/in.csv", "Item,V\na,1.5\nb,2\nTotal for Jane Doe,3.5\n")
    project("draft", "source", "s", "--from", "data/in.csv")
    project("apply", "--yes")
    assert holders(project, "Jane") == ["data/in.csv"]
    assert [row["V"] for row in project.rows("s")] == [1.5, 2]


def test_drop_rows_may_keep_its_label_out_of_git(project):
    project.write("data/in.csv", "Item,V\na,1.5\nJane Doe,2\n")
    project.write(".env", "SAVFLOW_SECRET_WHO=Jane Doe\n")
    project.node("source.s", 'path: data/in.csv\ndrop_rows: ["${SAVFLOW_SECRET_WHO}"]')
    assert [row["V"] for row in project.rows("s")] == [1.5]
    assert [row["Row"] for row in project.rows("s", "--left-out")] == [3]
    (project.root / ".env").unlink()
    assert "missing-secret" in project("inspect", "s", code=1).text


def test_a_rule_s_violations_do_not_quote_the_secret_in_its_formula(project):
    project.source("s", {"Key": "string"}, [["a"]])
    project.write(".env", f"SAVFLOW_SECRET_KEY={TOKEN}\n")
    project.node("rule.r", """input: source.s\nchecks: [{formula: 'Key = "${SAVFLOW_SECRET_KEY}"'}]""")
    project.node("destination.faults", "input: rule.r")
    project("run", code=1)
    assert "SAVFLOW_SECRET_KEY" in project.read("target/dev/outputs/faults.csv")
    assert holders(project, TOKEN) == [".env"]
