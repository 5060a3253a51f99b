import random
from datetime import date

import pytest

from savflow.formula import FormulaError, canonical, columns_in, literal, parameters_in, parse, show
from savflow.formula.tree import (
    Arithmetic,
    Call,
    Case,
    Comparison,
    Interval,
    Is,
    Literal,
    Logic,
    Name,
    Negate,
    Not,
    Param,
)

VALUES = [
    None,
    True,
    False,
    0,
    -7,
    2**63 - 1,
    1.0,
    -0.25,
    1e-7,
    1e22,
    "",
    "é😀",
    "a\"b\\c'",
    "\r\n\t",
    "\\u00e9",
    "\\%",
]


def random_tree(pick, depth):
    """Any tree that the parser can give: runs are flat, and a number holds its own sign."""
    if depth == 0:
        return pick.choice(
            [Literal(pick.choice(VALUES)), Name(pick.choice(("a", "End", "x (y)"))), Param("p")]
        )

    def child(unless=lambda node: False):
        node = random_tree(pick, pick.randrange(depth))
        return Name("a") if unless(node) else node

    signs, joiner, count = pick.choice(("+-", "*/")), pick.choice(("AND", "OR")), pick.randint(1, 3)
    return pick.choice(
        [
            lambda: Call("F", tuple(child() for _ in range(count - 1))),
            lambda: Negate(child(lambda node: isinstance(node, Literal))),
            lambda: Not(child()),
            lambda: Is(child(), pick.choice(("IS NULL", "IS NOT TRUE"))),
            lambda: Comparison(pick.choice(("=", "!=", "<=", "LIKE", "NOT LIKE")), child(), child()),
            lambda: Case(tuple(child() for _ in range(2 * count + pick.randrange(2)))),
            lambda: Arithmetic((Name("a"), Interval(Literal(count - 2), "day")), ("-",)),
            lambda: Arithmetic(
                (
                    child(lambda node: isinstance(node, Arithmetic) and node.operators[0] in signs),
                    *(child() for _ in range(count)),
                ),
                tuple(pick.choices(signs, k=count)),
            ),
            lambda: Logic(
                joiner,
                tuple(child(lambda node: getattr(node, "operator", "") == joiner) for _ in range(count + 1)),
            ),
        ]
    )()


def test_a_printed_tree_parses_to_the_same_tree():
    pick = random.Random(1)
    for _ in range(2000):
        tree = random_tree(pick, 5)
        assert parse(show(tree)) == tree, show(tree)


@pytest.mark.parametrize(
    ("text", "grouped"),
    [
        ("a + b * c", "a + (b * c)"),
        ("a - b - c", "(a - b) - c"),
        ("-a * b", "(-a) * b"),
        ("NOT a = b AND c OR d", "((NOT (a = b)) AND c) OR d"),
        ("a + 1 IS NULL", "(a + 1) IS NULL"),
        ("a && b || c <> d", "(a AND b) OR (c != d)"),
        ("a nlike 'x'", '`a` NOT LIKE "x"'),
        ("case\n when a then .5 end", "CASE WHEN (a) THEN 0.5 END"),
        ("sum( Net )", "SUM(`Net`)"),
        ("count( * )", "COUNT(*)"),
    ],
)
def test_spelling_and_spare_parentheses_make_no_difference(text, grouped):
    assert canonical(text) == canonical(grouped)


@pytest.mark.parametrize(
    ("first", "second"),
    [("a - (b - c)", "a - b - c"), ("1", "1.0"), ("1", "true"), ("'a'", "'A'"), ("a", "'a'")],
)
def test_a_change_of_meaning_makes_a_difference(first, second):
    assert canonical(first) != canonical(second)
    assert parse(first) != parse(second)


def test_escapes_decode_and_a_regex_keeps_its_backslashes():
    assert parse(r'"\d\\d\"\n\u00e9\ud83d\ude00"') == Literal('\\d\\d"\né😀')


def test_literals_are_written_in_plain_characters_and_decimals():
    values = ["Cassé", 0.00001, 1e21, True, None, date(2025, 7, 31)]
    assert [literal(value) for value in values] == [
        *('"Cassé"', "0.00001", "1000000000000000000000.0", "true", "NULL", 'TO_DATE("2025-07-31")')
    ]


def test_columns_and_parameters_are_found_even_in_a_broken_formula():
    assert columns_in('a + `A` + UPPER(`b c`) + "d" + @e') == ("a", "b c")
    assert columns_in("`a` + (") == ("a",)
    assert parameters_in('@a + "@b" + @a + @c +') == ("a", "c")


@pytest.mark.parametrize(
    "text",
    ["(" * 5000 + "a" + ")" * 5000, "NOT " * 5000 + "a", "-" * 5000 + "a", "a" + " IS NULL" * 5000],
    ids=len,
)
def test_nesting_past_the_limit_is_refused_by_name(text):
    with pytest.raises(FormulaError, match="nested more than 100"):
        parse(text)
