import pytest

from tables import config_of, deliver, findings, groups_of, nulls_first, run_warnings, seeded_source, values

ROWS = [("a", 1, "x"), ("a", 2, "y"), ("a", 1, "x"), (None, 1, "x"), (None, 1, "z"), ("b", 1, "x")]


def deduplicate(project, body, rows=ROWS):
    project.source("t", {"Key": "string", "Version": "integer", "Memo": "string"}, rows)
    project.node("deduplicate.once", f"input: source.t\n{body}")


def test_the_first_row_by_the_sort_survives_in_its_place(project, engine):
    rows = seeded_source(project, "t", seed=5)
    project.node("deduplicate.once", "input: transform.t\nkeys: [Team]\nsort: [Day: desc]")
    latest = [
        max(group, key=lambda row: nulls_first(row["Day"])) for group in groups_of(rows, "Team").values()
    ]
    assert project.rows("deduplicate.once", "--engine", engine) == [row for row in rows if row in latest]


@pytest.mark.parametrize("body", ["", "keys: [Key]\nmode: distinct"])
def test_without_keys_and_in_distinct_mode_whole_rows_are_compared(project, body):
    deduplicate(project, body)
    assert values(project, "deduplicate.once") == list(dict.fromkeys(ROWS))


def test_keys_are_built_in_the_mode_that_honours_them(project):
    deduplicate(project, "keys: [key]\nsort: [Version: desc]")
    deliver(project, "deduplicate.once")
    assert config_of(project, "Once") == {
        "mode": "onFields",
        "fields": ["Key"],
        "sorts": [["Version", "dsc"]],
    }


def test_flagging_marks_every_member_of_a_group(project, engine):
    deduplicate(project, "keys: [Key]\nduplicates: flag\nflag_column: Twice")
    assert [row["Twice"] for row in project.rows("deduplicate.once", "--engine", engine)] == [True] * 5 + [
        False
    ]


def test_an_unknown_key_is_an_error_and_a_missing_sort_a_warning(project):
    deduplicate(project, "keys: [Entry]")
    assert findings(project, "deduplicate.once") == [("unknown-column", 4)]
    assert ("unsorted-pick", 4) in findings(project, "deduplicate.once", "warning")


def test_a_tie_counts_only_between_rows_that_differ(project, engine):
    deduplicate(project, "keys: [Key]\nsort: [Version]")
    [(code, message)] = run_warnings(project, "deduplicate.once", "--engine", engine)
    assert code == "tie-decided"
    assert message.startswith("in 1 group")
