"""New settings for a node of an exported workflow."""

import copy

import pytest

from flows import flow_of, named
from savflow import builders as nb

RULE = [nb.cond("Sales", "gt", 1)]
TOTAL = [("SUM", "Sales", "Total")]
# Each constructor with its helper, its old arguments and its new ones.
UPDATES = [
    (nb.edit_node, nb.edit_update, ([nb.op_const("A", 1)],), (None, None, ["Note"])),
    (nb.filter_node, nb.filter_update, (RULE,), (RULE * 2, "or", False, "expression")),
    (nb.pdfilter_node, nb.filter_update, (RULE,), (RULE * 2,)),
    (nb.blend, nb.blend_update, ([("Id", "Id")],), ([("Id", "Parent")], "left")),
    (nb.gen_ai, nb.gen_ai_update, ("Why?", ["Note"]), ("How?", ["Id"], "savant_gemini", 5)),
    (nb.summarize, nb.summarize_update, (["Id"], TOTAL), (["Region"], TOTAL)),
    (nb.pivot, nb.pivot_update, ("Region", "Sales"), ("Id", "Cost", "SUM")),
    (nb.rollup, nb.rollup_update, ("Ordered", [], TOTAL), ("Shipped", ["Id"], TOTAL, "year")),
    (nb.unpivot, nb.unpivot_update, ("N", "V", ["Sales"]), ("N", "V", ["Id"], "keep")),
    (nb.json_node, nb.json_update, ("explode", "Note"), ("flatten", "Id", True)),
    (nb.deduplicate, nb.deduplicate_update, (), (["Id"], [("Sales", "asc")])),
    (nb.vision, nb.vision_update, ("Read.", "Content"), ("Read all.", "Scan")),
]


def exported(node):
    live = {
        "id": "step_qomnws",
        "position": {"x": 7, "y": 9},
        "canvasConfig": {"parentId": "g"},
        "isPristine": False,
    }
    live["outlets"] = [{"id": "out_0", "targets": [{"target": "next_abcdef", "targetInlet": "in_0"}]}]
    return {**node, **live, "config": node["config"] | {"unheardOf": [1]}}


@pytest.mark.parametrize(
    ("construct", "update", "old", "new"), UPDATES, ids=[row[0].__name__ for row in UPDATES]
)
def test_an_update_has_the_constructors_config_and_keeps_all_else(construct, update, old, new):
    existing = exported(construct("Step", *old))
    before = copy.deepcopy(existing)
    assert update(existing, *new) == exported(construct("Step", *new))
    renamed = update(existing, *new, name="Other", description="Why.")
    assert (renamed["id"], renamed["name"], renamed["description"]) == ("step_qomnws", "Other", "Why.")
    assert existing == before


def test_any_constructors_config_can_be_laid_over_a_node():
    existing = exported(nb.format_node("Promote", header_row=1))
    updated = nb.update_config(existing, nb.format_node("x", 3, None)["config"])
    assert updated == exported(nb.format_node("Promote", header_row=3))


def test_an_update_does_not_silently_change_a_provider_or_lose_a_sort():
    asking = nb.gen_ai("Ask", "Why?", ["Note"], "ownproviderid")
    assert nb.gen_ai_update(asking, "How?", ["Note"])["config"]["providerId"] == "ownproviderid"
    totals = nb.summarize("Totals", ["Id"], TOTAL)
    totals["config"]["sorts"] = [["Id", "asc"], ["Total", "dsc"]]
    assert nb.summarize_update(totals, ["Region"], TOTAL)["config"]["sorts"] == [["Total", "dsc"]]


def test_the_helper_must_fit_the_node():
    with pytest.raises(ValueError, match="of the type `pivot`"):
        nb.filter_update(nb.pivot("Wide", "Region", "Sales"), RULE)
    with pytest.raises(ValueError, match="not a node"):
        nb.update_config("filter_abcdef", {})


def test_an_updated_split_filter_keeps_its_branches_id_and_place_when_the_export_is_compiled_again():
    flow = flow_of(nb.filter_node("Large", RULE, false_path=True), nb.destination_csv("Kept", "kept.csv"))
    flow.chain(nb.filter_outlet(flow, "Large", "false"), flow.add(nb.destination_csv("Rest", "rest.csv")))
    export = flow.compile(out=False)
    old = named(export, "Large")
    old["config"] |= {"pipeline": {"steps": []}, "unheardOf": 1}
    old["position"]["y"] += 300

    again = nb.Flow("Test workflow")
    for node in export["nodes"]:
        again.add(nb.filter_update(node, [nb.cond("Cost", "lt", 9)], name="Cheap") if node is old else node)
    new = named(again.compile(out=False), "Cheap")
    assert [new[key] for key in ("id", "inlets", "outlets", "position")] == [
        old[key] for key in ("id", "inlets", "outlets", "position")
    ]
    assert {"useFalsePath": True, "pipeline": None, "unheardOf": 1}.items() <= new["config"].items()
    assert new["config"]["filter"][0]["name"] == "Cost"
