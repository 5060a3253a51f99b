import subprocess

import pytest

from savflow import Project, SavflowError
from support import SAVFLOW, Folder

PAID = "seeknal/filters/paid.yml"
PAID_DRAFT = ".seeknal/drafts/draft_filter_paid.yml"
LARGE = "input: filter.paid\nwhere: amount > 100"


def actions(project):
    return [each["action"] for each in project("history", "--format", "json").json["snapshots"]]


def test_moves_a_draft_byte_for_byte(sales):
    content = "\ufeff# é\r\nkind: filter\r\nname: large\r\n\r\ninput:  'filter.paid'\r\nwhere: id > 1"
    draft = sales.write(".seeknal/drafts/draft_filter_large.yml", content.encode())
    sales("apply", "--yes")
    assert (sales.root / "seeknal/filters/large.yml").read_bytes() == content.encode()
    assert not draft.exists()


def test_writes_nothing_when_one_draft_is_invalid(sales):
    sales.draft("filter.large", LARGE)
    sales.draft("filter.wrong", "input: filter.paid\nwhere: amout > 100")
    before = sales.contents()
    assert "draft_filter_wrong.yml:4:8" in sales("apply", "--yes", code=1).err
    assert sales.contents() == before


def test_with_no_terminal_and_no_yes_it_shows_the_change_and_does_nothing(sales):
    sales.draft("filter.large", LARGE)
    before = sales.contents()
    assert "+ filter.large" in sales("apply", code=1).out
    assert sales("apply", "--format", "json", code=1).json["ok"] is False
    assert sales.contents() == before


def test_needs_no_data(sales):
    (sales.root / "data/orders.csv").unlink()
    sales.draft("filter.large", LARGE)
    assert sales("apply", "-y", "--format", "json").json["files"] == ["seeknal/filters/large.yml"]


def test_one_changed_setting_is_one_changed_line_and_applying_it_again_changes_nothing(sales, change):
    formula = " OR ".join(f"amount = {number}" for number in range(100, 111))
    sales.write(
        PAID,
        f"# Why\nkind: filter\n\nname: paid\ninput: 'source.orders'  # raw\nwhere: {formula}\nowner: Ann\n",
    )
    sales.commit()
    sales("edit", "paid")
    change(PAID_DRAFT, "Ann", "Bo")
    draft = sales.read(PAID_DRAFT)
    sales("apply", "--yes")
    assert sales.git("diff", "--numstat") == f"1\t1\t{PAID}\n"

    before = sales.contents()
    sales.write(PAID_DRAFT, draft)
    assert "the same as" in sales("apply", "--yes").out
    assert sales.contents() == before


def test_a_change_to_comments_alone_is_shown_and_applied(sales, change):
    sales("edit", "paid")
    change(PAID_DRAFT, "where:", "# Agreed with audit.\nwhere:")
    assert "+ # Agreed with audit." in sales("apply", "--yes").out
    assert "Agreed with audit" in sales.read(PAID)


def test_stops_and_shows_both_when_the_node_changed_since_the_draft_was_taken(sales, change):
    sales("edit", "paid")
    change(PAID_DRAFT, "> 10", "> 20")
    change(PAID, "> 10", "> 30")

    for command in (["dry-run"], ["apply", "--yes"]):
        text = sales(*command, code=1).text
        assert "+ where: amount > 20" in text and "+ where: amount > 30" in text
    assert "> 30" in sales.read(PAID)

    sales("apply", "--yes", "--force")
    assert "> 20" in sales.read(PAID)
    sales("restore", sales("history", "--format", "json").json["snapshots"][1]["id"])
    assert "> 30" in sales.read(PAID)


def test_a_node_deleted_since_is_a_conflict_but_converted_line_ends_are_not(sales, change):
    sales("edit", "report")
    sales("edit", "paid")
    change(PAID_DRAFT, "> 10", "> 20")
    change(PAID, "\n", "\r\n")
    sales("apply", "paid", "--yes")
    (sales.root / "seeknal/destinations/report.yml").unlink()
    assert "(deleted)" in sales("apply", "--yes", code=1).err


def test_a_hand_made_draft_that_replaces_a_node_says_so_and_keeps_the_old_text(sales):
    sales.draft("filter.paid", "input: source.orders\nwhere: amount > 20")
    out = sales("apply", "--yes").out
    assert "amount > 10 -> amount > 20" in out and "was not taken from" in out
    assert actions(sales) == ["apply", "before-apply"]


def test_what_was_agreed_to_is_what_is_applied(sales, change):
    sales.draft("filter.large", LARGE)
    with pytest.raises(SavflowError, match="changed while you were being asked"):
        Project(sales.root).apply(
            review=lambda _: change(".seeknal/drafts/draft_filter_large.yml", "100", "1")
        )
    assert not (sales.root / "seeknal/filters/large.yml").exists()


