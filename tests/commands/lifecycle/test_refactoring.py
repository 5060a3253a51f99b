import json

import pytest

SETTINGS = """\
name: Sales  # monthly
environments:
  dev:
    bindings:
      "source.orders": qomnwsabcd  # the raw one
  prod: {bindings: {source.orders: hzkeplrtuv}, paths: {source.orders: data/orders.csv}}
"""
CANVAS = """\
{
  "step filter.paid": {"x": 5, "y": 6},
  "step source.orders": {"x": 1, "y": 2},
  "step source.orders/adapter": {"x": 3, "y": 4},
  "version": 1
}
"""


def test_mv_rewrites_only_the_references(sales):
    sales.write("savflow.yml", SETTINGS)
    sales.write("seeknal/canvas.json", CANVAS)
    reader = (
        "\ufeff# Reads source.orders, é\r\nkind: blend\r\nname: both\r\n\r\n"
        "title: source.orders_old\r\nleft:  'source.orders'  # why\r\nright: source.orders\r\non: [id]"
    )
    sales.write("seeknal/blends/both.yml", reader.encode())
    rows = sales.rows("report")

    sales("mv", "orders", "sales")

    expected = reader.replace("'source.orders'", "'source.sales'").replace(
        "t: source.orders", "t: source.sales"
    )
    assert (sales.root / "seeknal/blends/both.yml").read_bytes() == expected.encode()
    assert sales.read("savflow.yml") == SETTINGS.replace("source.orders", "source.sales")
    assert sales.read("seeknal/canvas.json") == CANVAS.replace("source.orders", "source.sales")
    assert not (sales.root / "seeknal/sources/orders.yml").exists()
    assert sales.rows("report") == rows


@pytest.mark.parametrize("line_end", ["\r", "\u2028\n"])
def test_mv_counts_lines_as_yaml_does(sales, change, line_end):
    change("seeknal/filters/paid.yml", "\n", line_end)
    sales("mv", "orders", "sales")
    sales("mv", "paid", "settled")
    assert len(sales.rows("report")) == 2


def test_mv_keeps_branches_and_spares_longer_names(sales):
    sales.node("filter.paid_late", "input: filter.paid.false\nwhere: id > 0")
    sales.node("stack.all", "inputs: [filter.paid_late, filter.paid, filter.paid.false]")
    sales("mv", "filter.paid", "filter.settled")
    assert "[filter.paid_late, filter.settled, filter.settled.false]" in sales.read("seeknal/stacks/all.yml")
    assert sales.codes() == []


def test_mv_follows_ref_calls_in_quoted_yaml_and_in_python(sales):
    quoted = "input: source.orders\nwhere: id > 1\ndescription: 'As ''filter.paid'' in REF(''filter.paid'')'"
    sales.node("filter.other", quoted)
    code = "from savflow.node import transform\n@transform\ndef scored(ctx):\n"
    code += '    return ctx.ref( "%s.false")  # filter.paid\n'
    sales.write("seeknal/transforms/scored.py", code % "filter.paid")
    sales("mv", "paid", "settled")
    assert "''filter.paid'' in REF(''filter.settled'')" in sales.read("seeknal/filters/other.yml")
    assert sales.read("seeknal/transforms/scored.py") == code % "filter.settled"
    sales("mv", "scored", "ranked")
    assert '@transform(name="ranked")\ndef scored' in sales.read("seeknal/transforms/ranked.py")


def test_mv_takes_pending_drafts_along_with_no_false_conflict(sales, change):
    sales("edit", "paid")
    sales("edit", "report")
    change(".seeknal/drafts/draft_filter_paid.yml", "> 10", "> 100")
    sales("mv", "paid", "settled")
    assert sorted(sales("apply", "--yes", "--format", "json").json["files"]) == [
        "seeknal/destinations/report.yml",
        "seeknal/filters/settled.yml",
    ]
    assert len(sales.rows("report")) == 1


def test_mv_renames_the_files_of_test_cases_that_are_named_for_the_node(sales):
    for name in ("a/orders.csv", "b/source.orders.csv", "a/orders_old.csv", "a/expected/report.csv"):
        sales.write(f"tests/{name}", "id\n")
    sales("mv", "orders", "sales")
    sales("mv", "report", "summary")
    assert sorted(path for path in sales.contents() if path.startswith("tests/")) == [
        "tests/a/expected/report.csv",
        "tests/a/orders_old.csv",
        "tests/a/sales.csv",
        "tests/b/source.sales.csv",
    ]


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("../up", "cannot be named"),
        ("new\n", "cannot be named"),
        ("OTHER", "already a node `filter.other`"),
        ("waiting", "already a draft of `filter.waiting`"),
    ],
)
def test_mv_refuses_a_bad_or_taken_name(sales, own_files, name, complaint):
    sales.node("filter.other", "input: source.orders\nwhere: id > 1")
    sales.draft("filter.waiting", "input: source.orders\nwhere: id > 1")
    before = own_files()
    assert complaint in sales("mv", "paid", name, code=1).err
    assert own_files() == before


