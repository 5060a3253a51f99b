from tables import deliver, findings, values


def stack(project, body, east, west):
    project.source("east", east[0], east[1:])
    project.source("west", west[0], west[1:])
    project.node("stack.both", f"inputs: [source.east, source.west]\n{body}")


def test_every_column_is_kept_and_types_widen(project, engine):
    east = [{"Id": "integer", "Net": "integer", "Memo": "string"}, (2, 5, "é"), (1, None, None)]
    west = [{"net": "number", "ID": "string", "Paid": "boolean"}, (0.5, "007", "true")]
    stack(project, "", east, west)
    assert project.rows("stack.both", "--engine", engine) == [
        {"Id": "2", "Net": 5, "Memo": "é", "Paid": None},
        {"Id": "1", "Net": None, "Memo": None, "Paid": None},
        {"Id": "007", "Net": 0.5, "Memo": None, "Paid": True},
    ]
    assert ("stack-types", 3) in findings(project, "stack.both", "warning")


def test_by_position_the_names_come_from_the_chosen_input(project):
    east = [{"A": "integer", "B": "string", "C": "integer"}, (1, "x", 9)]
    stack(project, "match_by: position\nnames_from: 2", east, [{"P": "integer", "Q": "string"}, (2, "y")])
    assert project.rows("stack.both") == [{"P": 1, "Q": "x", "C": 9}, {"P": 2, "Q": "y", "C": None}]


def test_inputs_keep_their_order_however_many_and_however_made(project, engine):
    project.source("t", {"Key": "string"}, [["b"], ["a"]])
    project.node("summarize.keys", "input: source.t\ngroup_by: [Key]")
    project.node("stack.two", "inputs: [summarize.keys, source.t]")
    project.node("stack.many", "inputs: [stack.two, source.t, stack.two, stack.two]")
    assert "".join(key for (key,) in values(project, "stack.many", "--engine", engine)) == "abbabaabbaabba"


def test_names_that_disagree_are_an_error_only_in_a_savant_file_where_nobody_asked_for_the_loss(project):
    east = [{"Id": "integer", "Amount": "number"}, (1, 2)]
    stack(project, "columns: shared", east, [{"Id": "integer"}, (3,)])
    assert ("stack-drops", 4) in findings(project, "stack.both", "warning")
    assert values(project, "stack.both") == [(1,), (3,)]
    stack(project, "columns: shared", east, [{"Id": "integer", "Amt": "number"}, (3, 4)])
    assert ("stack-drops", 4) in findings(project, "stack.both", "warning")
    assert values(project, "stack.both") == [(1,), (3,)]
    deliver(project, "stack.both")
    project("build")
    assert "error[stack-drops]" in project("check", "target/dev/workflow.json", code=1).text


def test_the_same_columns_in_another_order_cannot_be_stacked_by_position(project):
    east, west = [{"Debit": "number", "Credit": "number"}], [{"Credit": "number", "Debit": "number"}]
    stack(project, "match_by: position\nnames_from: 3", east, west)
    assert sorted(findings(project, "stack.both")) == [("invalid-value", 5), ("stack-order", 4)]
