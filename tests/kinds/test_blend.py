import operator

import pytest

from tables import config_of, deliver, findings, run_warnings, seeded_source, values

TESTS = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "contains": operator.contains,
    "is_part_of": lambda left, right: left in right,
}


def blend(project, body, orders=(), returns=()):
    project.source("orders", {"Key": "string", "Amount": "number", "Amount (rhs)": "number"}, orders)
    project.source("returns", {"key": "string", "amount": "integer", "Why": "string"}, returns)
    project.node("blend.match", f"left: source.orders\nright: source.returns\n{body}")


@pytest.mark.parametrize(
    ("join", "joiner", "on"),
    [
        ("inner", "and", [("Team", "="), ("Amount", ">")]),
        ("left", "and", [("Name", "contains"), ("Day", "<=")]),
        ("right", "and", [("Name", "is_part_of"), ("Team", "!=")]),
        ("full", "or", [("Team", "="), ("Day", "=")]),
        ("left", "or", [("Amount", ">="), ("Day", "<")]),
        ("unmatched", "and", [("Team", "="), ("Name", "=")]),
    ],
)
def test_a_join_gives_the_pairs_that_nested_loops_give(project, engine, join, joiner, on):
    left, right = seeded_source(project, "one", 3, 15), seeded_source(project, "other", 4, 12)
    conditions = ", ".join(f"{{left: {name}, right: {name}, op: '{op}'}}" for name, op in on)
    body = f"left: transform.one\nright: transform.other\njoin: {join}\njoiner: {joiner}\non: [{conditions}]"
    project.node("blend.match", body + "\nallow: {empty-key: Empty text matches itself in Savant.}")

    def matches(one, other):
        results = (
            None not in (one[name], other[name]) and TESTS[op](one[name], other[name]) for name, op in on
        )
        return all(results) if joiner == "and" else any(results)

    expected = []
    for one in left:
        pairs = [(one["Id"], other["Id"]) for other in right if matches(one, other)]
        expected += pairs * (join != "unmatched")
        expected += [(one["Id"], None)] * (not pairs and join in ("left", "full", "unmatched"))
    spare = [other for other in right if not any(matches(one, other) for one in left)]
    expected += [(None, other["Id"]) for other in spare] * (join in ("right", "full", "unmatched"))
    found = project.rows("blend.match", "--engine", engine)
    assert [(row["Id"], row["Id (rhs)"]) for row in found] == expected
    assert project.rows("blend.match.right_unmatched", "--engine", engine) == spare


def test_clashing_names_get_a_suffix_and_only_an_inner_join_drops_the_key(project):
    rows = [("a", 1, 2), ("b", 3, 4), (None, 5, 6)], [("a", 7, "broken"), (None, 8, "lost")]
    blend(project, "on: [Key]", *rows)
    assert project.rows("blend.match") == [
        {"Key": "a", "Amount": 1, "Amount (rhs)": 2, "amount (rhs 2)": 7, "Why": "broken"}
    ]
    assert values(project, "blend.match.left_unmatched") == [("b", 3, 4), (None, 5, 6)]
    blend(project, "on: [Key]\njoin: left", *rows)
    assert list(project.rows("blend.match")[0])[3:] == ["key (rhs)", "amount (rhs 2)", "Why"]


def test_a_chain_of_joins_of_a_node_with_itself_runs(project):
    project.source("t", {"Key": "integer"}, [[2], [1]])
    previous = "source.t"
    for number in range(12):
        project.node(f"blend.b{number}", f"left: {previous}\nright: {previous}\non: [Key]")
        previous = f"blend.b{number}"
    assert values(project, previous) == [(2,), (1,)]


def test_the_config_holds_real_names_and_types(project):
    blend(project, "on: [KEY]\njoin: full")
    deliver(project, "blend.match.right_unmatched")
    assert config_of(project, "Match") == {
        "on": [
            {
                "op": "eq",
                "lhs": "Key",
                "rhs": "key",
                "lhsMetadata": {"id": "key", "name": "Key", "dataType": "string"},
                "rhsMetadata": {"id": "key", "name": "key", "dataType": "string"},
            }
        ],
        "joiner": "and",
        "regions": ["T1_N_T2", "T1", "T2"],
        "useLeftUnmatch": False,
        "useRightUnmatch": True,
    }


@pytest.mark.parametrize(
    ("condition", "code"),
    [
        ("Amount", "join-key-types"),
        ("{left: Amount, right: Why}", "join-key-types"),
        ("{left: Amount, right: amount, op: contains}", "join-key-types"),
        ("Why", "unknown-column"),
    ],
)
def test_keys_must_exist_and_agree_in_type(project, condition, code):
    blend(project, f"on:\n  - Key\n  - {condition}")
    assert findings(project, "blend.match") == [(code, 7)]


@pytest.mark.parametrize(
    ("op", "keys", "expected"),
    [
        ("=", ["a", "c", "c"], []),
        ("=", ["a", "a"], ["join-multiplies"]),
        ("=", ["A"], ["join-matches-none"]),
        (">=", ["a", "b"], ["join-multiplies"]),
    ],
)
def test_a_run_warns_of_repeated_rows_and_of_no_match(project, engine, op, keys, expected):
    body = f"on: [{{left: Key, right: Key, op: '{op}'}}]"
    blend(project, body, [("a", 1, 1), ("b", 1, 1)], [(key, 1, "x") for key in keys])
    assert [code for code, _ in run_warnings(project, "blend.match", "--engine", engine)] == expected


@pytest.mark.parametrize("on", ["on: [Key]", "on: [Key, {left: Key, right: Why}]\njoiner: or"])
@pytest.mark.parametrize("join", ["inner", "left", "right", "full"])
def test_a_join_counts_its_repeats_though_it_also_drops_rows(project, join, on):
    left, right = [("a", 1, 1), ("b", 1, 1), ("c", 1, 1), (None, 1, 1)], [("a", 1, "x")] * 3
    blend(project, f"join: {join}\n{on}", left, right)
    [(code, message)] = run_warnings(project, "blend.match")
    assert code == "join-multiplies" and "adds 2 row(s)" in message


@pytest.mark.parametrize(
    ("join", "branch"),
    [
        *((join, "") for join in ("left", "full", "left_only", "right_only", "unmatched")),
        ("inner", ".left_unmatched"),
        ("inner", ".right_unmatched"),
    ],
)
def test_every_join_and_branch_warns_just_when_nothing_matches(project, join, branch):
    for key in ("z", "a"):
        blend(project, f"join: {join}\non: [Key]", [("a", 1, 1), ("b", 1, 1)], [(key, 1, "x"), ("y", 1, "x")])
        assert ("join-matches-none" in project("inspect", f"blend.match{branch}").text) == (key == "z")
