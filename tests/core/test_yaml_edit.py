import copy
import random

import pytest
from ruamel.yaml import YAML

from savflow.core.diagnostics import SavflowError
from savflow.core.yaml_edit import delete_value, rename_key, set_value, updated
from savflow.core.yaml_write import block

HAND_WRITTEN = """\
# Prix net, en € 😀
kind: transform
name: "priced"   # quoted on purpose

input: 'source.orders'
edits:
# first the money - always
- add: Net
  formula: ROUND(Sales * (1 - Discount), 2)  # cents
- {rename: Sales, to: Gross}
-   add: Rank
    sort: [Net: desc, Region]

description: |
  Two
  lines

drop: [Discount, "Row ID"]
"""


def changed_lines(old, new):
    before, after = old.splitlines(), new.splitlines()
    return [line for line in before if line not in after], [line for line in after if line not in before]


@pytest.mark.parametrize(
    ("path", "value", "line"),
    [
        (("name",), "net", 'name: "net"   # quoted on purpose'),
        (("input",), "it's", "input: 'it''s'"),
        (("edits", 0, "formula"), "`A` + 1", "  formula: '`A` + 1'  # cents"),
        (("edits", 1, "to"), "a, b", "- {rename: Sales, to: 'a, b'}"),
        (("edits", 1, "to"), {"a": "b"}, "- {rename: Sales, to: {a: b}}"),
        (("edits", 2, "sort", 0, "Net"), "asc", "    sort: [Net: asc, Region]"),
        (("drop", 2), "NO", "drop: [Discount, \"Row ID\", 'NO']"),
        (("owner",), "0123", "owner: '0123'"),
    ],
)
def test_setting_a_value_touches_its_line_alone(path, value, line):
    removed, added = changed_lines(HAND_WRITTEN, set_value(HAND_WRITTEN, path, value))
    assert added == [line]
    assert len(removed) <= 1


def test_line_ends_and_the_byte_order_mark_stay():
    text = "\ufeffname: Café\r\nenvironments:\r\n  dev:  # ours\r\n"
    assert set_value(text, ("environments", "dev", "bindings", "source.a"), "abc") == (
        "\ufeffname: Café\r\nenvironments:\r\n  dev:  # ours\r\n    bindings: {source.a: abc}\r\n"
    )


def test_a_file_with_no_last_line_end_gets_its_key_on_a_new_line():
    assert set_value("name: A", ("tags",), ["x"]) == "name: A\ntags: [x]"


def test_deleting_takes_the_entry_and_leaves_its_neighbours():
    assert changed_lines(HAND_WRITTEN, delete_value(HAND_WRITTEN, ("edits", 1))) == (
        ["- {rename: Sales, to: Gross}"],
        [],
    )
    assert delete_value("a: {b: 1, c: 2}  # why\n", ("a", "c")) == "a: {b: 1}  # why\n"
    assert delete_value("a:  # why\n  b: 1\nc: 2\n", ("a", "b")) == "a: {}  # why\nc: 2\n"
    assert delete_value(HAND_WRITTEN, ("absent", "key")) == HAND_WRITTEN


def test_renaming_a_key_keeps_its_place_quotes_and_value():
    assert rename_key("a: {'x.y': 1, z: 2}\n", ("a", "x.y"), "x.w") == "a: {'x.w': 1, z: 2}\n"


def test_a_change_that_an_alias_would_spread_is_refused():
    with pytest.raises(SavflowError, match="cannot-edit"):
        set_value("dev: &both {a: 1}\nprod: *both\n", ("dev", "a"), 2)


def test_an_update_ignores_defaults_that_the_text_leaves_out():
    old = {"name": "a", "join": "inner", "rows": 1, "tags": []}
    assert updated("name: a  # mine\nrows: 1\n", old, old | {"rows": 2}) == "name: a  # mine\nrows: 2\n"


def random_value(chance, depth):
    shape = chance.random()
    if depth == 0 or shape < 0.5:
        return chance.choice(["x", "NO", "0123", "a, b", "`q` #1", "two\nlines\n", "é: 😀", 7, True, ""])
    if shape < 0.75:
        return [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return {key: random_value(chance, depth - 1) for key in chance.sample("abcdef", chance.randrange(4))}


def mutated(chance, value):
    if not isinstance(value, dict | list) or not value or chance.random() < 0.1:
        return random_value(chance, 2)
    value = copy.copy(value)
    step = chance.choice(list(value)) if isinstance(value, dict) else chance.randrange(len(value))
    action = chance.random()
    if action < 0.2:
        del value[step]
    elif action < 0.4 and isinstance(value, list):
        value.insert(step, random_value(chance, 2))
    elif action < 0.4:
        value[chance.choice("ghi")] = random_value(chance, 2)
    else:
        value[step] = mutated(chance, value[step])
    return value


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_update_reads_back_as_asked(line_end):
    chance, load = random.Random(line_end), YAML(typ="safe").load
    for _ in range(150):
        text = chance.choice([HAND_WRITTEN, block({key: random_value(chance, 3) for key in "abc"})])
        text = text.replace("\n", line_end)
        old = load(text)
        new = {key: mutated(chance, value) if chance.random() < 0.6 else value for key, value in old.items()}
        result = updated(text, old, new)
        assert load(result) == new
        assert not {"\r", "\n"} & set(result.replace(line_end, ""))
