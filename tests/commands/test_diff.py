import pytest

from cases import read_workflow
from savant_files import Flow, sales
from support import Folder, files_in, savflow


@pytest.fixture
def flow(project):
    project.write("savflow.yml", "name: Sales\nparameters: {floor: 10}\n")
    project.source("orders", {"Region": "string", "Amount": "number"}, [("a", 5), ("a", 50), ("b", 500)])
    project.node("filter.paid", 'input: source.orders\nwhere: Amount > 100 AND Region != "x"')
    project.node(
        "summarize.totals",
        "input: filter.paid\ngroup_by: [Region]\naggregates:\n  Total: SUM(Amount)\n  Rows: COUNT(*)",
    )
    project.node("destination.report", "input: summarize.totals\nsort: [Region]")
    project.commit()
    return project


def diff(project, *sides):
    return project("diff", *sides, "--format", "json").json


def changes(project, *sides):
    return [
        (change["node"], change["change"], change["breaking"]) for change in diff(project, *sides)["changes"]
    ]


def edit(project, path, old, new):
    assert old in project.read(path)
    project.write(path, project.read(path).replace(old, new))


def test_line_endings_are_no_change(flow):
    flow("run")
    for file in files_in(flow.root, "**/*.yml"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert "No changes" in flow("diff", "--exit-code").out


def test_spelling_is_no_change_and_a_threshold_is_just_that(flow):
    flow.write(
        "seeknal/filters/paid.yml",
        "# Paid.\nwhere:   \"(`Amount`>100) and Region <> 'x'\"\n"
        "name: 'paid'\ninput: source.orders\nkind: filter\n",
    )
    edit(flow, "seeknal/summarizes/totals.yml", "SUM(Amount)", "sum( `Amount` )")
    edit(flow, "seeknal/destinations/report.yml", "[Region]", "\n  - Region: asc\nappend: false")
    edit(flow, "seeknal/sources/orders.yml", ": number", ": {type: number}")
    assert (changes(flow), diff(flow)["affected"]) == ([], [])

    edit(flow, "seeknal/filters/paid.yml", "100", "200")
    [change] = diff(flow)["changes"]
    assert [
        (setting["key"], "100" in setting["old"], "200" in setting["new"]) for setting in change["settings"]
    ] == [("where", True, True)]
    assert diff(flow)["affected"] == ["filter.paid", "summarize.totals", "destination.report"]
    flow("diff", "--exit-code", code=1)


def test_a_parameter_affects_its_readers_and_what_follows_them(flow):
    edit(flow, "seeknal/filters/paid.yml", "100", "@floor")
    flow.commit()
    assert len(flow.rows("filter.paid")) == 2
    edit(flow, "savflow.yml", "10", "100")
    assert changes(flow) == [("workflow", "modified", False)]
    assert diff(flow)["affected"] == ["filter.paid", "summarize.totals", "destination.report"]
    assert "parameters.floor: 10 -> 100" in flow("diff").out
    assert len(flow.rows("filter.paid")) == 1


def test_wording_affects_nothing(flow):
    edit(flow, "seeknal/filters/paid.yml", "input:", "description: Only paid ones.\ninput:")
    assert "wording only" in flow("diff").out
    assert diff(flow)["affected"] == []


def test_a_lost_column_is_breaking_and_shows_on_the_output(flow):
    edit(flow, "seeknal/summarizes/totals.yml", "  Rows: COUNT(*)\n", "")
    assert changes(flow) == [("summarize.totals", "modified", True)]
    assert "Output destination.report: - Rows" in flow("diff").out


def test_the_order_of_columns_is_a_change(flow):
    edit(
        flow,
        "seeknal/summarizes/totals.yml",
        "  Total: SUM(Amount)\n  Rows: COUNT(*)",
        "  Rows: COUNT(*)\n  Total: SUM(Amount)",
    )
    assert changes(flow) == [("summarize.totals", "modified", False)]


def test_a_rename_is_one_change(flow):
    flow("mv", "filter.paid", "settled", "--yes")
    assert changes(flow, "HEAD") == [("filter.settled", "renamed", False)]
    assert diff(flow, "HEAD")["affected"] == []


def test_three_dots_compare_with_where_a_branch_began(flow):
    flow.git("switch", "-q", "-c", "work")
    flow.node("sample.top", "input: filter.paid\nrows: 1\nsort: [Amount]")
    flow.commit()
    flow.git("switch", "-q", "main")
    edit(flow, "seeknal/filters/paid.yml", "100", "200")
    flow.commit()
    assert changes(flow, "main...work") == [("sample.top", "added", False)]
    assert len(changes(flow, "main", "work")) == 2


def test_the_last_build_and_a_broken_old_side_can_be_compared(flow):
    flow("build")
    edit(flow, "seeknal/filters/paid.yml", "where: ", "where: `")
    assert changes(flow, "built") == [("filter.paid", "modified", True)]
    flow.commit()
    edit(flow, "seeknal/filters/paid.yml", "where: `", "where: ")
    assert changes(flow) == [("filter.paid", "modified", False)]


def test_all_covers_every_project_of_a_repository(tmp_path):
    repository = Folder(tmp_path)
    repository.git("init", "-q")
    for name in ("east", "west/sales"):
        repository("init", name)
    repository.commit()
    edit(repository, "west/sales/savflow.yml", "min_net: 100", "min_net: 1")
    projects = repository("diff", "--all", "--format", "json").json["projects"]
    assert [len(project["changes"]) for project in projects] == [0, 1]


def test_markdown_keeps_users_text_inside_code(flow):
    edit(flow, "seeknal/filters/paid.yml", '"x"', '"``` <b>"')
    report = flow("diff", "--format", "markdown").out
    assert "<b>" in report.partition("````text")[2].partition("````")[0]
    assert '```mermaid\nflowchart LR\n  n0["filter.paid"]:::modified' in report


def test_an_unknown_side_is_named(flow):
    assert "`nope` is not a snapshot" in flow("diff", "nope", code=1).err


def test_a_new_node_shows_its_settings_but_not_its_defaults(flow):
    flow.draft("blend.both", "left: filter.paid\nright: source.orders\non: [Region]")
    plan = "+ blend.both\n    left: filter.paid\n    right: source.orders\n    on: [Region]\n\n"
    assert plan in flow("dry-run", "--no-preview").out
    assert plan in flow("apply", code=1).out


def test_quotes_that_change_a_parameters_type_are_a_change(flow):
    flow.write("savflow.yml", "name: Sales\nparameters: {since: 2025-01-31}\n")
    flow.commit()
    edit(flow, "savflow.yml", "2025-01-31", "'2025-01-31'")
    assert "parameters.since (type): date -> string" in flow("diff").out


def test_a_default_title_written_out_is_no_change(flow):
    edit(flow, "seeknal/filters/paid.yml", "name: paid", "name: paid\ntitle: Paid")
    assert changes(flow) == []


def test_a_rename_that_moves_an_output_file_is_breaking(flow):
    assert "file: report.csv -> totals.csv" in flow("mv", "report", "totals").out
    assert changes(flow) == [("destination.totals", "renamed", True)]


def test_the_default_diff_says_what_else_changed_the_files_since_the_last_apply(flow):
    flow.draft("filter.other", "input: source.orders\nwhere: Amount > 1")
    flow("apply", "--yes", "--commit")
    edit(flow, "seeknal/filters/paid.yml", "100", "200")
    assert "That includes" not in flow("diff").out
    flow.commit()
    assert "what a commit or pull did since; `savflow diff HEAD`" in flow("diff").out
    flow("mv", "other", "small")
    assert "what `savflow mv` and a commit or pull did since" in flow("diff").out


def test_a_new_project_is_compared_with_how_it_started(tmp_path):
    savflow("init", cwd=tmp_path)
    project = Folder(tmp_path)
    assert changes(project) == []
    edit(project, "seeknal/filters/large.yml", "TEST", "DEMO")
    assert changes(project) == [("filter.large", "modified", False)]


def test_a_savant_file_with_new_ids_differs_only_where_it_was_edited(tmp_path):
    def changed(*sides, cwd=tmp_path):
        found = savflow("diff", *sides, "--format", "json", cwd=cwd).json["changes"]
        return [
            (change["node"], [(each["old"], each["new"]) for each in change["settings"]]) for change in found
        ]

    original, renewed = sales().save(tmp_path / "original.json"), sales().renewed()
    savflow("import", original, "project", cwd=tmp_path)
    export = renewed.save(tmp_path / "export.json")
    assert changed(original, export) == changed(export, cwd=tmp_path / "project") == []
    renewed["Large"]["config"]["filter"][0]["value"] = "250"
    renewed.save(export)
    wanted = [("filter.large", [("Net > 100", "Net > 250")])]
    assert changed(original, export) == changed(export, cwd=tmp_path / "project") == wanted


def test_a_workflow_is_the_same_as_itself_with_new_ids(workflows, tmp_path):
    for path in workflows:
        export = Flow(read_workflow(path)).renewed().save(tmp_path / path.name)
        savflow("import", path, path.stem, cwd=tmp_path)
        savflow("diff", path, export, "--exit-code", cwd=tmp_path)
        savflow("diff", export, "--exit-code", cwd=tmp_path / path.stem)


def test_the_changed_selector_takes_in_the_readers_of_a_changed_parameter(flow):
    edit(flow, "seeknal/filters/paid.yml", "100", "@floor")
    flow.commit()
    edit(flow, "savflow.yml", "10", "20")
    assert [node["id"] for node in flow("ls", "changed:HEAD", "--format", "json").json["nodes"]] == [
        "filter.paid"
    ]
