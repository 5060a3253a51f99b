import pickle
from datetime import date

import pytest

from savflow.core.columns import NUMBER
from savflow.formula import case, col, fn, if_, lit, or_, parse, show, template
from savflow.formula.parser import parse_call
from savflow.formula.tree import Invalid, Name

a, b = col("a"), col("b c")

BUILT = [
    ((a + b) * 2 - a / (b * 3), "(`a` + `b c`) * 2 - `a` / (`b c` * 3)"),
    (a - (b - 1), "`a` - (`b c` - 1)"),
    (-(a + 1), "-(`a` + 1)"),
    ((a > 0) & b.eq("x") & or_(a.is_null(), ~b), '`a` > 0 AND `b c` = "x" AND (`a` IS NULL OR NOT `b c`)'),
    (if_(a.ne('"`'), fn.today(), date(2025, 1, 31)), 'IF(`a` != "\\"`", TODAY(), TO_DATE("2025-01-31"))'),
    (case([(a, 1)], lit(None)).cast(NUMBER), "TO_NUMBER(CASE WHEN `a` THEN 1 ELSE NULL END)"),
    (template("ABS(@x)*@x", x=a + 1), "ABS(`a` + 1)*(`a` + 1)"),
    (parse("x or y") & parse(" (z) "), "(x or y) AND  (z) "),
]


@pytest.mark.parametrize(("tree", "text"), BUILT, ids=[text for _, text in BUILT])
def test_a_constructed_tree_prints_as_text_that_means_the_same(tree, text):
    assert show(tree) == text
    assert parse(text) == tree


@pytest.mark.parametrize(
    ("text", "replacement", "changed"),
    [
        (" ( abs( x )+1.50 ) ", a, " ( abs( `a` )+1.50 ) "),
        ("x*2", a + 1, "(`a` + 1)*2"),
        ("(x)*2", a + 1, "(`a` + 1)*2"),
        ("1-x", lit(-2), "1- -2"),
        ("p or q and not(x)", a | b, "p or q and not(`a` OR `b c`)"),
        ("p = not x", a, "p = not `a`"),
    ],
)
def test_a_transform_keeps_the_rest_of_the_text_and_adds_the_parentheses_needed(text, replacement, changed):
    tree = parse(text)
    assert show(tree.transform(lambda node: replacement if node == col("x") else node)) == changed
    assert show(tree) == text


def test_a_node_used_twice_is_checked_in_each_place(checked):
    nullable = if_(col("ok"), a, None)
    formula, findings = checked(nullable.cast(NUMBER) + nullable)
    assert (formula.text, findings) == (" + ".join(["TO_NUMBER(IF(`ok`, `a`, NULL))"] * 2), [])
    assert nullable.type == "unknown"


def test_a_name_with_a_backtick_cannot_change_a_formula(checked):
    assert [finding.code for finding in checked(col("a` + `b"), open=True)[1]] == ["invalid-value"]


def test_a_formula_from_the_cache_rounds_as_it_did_before(checked):
    formula, _ = checked("ROUND(i, 2) + ROUND(a, 2)", open=True)
    stored = pickle.loads(pickle.dumps(formula))
    assert (stored.text, stored.tree) == (formula.text, formula.tree)
    assert stored.readable == "(`i`) + ROUND(`a`, 2)"


@pytest.mark.parametrize("digits", [2, -2])
def test_nested_rounding_is_refused_before_it_grows_huge(checked, digits):
    assert [finding.code for finding in checked("ROUND(" * 30 + "a" + f", {digits})" * 30)[1]] == ["limit"]


def test_an_aggregates_arguments_are_parsed_where_they_are():
    assert parse_call('join_str(2024, ", ")') == fn.join_str(Name("2024"), ", ")
    [argument] = parse_call("SUM( a * MAX(b, 1) )").children
    assert (show(argument), argument.span) == ("a * MAX(b, 1)", (5, 18))
    assert isinstance(parse_call("SUM(a *)").children[0], Invalid)
    assert parse_call("SUM(a) / SUM(b)") is None
