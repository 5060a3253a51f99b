"""Each mistake in a node file is found where it was typed, once."""

import random

import pytest

from support import files_in


@pytest.fixture
def orders(project):
    project.source("orders", {"Order ID": "string", "Amount": "number"}, [("1", 5)])
    return project


def only(project):
    [diagnostic] = project.diagnostics("error")
    return diagnostic


def test_a_misspelt_key_names_the_likely_one_and_hides_no_other_mistake(orders):
    orders.node("sample.top", "input: source.orders\nrows: 3\nsrot: [Amout: desc]")
    key, column = orders.diagnostics("error")
    assert (key["code"], key["line"], key["column"], key["help"]) == (
        "unknown-key",
        5,
        1,
        "did you mean `sort`?",
    )
    assert (column["code"], column["column"], column["help"]) == (
        "unknown-column",
        8,
        "did you mean `Amount`?",
    )


def test_a_repeated_key_gives_both_lines(orders):
    orders.node("filter.large", "where: Amount > 1\ninput: source.orders\nwhere: Amount > 2")
    diagnostic = only(orders)
    assert diagnostic["code"] == "duplicate-key"
    assert "line 3 and line 5" in diagnostic["message"]


@pytest.mark.parametrize(
    ("formula", "line", "column"),
    [
        ("Amount > 1 AND Amout > 2", 4, 23),
        ("'`Order ID` = \"it''s\" AND Amout > 2'", 4, 34),
        ('"`Order ID` = \\"x\\" AND Amout > 2"', 4, 32),
        ("|\n  Amount > 1\n  AND Amout > 2", 6, 7),
        (">-  # why\n  Amount > 1\n\n  AND Amout > 2", 7, 7),
    ],
)
def test_a_mistake_in_a_formula_is_underlined_however_it_is_quoted(orders, formula, line, column):
    orders.node("filter.large", f"input: source.orders\nwhere: {formula}")
    diagnostic = only(orders)
    assert (diagnostic["line"], diagnostic["column"], diagnostic["length"]) == (line, column, 5)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ('edits:\n  - add: A\n    formula: `Order ID` = "1"', "yaml-quote"),
        ('edits:\n  - add: A\n    formula: "1" = `Order ID`', "yaml-quote"),
        ("edits:\n  - add: A\n    formula: @rate * Amount", "yaml-quote"),
        ('edits:\n  - add: A\n    formula: CONCAT("a: ", `Order ID`)', "yaml-quote"),
        ("edits:\n  - {add: A, formula: ROUND(Amount, 2)}", "yaml-comma"),
        ('edits:\n  - add: A\n    formula: CONCAT("No #", `Order ID`)', "yaml-comment"),
        ("edits:\n  - add: Order #\n    value: 1", "yaml-comment"),
        ("drop: [Order #, Amount]", "yaml-comment"),
        ("edits:\n\t- add: A", "yaml-syntax"),
        ("drop: [Amount]\n---\nkind: filter", "yaml-syntax"),
        ("<<<<<<< HEAD\ndrop: [Amount]\n=======\ndrop: []\n>>>>>>> other", "merge-conflict"),
        ("drop: Amount", "invalid-value"),
        ("savant: " + "[" * 100 + "]" * 100, "limit"),
        (
            "savant:\n  a0: &a0 [x, x]\n"
            + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "limit",
        ),
    ],
)
def test_each_way_that_yaml_gets_in_the_way_has_its_own_message(orders, body, code):
    orders.node("transform.t", f"input: source.orders\n{body}")
    orders.node("filter.after", "input: transform.t\nwhere: Anything > 1")
    diagnostic = only(orders)
    assert diagnostic["code"] == code
    assert diagnostic["help"]
    assert diagnostic["line"] >= 4


def test_a_real_comment_is_no_mistake(orders):
    orders.node("filter.large", 'input: source.orders #the orders\nwhere: Amount > 1  # (it\'s "large")')
    assert orders.diagnostics() == []


