import random

import pytest


def split(project, values, body):
    project.source("people", {"Id": "integer", "Tags": "string"}, enumerate(values))
    project.node("split.parts", f"input: source.people\ncolumn: Tags\n{body}")


def test_rows_keep_empty_parts_and_a_dropped_row_is_reported(project, engine):
    split(project, ["a; é;;b;", None, "c"], "separator: ;\nkeep_input: false")
    assert [list(row.values()) for row in project.rows("parts", "--engine", engine)] == [
        [0, "a"], [0, "é"], [0, ""], [0, "b"], [0, ""], [2, "c"],
    ]  # fmt: skip
    assert "rows-dropped" in project("inspect", "parts").text


def test_columns_are_padded_with_nulls(project, engine):
    split(project, ["a | b", None, "c"], 'separator: "|"\ninto: columns\ntrim: false')
    assert project.rows("parts", "--engine", engine) == [
        {"Id": 0, "Tags": "a | b", "Tags Split 1": "a ", "Tags Split 2": " b"},
        {"Id": 1, "Tags": None, "Tags Split 1": None, "Tags Split 2": None},
        {"Id": 2, "Tags": "c", "Tags Split 1": "c", "Tags Split 2": None},
    ]


@pytest.mark.parametrize("separator", [".", "\\E", "→$["])
def test_the_separator_is_literal(project, engine, separator):
    seeded = random.Random(5)
    pieces = ["a", "日本", "\u00a0", "x y", separator]
    values = ["<" + "".join(seeded.choices(pieces, k=6)) + ">" for _ in range(20)]
    split(project, values, f"separator: '{separator}'")
    parts = [row["Tags Split"] for row in project.rows("parts", "--engine", engine)]
    assert parts == [part for value in values for part in value.split(separator)]


def test_parts_cannot_be_declared_as_anything_but_text(project):
    split(project, [], "separator: ;\ninto: columns\ncolumns: {Tags Split 1: number, Tags Split 2: date}")
    assert project.codes() == ["type-mismatch", "type-mismatch"]


def test_only_text_can_be_split(project):
    project.source("people", {"Id": "integer"})
    project.node("split.parts", "input: source.people\ncolumn: Id\nseparator: ;")
    assert project.codes() == ["type-mismatch"]
