import duckdb

from runs import sales
from savflow.api import Project


def test_inspect_shows_any_node_or_branch_without_a_run(project):
    shown = sales(project)("inspect", "large", "--limit", "1", "--format", "json").json
    assert shown["columns"] == [{"name": "Id", "type": "integer"}, {"name": "Amount", "type": "number"}]
    assert (shown["rows"], shown["row_count"]) == ([{"Id": 2, "Amount": 50}], 2)
    assert project.rows("filter.large.false") == [{"Id": 1, "Amount": 5}]
    assert "(the first 1 of 2 rows)" in project("inspect", "large", "--limit", "1").out
    assert not (project.root / "target/dev").exists()


def test_inspect_is_never_stale(project):
    sales(project)("run")
    project.write("data/orders.csv", "Id,Amount\n1,70\n")
    assert project.rows("total") == [{"Total": 70}]


def test_a_destination_is_shown_in_its_own_order(project):
    sales(project).node("destination.report", "input: source.orders\nfile: r.csv\nsort: [Amount: desc]")
    assert [row["Id"] for row in project.rows("report")] == [3, 2, 1]


def test_only_errors_upstream_stop_inspect(project):
    sales(project).node("filter.broken", "input: source.orders\nwhere: Amout > 1")
    project.node("filter.after", "input: filter.broken\nwhere: Id > 1")
    project.write("seeknal/filters/unreadable.yml", "where: [\n")
    assert project.rows("total") == [{"Total": 550}]
    assert "Amout" in project("inspect", "after", code=1).err


def test_csv_has_every_digit_that_counts_and_no_more(project):
    project.source(
        "s", {"A, b": "string", "N": "number", "B": "boolean"}, [["x\ny", 0.1 + 0.2, "true"], ["z", "", ""]]
    )
    assert project("inspect", "s", "--format", "csv").out == '"A, b",N,B\n"x\ny",0.3,true\nz,,\n'


def test_schema_needs_no_data_unless_the_data_decides(project):
    (sales(project).root / "data/orders.csv").unlink()
    assert project("inspect", "total", "--schema", "--format", "csv").out == "name,type\nTotal,number\n"
    project.write("data/open.csv", "Word\nx\n")
    project.node("source.open", "path: data/open.csv")
    assert project("inspect", "open", "--schema", "--format", "json").json == {
        "columns": [{"name": "Word", "type": "string"}]
    }


def test_profile_counts_blanks_and_totals(project):
    project.source("s", {"T": "string", "N": "integer"}, [["a", 1], ["", 3], ["a", ""]])
    text, number = project("inspect", "s", "--profile", "--format", "json").json["columns"]
    assert (text["blank"], text["distinct"], text["sum"]) == (1, 1, None)
    assert [number[fact] for fact in ("blank", "min", "max", "sum", "mean")] == [1, 1, 3, 4, 2]


def test_a_preview_of_another_workflow_reads_current_data_and_writes_nothing(project):
    sales(project).node("source.remote", "columns: {N: integer}")
    project("run")
    project.write("data/orders.csv", "Id,Amount\n1,70\n2,80\n3,1\n")
    before, opened = project.contents(), Project(project.root)
    files = opened.files()
    files["savflow.yml"] = files["savflow.yml"].replace(b"10", b"20")
    previews = opened.preview(opened.compile(files), ["filter.large", "source.remote"], limit=1)
    assert (previews["filter.large"].rows.rows, previews["filter.large"].rows.row_count) == ([(1, 70)], 2)
    assert previews["source.remote"].skipped
    assert project.contents() == before


def test_a_whole_result_is_offered_as_a_relation_and_as_parquet(project, tmp_path):
    opened = Project(sales(project).root)
    with opened.session() as session:
        result = session.compute(opened.compile(), ["large"])["large"].require()
        assert result.relation(session.connection).sum("Amount").fetchall() == [(550,)]
        result.export(session.connection, tmp_path / "large.parquet")
    assert duckdb.read_parquet(str(tmp_path / "large.parquet")).fetchall() == [(2, 50), (3, 500)]


def test_as_of_takes_a_date_that_starts_with_its_year_and_no_other(project):
    sales(project, [1]).node("transform.dated", "input: source.orders\nedits: [{add: Day, formula: TODAY()}]")
    for typed in ("2025-01-31", "20250131", "2025-02-01T01:00+02:00"):
        assert project.rows("dated", "--as-of", typed)[0]["Day"] == "2025-01-31"
    assert "is not a date" in project("inspect", "dated", "--as-of", "01/02/2025", code=2).err
