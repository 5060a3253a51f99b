import pytest

MATCH = "left: source.paid\nright: source.listed\nrecorded: data/pairs.csv\n"


@pytest.fixture
def names(project):
    project.source(
        "paid", {"Name": "string", "Net": "integer"}, [["Acme", 1], ["Zoë SA", 2], ["New", 3], [None, 4]]
    )
    project.source(
        "listed", {"Name": "string", "Seen (UTC)": "string"}, [["ACME", "a"], ["Acmé", "b"], [None, "c"]]
    )
    return project


def test_recorded_pairs_join_both_sides(names, engine):
    names.write(
        "data/pairs.csv",
        "Name,Name (rhs),Confidence Score\nAcme,Acmé,0.7\nAcme,ACME,1\nZoë SA,,\nOld,ACME,1\n",
    )
    names.node("fuzzy_match.alike", MATCH + "on: {left: Name, right: Name}")
    assert [list(row.values()) for row in names.rows("alike", "--engine", engine)] == [
        ["Acme", 1, "ACME", "a", 1],
        ["Acme", 1, "Acmé", "b", 0.7],
    ]
    assert "1 left row(s) are not in" in names("inspect", "alike").text


def test_a_doubtful_id_is_a_warning_until_it_is_given(names):
    names.node("destination.out", "input: fuzzy_match.alike\nfile: out.csv")
    names.node("fuzzy_match.alike", MATCH + "on: {left: Name, right: Seen (UTC)}")
    assert "guessed-id" in names.codes("warning")
    names.node("fuzzy_match.alike", MATCH + "on: {left: Name, right: Seen (UTC), right_id: seen}")
    assert "guessed-id" not in names.codes("warning")
    [config] = [node["config"] for node in names.built()["nodes"] if node["type"] == "fuzzy_match"]
    assert (config["lhsKey"], config["rhsKey"]) == ("name", "seen")


def test_keys_are_text_columns(names):
    names.node("fuzzy_match.alike", MATCH + "on: {left: Net, right: Nmae}")
    assert names.codes() == ["type-mismatch", "unknown-column"]


def test_a_chat_provider_is_refused(names):
    names.node("fuzzy_match.alike", MATCH + "on: {left: Name, right: Name}")
    names.write(
        "savflow.yml", "name: T\nenvironments:\n  dev: {bindings: {fuzzy_match.alike: savant_openai}}\n"
    )
    assert names.codes() == ["ai-provider"]
