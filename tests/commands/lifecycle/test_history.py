import shutil

import pytest

from savflow.state.snapshots import Snapshots
from support import REPOSITORY, Folder, files_in

PAID = "seeknal/filters/paid.yml"


def apply_limit(project, limit):
    project.draft("filter.paid", f"input: source.orders\nwhere: amount > {limit}")
    return project("apply", "--yes", "--format", "json").json["snapshot"]


def listed(project, *arguments):
    return [each["id"] for each in project("history", *arguments, "--format", "json").json["snapshots"]]


def test_history_lists_newest_first_and_for_a_node_only_where_it_changed(sales):
    first, second = apply_limit(sales, 1), apply_limit(sales, 2)
    bound = sales("bind", "orders", "abcdefghij", "--format", "json").json["snapshot"]
    assert listed(sales, "--limit", "3") == [bound, second, first]
    assert listed(sales, "paid")[:2] == [second, first]
    assert len(listed(sales, "orders")) == 1
    assert "Change filter.paid: where" in sales("history").out


def test_a_long_history_says_how_much_it_leaves_out(sales):
    for number in range(45):
        Snapshots(sales.root).take({"savflow.yml": b"name: v%d" % number}, "build")
    assert "and 5 older" in sales("history").out
    assert sales("history", "--limit", "0").out.count(" build ") == len(listed(sales)) == 45


def test_restore_goes_back_and_keeps_the_hand_edits_that_it_replaces(sales, change, own_files):
    snapshot = apply_limit(sales, 1)
    then = own_files()
    change(PAID, "> 1", "> [broken: by hand")
    sales.node("filter.new", "input: source.orders\nwhere: id > 1")
    (sales.root / "seeknal/destinations/report.yml").unlink()
    edited = own_files()

    sales("restore", snapshot[:6])
    assert own_files() == then
    sales("restore", listed(sales)[1])
    assert own_files() == edited


def test_restoring_one_node_leaves_the_others(sales, change):
    snapshot = apply_limit(sales, 1)
    apply_limit(sales, 2)
    change("seeknal/destinations/report.yml", "desc", "asc")
    sales("restore", snapshot, "paid")
    assert "> 1" in sales.read(PAID) and "asc" in sales.read("seeknal/destinations/report.yml")


def test_built_names_the_last_build(sales):
    sales("build")
    apply_limit(sales, 1)
    sales("restore", "built")
    assert "> 10" in sales.read(PAID)


def test_restore_says_what_is_not_there(sales):
    snapshot = apply_limit(sales, 1)
    sales.node("filter.new", "input: source.orders\nwhere: id > 1")
    assert "has no `filter.new`" in sales("restore", snapshot, "new", code=1).err
    assert "no snapshot `feedbeef`" in sales("restore", "feedbeef", code=1).err


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda old: old[:-9], lambda old: old[:-30] + bytes(10) + old[-20:]]
)
def test_any_one_damaged_file_costs_at_most_the_snapshot_that_it_names(sales, damage):
    ids = [apply_limit(sales, limit) for limit in (1, 2, 3)]
    everything = listed(sales)
    for file in files_in(sales.root, ".seeknal/state/*/*"):
        original = file.read_bytes()
        file.write_bytes(damage(original))
        result = sales("history", "--format", "json").json
        lost = [each for each in everything if each in file.name and file.suffix == ".snapshot"]
        assert [each["id"] for each in result["snapshots"]] == [
            each for each in everything if each not in lost
        ]
        assert [found["message"] for found in result["diagnostics"]] == [
            f"the snapshot {each} is damaged" for each in lost
        ]
        file.write_bytes(original)

    next((sales.root / ".seeknal/state/snapshots").glob(f"*{ids[2]}*")).write_bytes(b"garbage")
    assert "is damaged" in sales("restore", ids[2], code=1).err
    sales("restore", ids[0])
    assert "> 1" in sales.read(PAID)


def test_a_snapshot_in_a_newer_format_is_refused_clearly(sales):
    snapshot = apply_limit(sales, 1)
    file = next((sales.root / ".seeknal/state/snapshots").glob(f"*{snapshot}*"))
    file.write_bytes(file.read_bytes().replace(b"snapshot 1\n", b"snapshot 2\n"))
    assert "upgrade savflow" in sales("restore", snapshot, code=1).err
    assert apply_limit(sales, 2) == listed(sales)[0]


def test_a_project_of_format_1_still_opens(tmp_path):
    project = Folder(shutil.copytree(REPOSITORY / "tests/fixtures/format-1", tmp_path / "project"))
    history = project("history", "--format", "json").json
    assert history["diagnostics"] == []
    assert [each["action"] for each in history["snapshots"]] == [
        "build",
        "mv",
        "apply",
        "apply",
        "before-apply",
    ]
    assert project("diff", "built", "--format", "json").json["changes"] == []

    project("apply", "--yes")
    assert [row["amount"] for row in project.rows("report")] == [500]
    project("restore", history["snapshots"][3]["id"])
    assert [row["amount"] for row in project.rows("filter.paid")] == [5, 50, 500]
