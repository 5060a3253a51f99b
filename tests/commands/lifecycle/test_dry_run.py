import pytest
from xlsxwriter import Workbook

PAID_DRAFT = ".seeknal/drafts/draft_filter_paid.yml"


def findings(result):
    return [(found["code"], found["node"], found["file"]) for found in result.json["diagnostics"]]


def test_shows_columns_rows_the_change_and_the_output_it_would_replace_and_touches_nothing(sales):
    sales("run")
    sales.draft("filter.paid", "input: source.orders\nwhere: amount > 100")
    before = sales.contents()

    out = sales("dry-run").out

    assert "id (integer), region (string), amount (number)" in out
    assert "500" in out and "(1 row)" in out
    assert "amount > 10 -> amount > 100" in out
    assert "would replace seeknal/filters/paid.yml" in out
    assert "would replace target/dev/outputs/report.csv" in out
    assert sales.contents() == before


def test_a_mistake_is_placed_in_the_draft_even_in_a_project_that_never_ran(sales):
    sales.draft("filter.large", "input: filter.paid\nwhere: amout > 100")
    [found] = sales("dry-run", "--format", "json", code=1).json["diagnostics"]
    assert (found["code"], found["file"]) == ("unknown-column", ".seeknal/drafts/draft_filter_large.yml")
    assert (found["line"], found["column"]) == (4, 8)


def test_fails_on_what_a_draft_breaks_downstream(sales):
    sales.draft("source.orders", "path: data/orders.csv\ncolumns: {id: integer, region: string}")
    assert ("unknown-column", "filter.paid", "seeknal/filters/paid.yml") in findings(
        sales("dry-run", "--format", "json", code=1)
    )


def test_passes_beside_errors_that_were_already_elsewhere(sales):
    sales.node("filter.other", "input: source.orders\nwhere: nothing > 1")
    sales.draft("filter.large", "input: filter.paid\nwhere: amount > 100")
    result = sales("dry-run", "--format", "json").json
    assert result["diagnostics"] == []
    assert [found["node"] for found in result["elsewhere"]] == ["filter.other"]
    assert result["drafts"][0]["row_count"] == 1


def test_an_error_upstream_that_hides_no_column_only_skips_the_preview(sales, change):
    change("seeknal/filters/paid.yml", "amount", "amout")
    sales.draft("filter.large", "input: filter.paid\nwhere: amount > 100")
    assert "No preview: `filter.paid` has an error" in sales("dry-run").out


def test_a_draft_whose_input_is_broken_is_not_called_checked(sales):
    sales.write("seeknal/sources/orders.yml", "kind: source\nname: [orders\n")
    sales.draft("filter.large", "input: filter.paid\nwhere: anything > 100")
    assert [node for _, node, _ in findings(sales("dry-run", "--format", "json", code=1))] == [
        "source.orders"
    ]


def test_mending_a_node_is_not_blamed_for_the_errors_that_it_reveals(sales, change):
    change("seeknal/destinations/report.yml", "amount", "amout")
    sales.write("seeknal/filters/paid.yml", "kind: filter\nname: [paid\n")
    sales.draft("filter.paid", "input: source.orders\nwhere: amount > 10")
    assert "Elsewhere the project has 1 error" in sales("dry-run").out


@pytest.mark.parametrize("command", [["check"], ["dry-run"], ["apply", "--yes"]])
def test_a_node_renamed_by_hand_fails_everything_and_no_old_result_fills_the_gap(sales, command):
    sales("run")
    old = sales.root / "seeknal/sources/orders.yml"
    sales.write("seeknal/sources/sales.yml", old.read_bytes().replace(b"name: orders", b"name: sales"))
    old.unlink()
    assert "`filter.paid` reads `source.orders`, which does not exist" in sales(*command, code=1).text


def test_missing_data_skips_the_preview_but_bad_data_fails_it(sales):
    sales.draft("filter.large", "input: filter.paid\nwhere: amount > 100")
    (sales.root / "data/orders.csv").unlink()
    assert "No preview: there is no file `data/orders.csv`" in sales("dry-run").out

    sales.write("data/orders.csv", "id,region,amount\n1,North,plenty\n")
    assert "plenty" in sales("dry-run", code=1).out
    sales("dry-run", "--no-preview")


