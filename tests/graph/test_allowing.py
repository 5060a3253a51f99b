import json

import pytest

REASON = "Each vendor is compared with every other."


@pytest.fixture
def pairs(project):
    """A blend that repeats rows, and a sample with no sort."""
    project.source("v", {"City": "string", "Name": "string"}, [("Oslo", "a"), ("Oslo", "b")])
    project.node("blend.pairs", "left: source.v\nright: source.v\non: [City]")
    project.node("destination.out", "input: blend.pairs")
    return project


def allow(project, node, entry):
    kind, name = node.split(".")
    path = f"seeknal/{kind}s/{name}.yml"
    project.write(path, f"{project.read(path)}allow: {{{entry}}}\n")


def manifest(project):
    return json.loads(project.read("target/dev/outputs/manifest.json"))


def test_an_allowed_warning_of_a_run_moves_to_the_manifest_and_nothing_runs_again(pairs):
    assert "add `allow: {join-multiplies: REASON}`" in pairs("run").text
    built = pairs.built()
    allow(pairs, "blend.pairs", f"join-multiplies: {REASON}")
    report = pairs("run", "--format", "json").json
    assert report["diagnostics"] == []
    assert {node["status"] for node in report["nodes"]} == {"cached"}
    [entry] = manifest(pairs)["allowed"]
    assert (entry["node"], entry["code"], entry["reason"]) == ("blend.pairs", "join-multiplies", REASON)
    assert "adds 2 row(s)" in entry["found"][0]
    assert pairs.built() == built


def test_an_allowed_warning_of_check_passes_strict_on_that_node_only(pairs):
    for name in "ab":
        pairs.node(f"sample.{name}", "input: source.v\nrows: 9")
    allow(pairs, "sample.a", "unsorted-pick: Any will do.")
    assert [found["node"] for found in pairs.diagnostics()] == ["sample.b"]
    allow(pairs, "sample.b", "unsorted-pick: Any will do.")
    pairs("check", "--strict")
    pairs("run")
    assert all("no sort" in entry["found"][0] for entry in manifest(pairs)["allowed"])


def test_a_warning_of_build_can_be_allowed(pairs):
    allow(pairs, "source.v", "unbound: Bound after the import.")
    found = pairs("build", "--format", "json").json["diagnostics"]
    assert "source.v" not in [each["node"] for each in found]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("join-multiplies: ' '", "without a reason"),
        ("join-multiplies: ", "without a reason"),
        ("join-multiplys: Meant.", "did you mean `join-multiplies`?"),
        ("unknown-column: Meant.", "cannot be allowed"),
        ("control-failed: Meant.", "severity: warn"),
    ],
)
def test_a_bad_entry_is_an_error_at_its_line(pairs, entry, words):
    allow(pairs, "blend.pairs", entry)
    [error] = pairs.diagnostics()
    assert (error["severity"], error["line"]) == ("error", 6)
    assert words in error["message"] + error["help"]


def test_a_python_node_takes_allow(project):
    code = "from savflow.node import source\n\n@source({})\ndef s(ctx):\n    return None\n"
    project.write("seeknal/sources/s.py", code.format(""))
    assert 'allow={"open-schema": "REASON"}' in project.diagnostics()[0]["help"]
    project.write("seeknal/sources/s.py", code.format('allow={"open-schema": "It varies."}'))
    project("check", "--strict")


def test_allow_shows_in_diff_and_survives_a_merge(pairs):
    pairs.commit()
    allow(pairs, "blend.pairs", f"join-multiplies: {REASON}")
    assert REASON in pairs("diff", "HEAD", code=None).out
    built = pairs.built()
    [blend] = [node for node in built["nodes"] if node["type"] == "blend"]
    blend["config"]["regions"] = ["T1_N_T2", "T1"]
    pairs.write("export.json", json.dumps(built))
    pairs("import", "export.json")
    pairs("apply", "--yes")
    merged = pairs.read("seeknal/blends/pairs.yml")
    assert "join: left" in merged and REASON in merged