def test_a_cycle_is_named_in_full(orders):
    for name, source in ("ab", "bc", "ca"):
        orders.node(f"filter.{name}", f"input: filter.{source}\nwhere: Amount > 1")
    assert only(orders)["message"].endswith("filter.c -> filter.b -> filter.a -> filter.c")


def test_a_node_renamed_by_hand_leaves_its_reader_dangling(orders):
    orders.node("filter.totals", "input: source.orders\nwhere: Amount > 1")
    text = orders.read("seeknal/sources/orders.yml").replace("name: orders", "name: sales")
    (orders.root / "seeknal/sources/orders.yml").unlink()
    orders.write("seeknal/sources/sales.yml", text)
    assert only(orders)["message"] == "`filter.totals` reads `source.orders`, which does not exist"


@pytest.mark.parametrize(
    ("path", "codes"),
    [
        ("seeknal/sources/orders.yaml", ["duplicate-node"]),
        ("seeknal/sources/copy.yml", ["misplaced-node", "duplicate-node"]),
        ("seeknal/filters/orders.yml", ["misplaced-node", "duplicate-node"]),
        ("seeknal/sources/.orders.yml", []),
        ("seeknal/sources/orders.yml~", []),
    ],
)
def test_a_second_file_for_a_node_is_an_error_unless_an_editor_left_it(orders, path, codes):
    orders.write(path, orders.read("seeknal/sources/orders.yml"))
    assert sorted(orders.codes()) == sorted(codes)


def test_a_file_saved_on_windows_reads_the_same(orders):
    file = orders.node("filter.large", "input: source.orders\nwhere: |\n  Amount > 1\n  AND Amount < 9")
    before = orders.built()
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert orders.built() == before


def test_a_file_in_another_encoding_names_the_cause(orders):
    orders.write("seeknal/filters/large.yml", "kind: filter\nname: large\ntitle: Größe\n".encode("cp1252"))
    assert only(orders)["code"] == "file-encoding"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--env", "prd"], "did you mean `prod`?"),
        (["--param", "flor=1"], "did you mean `floor`?"),
        (["--param", "floor=high"], "cannot be `high`"),
    ],
)
def test_an_unknown_environment_or_parameter_is_refused(project, options, message):
    project.write("savflow.yml", "name: A\nparameters: {floor: 10}\nenvironments:\n  prod:\n")
    assert message in project("check", *options, code=1).text


def test_a_damaged_compiler_cache_changes_nothing(orders):
    for number in range(30):
        orders.node(f"filter.f{number}", f"input: source.orders\nwhere: Amount > {number}")
    before = orders.built()
    cache = orders.root / "target/cache/compiler"
    assert orders.built() == before
    cache.write_bytes(cache.read_bytes().replace(b"Amount", b"Amoumt"))
    assert orders.built() == before


def test_no_damage_to_a_project_file_gives_an_internal_error(project):
    project("init", "sample")
    root = project.root / "sample"
    files = sorted([root / "savflow.yml", *files_in(root, "seeknal/*/*.yml")])
    generator = random.Random(1)
    pieces = [*"{}[]:,-#&*!|>'\"`@\n\t ", "null", "~", ": ", "- ", "\n  ", "0123", "é", "\0", ""]
    codes = set()
    for _ in range(300):
        file = generator.choice(files)
        text = file.read_text()
        start = generator.randrange(len(text))
        file.write_text(
            text[:start] + generator.choice(pieces) + text[start + generator.choice([0, 1, 8, 40]) :]
        )
        codes.add(project("-C", root, "check", code=None).code)
        file.write_text(text)
    assert codes == {0, 1}


def test_a_wrong_guess_at_a_key_draws_no_second_error(project):
    project.source("orders", {"Amount": "number"})
    project.node("filter.paid", "inputs: [source.orders]\nwhere: Amount > 1")
    assert project.codes() == ["unknown-key"]


def test_a_node_is_not_suggested_just_for_being_of_the_same_kind(project):
    project.source("orders", {"Amount": "number"})
    project.node("stack.both", "inputs: [source.ledger, source.ordres]")
    helps = [found["help"] for found in project.diagnostics("error")]
    assert helps == ["`savflow ls` lists the nodes", "did you mean `source.orders`?"]