def test_a_workbook_that_lacks_the_sheet_fails_it(project):
    with Workbook(project.write("data/orders.xlsx", b"")) as workbook:
        workbook.add_worksheet("Orders").write_column(0, 0, ["id", 1])
    project.draft("source.orders", "path: data/orders.xlsx\nsheet: Ordres\ncolumns: {id: integer}")
    [found] = project("dry-run", "--format", "json", code=1).json["diagnostics"]
    assert (found["code"], found["file"]) == ("missing-data", ".seeknal/drafts/draft_source_orders.yml")


def test_offers_the_columns_that_the_data_delivered(project):
    project.source("tags", {"id": "integer", "body": "string"}, [(1, '{"colour": "red"}')])
    project.draft("json.parsed", "input: source.tags\ncolumn: body")
    offered = project("dry-run").out.partition("checked:\n\n")[2].partition("\n\n")[0]
    assert "colour" in offered

    project.draft("json.parsed", f"input: source.tags\ncolumn: body\n{offered}")
    result = project("dry-run", "--format", "json").json
    assert (result["diagnostics"], result["drafts"][0]["open"]) == ([], False)


def test_lists_the_steps_of_a_node_that_became_several(sales):
    sales("edit", "orders")
    assert "(source) -> Standardize Orders (adapter)" in sales("dry-run", "--no-preview").out


@pytest.mark.parametrize(
    "name", ["paid", "filter.paid", "draft_filter_paid.yml", "draft_filter_paid", PAID_DRAFT]
)
def test_a_draft_is_named_by_path_file_name_id_or_name(sales, name):
    sales("edit", "paid")
    sales.draft("filter.broken", "input: source.nothing")
    drafts = sales("dry-run", name, "--no-preview", "--format", "json").json["drafts"]
    assert [draft["path"] for draft in drafts] == [PAID_DRAFT]


def test_an_unknown_draft_gets_a_suggestion(sales):
    sales("edit", "paid")
    assert "did you mean `filter.paid`?" in sales("dry-run", "filter.payd", code=1).err


def test_says_so_when_a_missing_input_is_a_draft_that_was_left_out(sales):
    sales.draft("filter.large", "input: filter.paid\nwhere: amount > 100")
    sales.draft("filter.huge", "input: filter.large\nwhere: amount > 400")
    assert "`filter.large` is still a draft" in sales("dry-run", "huge", code=1).out
    sales("dry-run", "huge", "large", "--no-preview")


def test_an_input_that_is_still_a_draft_gets_no_fix_that_names_another_node(sales):
    sales.draft("filter.pain", "input: filter.paid\nwhere: amount > 100")
    sales.draft("filter.huge", "input: filter.pain\nwhere: amount > 400")
    [found] = sales("dry-run", "huge", "--format", "json", code=1).json["diagnostics"]
    assert (found["subject"], found["fix"]) == ("filter.pain", None)


def test_an_old_error_is_not_blamed_on_a_draft_that_changes_its_wording(project):
    project.source("s", {"a": "integer", "b": "integer"}, [[1, 2]])
    project.node("transform.t", "input: source.s\ndrop: [b]")
    project.node("filter.f", "input: transform.t\nwhere: missing > 1 AND a > 1")
    project.draft("transform.t", "input: source.s\nedits: [{add: c, formula: b}]")
    result = project("dry-run", "--no-preview", "--format", "json").json
    assert [found["subject"] for found in result["elsewhere"]] == ["missing"]

    project.draft("transform.t", "input: source.s\ndrop: [a]")
    result = project("dry-run", "--no-preview", "--format", "json", code=1).json
    assert [found["subject"] for found in result["diagnostics"]] == ["a"]


def test_a_draft_whose_name_disagrees_with_its_file_draws_that_error_alone(sales, change):
    sales("edit", "paid")
    change(PAID_DRAFT, "name: paid", "name: settled")
    [found] = sales("dry-run", "--format", "json", code=1).json["diagnostics"]
    assert (found["code"], found["file"], found["line"]) == ("misplaced-node", PAID_DRAFT, 2)
    assert "draft_filter_settled.yml" in found["help"]


def test_two_drafts_of_one_node_are_refused(sales):
    sales("edit", "paid")
    sales.write(".seeknal/drafts/copy.yml", (sales.root / PAID_DRAFT).read_bytes())
    assert "is drafted in both" in sales("dry-run", code=1).err


def test_editors_scratch_files_are_not_drafts(sales):
    for name in (
        ".draft_filter_paid.yml.swp",
        "#draft_filter_paid.yml",
        "draft_filter_paid.yml~",
        ".gitkeep",
    ):
        sales.write(f".seeknal/drafts/{name}", "[")
    assert "No drafts" in sales("dry-run").out
