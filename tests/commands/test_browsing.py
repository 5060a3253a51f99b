"""`ls`, `lineage` and selectors, on the sales template."""

import pytest

from support import Folder


@pytest.fixture
def sales(tmp_path):
    folder = Folder(tmp_path)
    folder("init")
    return folder


def names(folder, *arguments):
    return {node["name"] for node in folder("ls", *arguments, "--format", "json").json["nodes"]}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["+large"], {"orders", "priced", "large"}),
        (["source.returns+"], {"returns", "match", "by_region", "report"}),
        (["kind:source,report"], {"orders", "returns", "report"}),
        (["group:report"], {"by_region", "report"}),
        (["--kind", "blend"], {"match"}),
        (["--column", "reason"], {"returns", "match"}),
        (["discount"], {"orders", "priced"}),
    ],
)
def test_nodes_are_selected_and_searched(sales, arguments, expected):
    assert names(sales, *arguments) == expected


def test_tags_and_changes_select_too(sales):
    sales.commit()
    sales.write(
        "seeknal/summarizes/by_region.yml", sales.read("seeknal/summarizes/by_region.yml") + "tags: [close]\n"
    )
    assert names(sales, "tag:close") == names(sales, "changed:HEAD") == {"by_region"}
    assert names(sales, "changed:HEAD+") == {"by_region", "report"}
    assert "did you mean `close`?" in sales("ls", "tag:clos", code=1).err


def test_a_column_is_traced_through_formulas_and_aggregates(sales):
    lineage = sales("lineage", "priced", "--column", "net", "--format", "json").json
    assert {(each["node"], each["column"]) for each in lineage["upstream"]} == {
        ("source.orders", "Sales"),
        ("source.orders", "Discount"),
    }
    assert {"node": "destination.report", "column": "Total"} in lineage["downstream"]


def test_lineage_draws_a_tree_and_a_flowchart(sales):
    assert "blend.match\n├─ filter.large\n│  └─ transform.priced" in sales("lineage", "match").out
    assert sales("lineage", "match", "--format", "mermaid").out.count("-->") == 6
