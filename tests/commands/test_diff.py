import pytest

from support import Folder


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
    for file in flow.root.rglob("*.yml"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert "No changes" in flow("diff", "--exit-code").out


def test_spelling_is_no_change_and_a_threshold_is_just_that(flow):
    flow.write(
        "seeknal/filters/paid.yml",
        "# Paid.\nwhere:   \"(`Amount`>100) and Region <> 'x'\"\nname: 'paid'\ninput: source.orders\nkind: filter\n",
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