def test_a_file_from_elsewhere_is_copied_not_moved(sales, tmp_path):
    outside = tmp_path / "idea.yml"
    outside.write_text(f"kind: filter\nname: large\n{LARGE}\n")
    sales("apply", outside, "--yes")
    assert sales.read("seeknal/filters/large.yml") == outside.read_text()


def test_a_node_keeps_its_yaml_ending(sales):
    (sales.root / PAID).rename(sales.root / "seeknal/filters/paid.yaml")
    sales.draft("filter.paid", "input: source.orders\nwhere: amount > 20")
    sales("apply", "--yes")
    assert [file.name for file in (sales.root / "seeknal/filters").iterdir()] == ["paid.yaml"]


def test_edit_never_overwrites_a_draft(sales, change):
    sales("edit", "paid")
    change(PAID_DRAFT, "> 10", "> 20")
    assert "already a draft" in sales("edit", "paid", code=1).err
    assert "> 20" in sales.read(PAID_DRAFT)


def test_a_companion_and_the_settings_can_be_drafted_too(sales, change):
    sales("draft", "custom", "own", "--input", "filter.paid")
    sales("apply", "--yes")
    sales("edit", "own")
    sales("edit", "workflow")
    code = sales.read("seeknal/customs/own.py") + "LIMIT = 2\n"
    sales.write(".seeknal/drafts/draft_custom_own.py", code)
    change(".seeknal/drafts/draft_workflow.yml", "Test", "Sales")
    sales("apply", "draft_custom_own.yml", "workflow", "--yes")
    assert sales.read("seeknal/customs/own.py") == code
    assert sales.read("savflow.yml") == "name: Sales workflow\n"


def test_commit_takes_the_applied_files_and_leaves_what_else_is_staged(sales, change):
    sales("edit", "paid")
    sales.commit()
    sales.write("notes.txt", "staged")
    sales.git("add", "notes.txt")
    change("seeknal/destinations/report.yml", "desc", "asc")
    change(PAID_DRAFT, "> 10", "> 20")
    sales.draft("filter.large", LARGE)

    sales("apply", "--yes", "--commit")

    committed = sales.git("show", "--name-only", "--no-renames", "--format=").split()
    assert committed == [PAID_DRAFT, "seeknal/filters/large.yml", PAID]
    assert "Change filter.paid: where" in sales.git("log", "-1", "--format=%B")
    assert sales.git("status", "--short") == "A  notes.txt\n M seeknal/destinations/report.yml\n"


def test_commit_works_from_a_subfolder_of_a_repository_with_no_commits(sales):
    Folder(sales.root.parent).git("init", "-q")
    sales.draft("filter.large", LARGE)
    sales("apply", "--yes", "--commit")
    assert sales.git("ls-files") == "seeknal/filters/large.yml\n"


def test_commit_without_a_repository_is_refused_before_anything_moves(sales):
    draft = sales.draft("filter.large", LARGE)
    assert "no-git" in sales("apply", "--yes", "--commit", code=1).err
    assert draft.exists()


def test_a_commit_that_a_hook_refuses_says_that_the_drafts_are_applied(sales):
    sales.commit()
    sales.write(".git/hooks/pre-commit", "#!/bin/sh\necho not today\nexit 1\n").chmod(0o755)
    sales.draft("filter.large", LARGE)
    err = sales("apply", "--yes", "--commit", code=1).err
    assert "applied, but not committed" in err and "not today" in err


def test_two_branches_that_add_different_nodes_merge(sales):
    sales.commit()
    for branch in ("one", "two"):
        sales.git("checkout", "-q", "-b", branch, "main")
        sales.draft(f"filter.{branch}", LARGE)
        sales("apply", "--yes", "--commit")
    sales.git("merge", "-q", "one")
    assert "Checked 5 nodes" in sales("check").out


def test_checking_and_applying_load_no_heavy_library(sales):
    sales.draft("filter.large", LARGE)
    for command in (["dry-run", "--no-preview"], ["apply", "--yes"]):
        process = [SAVFLOW[0], "-X", "importtime", *SAVFLOW[1:], *command]
        log = subprocess.run(process, cwd=sales.root, capture_output=True, text=True, check=True).stderr
        loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert "savflow.api" in loaded
        assert not loaded & {"duckdb", "sqlglot", "git", "jsonschema", "rich", "watchdog"}


def test_a_removal_that_leaves_a_reader_behind_writes_nothing(project):
    project.source("orders", {"Amount": "number"})
    project.node("filter.paid", "input: source.orders\nwhere: Amount > 1")
    assert "reads `source.orders`" in project("apply", "--rm", "orders", "--yes", code=1).text
    assert project.codes() == []
    assert "Applied 2 removals" in project("apply", "--rm", "orders", "--rm", "paid", "--yes").out