@pytest.mark.parametrize("command", [["mv", "report", "summary"], ["rm", "report"]])
def test_a_broken_file_that_may_refer_to_the_node_stops_mv_and_rm(sales, own_files, command):
    sales.write("seeknal/filters/other.yml", "kind: filter\nname: other\ninput: [destination.report\n")
    before = own_files()
    assert "other" in sales(*command, code=1).err
    assert own_files() == before


def test_mv_is_not_stopped_by_an_error_that_the_node_already_had(sales, change):
    change("seeknal/filters/paid.yml", "amount", "amout")
    sales("mv", "paid", "pai")
    sales("mv", "pai", "settled")
    assert [found["node"] for found in sales.diagnostics("error")] == ["filter.settled"]


def test_rm_refuses_while_a_node_or_a_draft_reads_it(sales):
    assert "still read by `destination.report`" in sales("rm", "paid", code=1).err
    sales("rm", "report")
    sales.draft("filter.large", "input: filter.paid.false\nwhere: id > 1")
    assert "the draft of `filter.large`" in sales("rm", "paid", code=1).err


def test_rm_takes_bindings_and_positions_and_restore_brings_them_back(sales):
    sales.write("savflow.yml", SETTINGS)
    sales.write("seeknal/canvas.json", CANVAS)
    sales("rm", "report")
    snapshot = sales("rm", "paid", "--format", "json").json["snapshot"]
    sales("rm", "orders")
    assert "source.orders" not in sales.read("savflow.yml") + sales.read("seeknal/canvas.json")
    assert "# monthly" in sales.read("savflow.yml")
    assert sales.diagnostics() == []

    sales("restore", snapshot, "orders")
    assert "qomnwsabcd" in json.dumps(sales.built())
    assert "step source.orders/adapter" in sales.read("seeknal/canvas.json")


@pytest.mark.parametrize(
    "given",
    [
        "abcdefghij",
        " abcdefghij\n",
        "https://savant.example/en/app/source/abcdefghij",
        "https://savant.example/en/app/source/abcdefghij/?rns=team#top",
    ],
)
def test_bind_changes_one_value(sales, given):
    sales.write("savflow.yml", SETTINGS)
    sales("bind", "orders", given)
    assert sales.read("savflow.yml") == SETTINGS.replace("qomnwsabcd", "abcdefghij")
    assert "Nothing to change" in sales("bind", "orders", given).out


def test_bind_creates_the_environment_and_keeps_an_id_of_digits_as_text(sales):
    assert "new environment prod" in sales("bind", "orders", "0123", "--env", "prod").out
    assert "0123" in [node["config"].get("id") for node in sales.built("--env", "prod")["nodes"]]
    assert "0123" not in json.dumps(sales.built())


def test_bind_serves_all_tabs_of_a_workbook_but_one_that_is_bound_apart(sales):
    for name, file in {"a": "Pack", "b": "pack", "apart": "Pack", "other": "Else"}.items():
        sales.node(f"destination.{name}", f"input: source.orders\nfile: {file}.xlsx\ntab: {name}")
    sales.write(
        "savflow.yml", "name: Sales\nenvironments:\n  dev:\n    bindings:\n      destination.apart: own\n"
    )
    assert "Bind destination.a, destination.b in dev" in sales("bind", "a", "shared").out
    sales("bind", "b", "--folder", "https://files.example/close")
    settings = sales.read("savflow.yml")
    assert settings.count("system: shared") == settings.count("files.example") == 2
    assert "destination.apart: own" in settings and "other" not in settings


def test_bind_sets_a_destinations_system_and_folder_each_without_losing_the_other(sales):
    sales("bind", "report", "https://savant.example/en/app/connection/first/edit")
    sales("bind", "report", "--folder", "https://files.example/a b#c")
    sales("bind", "report", "second")
    assert "{system: second, folder: 'https://files.example/a b#c'}" in sales.read("savflow.yml")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["orders", "https://savant.example/en/app/flow/abc?rns=x"], "address of a workflow"),
        (["orders", "https://savant.example/en/app/connection/abc/edit"], "needs a dataset"),
        (["report", "https://files.example/folder"], "goes after --folder"),
        (["orders", "a: b"], "neither a dataset's id"),
        (["orders", "abc", "--folder", "x"], "not a destination"),
        (["paid", "abc"], "has no id in Savant"),
        (["orders", "abc", "--env", "../up"], "cannot be named"),
    ],
)
def test_bind_refuses_what_cannot_be_right(sales, own_files, arguments, complaint):
    before = own_files()
    assert complaint in sales("bind", *arguments, code=1).err
    assert own_files() == before
