import json


def parse(project, values, body=""):
    project.source("events", {"N": "integer", "Body": "string"}, enumerate(values))
    project.node("json.fields", f"input: source.events\ncolumn: Body\n{body}")


def test_flatten_types_keys_and_adds_them_as_first_seen(project, engine):
    first = '{"z": 1, "who": {"name": "Zoë", "vip": true}, "tags": ["é", 2], "zip": "007"}'
    parse(project, [first, '{"z": 2.5, "who": null, "big": 12345678901234567890123}', "{oops", None])
    rows = project.rows("fields", "--engine", engine)
    assert list(rows[0]) == ["N", "z", "who.name", "who.vip", "tags", "zip", "big"]
    assert [list(row.values()) for row in rows] == [
        [0, 1, "Zoë", True, '["é",2]', "007", None],
        [1, 2.5, None, None, None, None, "12345678901234567890123"],
        [2, *[None] * 6],
        [3, *[None] * 6],
    ]
    assert "in 1 row(s) `Body` is not a JSON object" in project("inspect", "fields").text


def test_the_input_stays_when_nothing_parses(project, engine):
    parse(project, ["plain", "[" * 5000])
    assert [list(row) for row in project.rows("fields", "--engine", engine)] == [["N", "Body"]] * 2


def test_explode_makes_a_row_of_each_element(project, engine):
    array = '[{"a": 1}, "é", null, 2]'
    parse(project, [array, "[]", '{"a": 1}', None, array], "mode: explode")
    elements = ['{"a":1}', "é", None, "2"]
    expected = [{"N": n, "Body": element} for n in (0, 4) for element in elements]
    assert project.rows("fields", "--engine", engine) == expected


def test_a_key_never_overwrites_a_column(project):
    parse(project, ['{"n": 5}'])
    assert "two columns with one name: `N` and `n`" in project("inspect", "fields", code=1).text


def test_one_large_document_explodes_without_being_repeated(project):
    parse(project, [json.dumps([{"id": n, "note": "x" * 30} for n in range(30_000)])], "mode: explode")
    project.node("json.flat", "input: json.fields\ncolumn: Body")
    project.node("summarize.total", "input: json.flat\naggregates: {Sum: SUM(id)}")
    assert project.rows("total") == [{"Sum": sum(range(30_000))}]


def test_a_dotted_key_that_meets_a_nested_one_stops_the_run(project):
    project.source("events", {"Body": "string"}, [['{"a.b": 1, "a": {"b": 2}}']])
    project.node("json.flat", "input: source.events\ncolumn: Body\nmode: flatten")
    assert "column-exists" in project("inspect", "json.flat", code=1).text
