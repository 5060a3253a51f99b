import json
import signal
import subprocess
import sys

import duckdb
import pytest

from runs import OUTPUTS, lines, ran, run, sales, statuses
from savflow.api import Project
from savflow.engine.session import RunOptions
from support import SAVFLOW, savflow


def test_a_run_writes_outputs_and_counts_each_nodes_rows(project, engine):
    sales(project).node("destination.small", "input: filter.large.false\nfile: small.csv")
    for status in ("ran", "cached"):
        report = run(project, "--engine", engine)
        assert {node: (outcome["rows_in"], outcome["row_count"]) for node, outcome in report.items()} == {
            "source.orders": ([], 3),
            "filter.large": ([3], 2),
            "summarize.total": ([2], 1),
            "destination.report": ([1], 1),
            "destination.small": ([1], 1),
        }
        assert report["filter.large"]["branches"] == {"false": 1}
        assert {outcome["status"] for outcome in report.values()} == {status}
    assert (lines(project), lines(project, "small.csv")) == (["550"], ["1,5"])
    assert json.loads(project.read("target/dev/run_state.json"))["nodes"]["filter.large"]["row_count"] == 2


def test_warnings_are_repeated_from_the_cache(project, engine):
    sales(project, [7, 7, 1]).node("sample.top", "input: source.orders\nrows: 1\nsort: [Amount: desc]")
    for _ in range(2):
        [warning] = project("run", "--engine", engine, "--format", "json").json["diagnostics"]
        assert (warning["code"], warning["node"]) == ("tie-decided", "sample.top")
        assert "in 1 group" in warning["message"]


def test_intermediates_have_the_users_names_and_order(project):
    project.source(
        "odd", {"k0": "integer", 'a "b"': "string", "file_row_number": "integer"}, [[2, "x", 9], [1, "y", 8]]
    )
    project.node("filter.all", "input: source.odd\nwhere: k0 > 0")
    project.node("destination.out", "input: filter.all\nfile: out.csv")
    folder = project.root / "target/intermediate"
    project("run")
    assert [file.name for file in folder.iterdir()] == ["filter.all.parquet"]
    project("run", "--nodes", "odd")
    for name in ("filter.all", "source.odd"):
        stored = duckdb.read_parquet(str(folder / f"{name}.parquet"))
        assert stored.columns == ["k0", 'a "b"', "file_row_number"]
        assert stored.fetchall() == [(2, "x", 9), (1, "y", 8)]


def test_nodes_runs_only_what_is_named_and_what_it_needs(project):
    assert ran(sales(project), "--nodes", "large") == ["source.orders", "filter.large"]
    assert not (project.root / OUTPUTS).exists()
    assert ran(project, "--nodes", "large+") == ["summarize.total", "destination.report"]


def test_a_project_with_an_error_does_not_run(project):
    sales(project).node("filter.broken", "input: source.orders\nwhere: Amout > 1")
    assert "unknown-column" in project("run", code=1).text
    assert not (project.root / OUTPUTS).exists()


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_text("Total\n551\n")])
def test_a_deleted_or_edited_output_is_written_again(project, damage):
    sales(project)("run")
    damage(project.root / OUTPUTS / "report.csv")
    assert ran(project) == ["destination.report"]
    assert lines(project) == ["550"]


def test_a_failure_keeps_earlier_outputs_and_nothing_runs_on_old_data(project):
    sales(project).source("other", {"N": "integer"}, [[1]])
    project.node("destination.other", "input: source.other\nfile: other.csv")
    project("run")
    project.write("data/orders.csv", "Id,Amount\n1,lots\n")
    project.write("data/other.csv", "N\n2\n")
    found = statuses(project, code=1)
    assert [found[node] for node in ("source.orders", "filter.large", "destination.report")] == [
        "failed",
        "blocked",
        "blocked",
    ]
    assert (lines(project), lines(project, "other.csv")) == (["550"], ["1"])
    manifest = json.loads(project.read(f"{OUTPUTS}/manifest.json"))
    assert (manifest["ok"], manifest["outputs"], found["destination.other"]) == (False, [], "held")
    assert "lots" in project("inspect", "total", code=1).err


def test_a_failure_inside_a_fused_query_is_laid_on_its_own_node(project, engine, monkeypatch):
    from savflow.steps.sample import Sample
    from savflow.steps.support.select import SqlSelect

    def refusing(step, query, inputs, branch):
        [table] = inputs
        refusal = query.dialect.spell({"duckdb": "error('too big')", "spark": "raise_error('too big')"})
        test = f"CASE WHEN {table.field('Amount').sql} > 100 THEN {refusal} IS NULL ELSE TRUE END"
        return query.select(table.fields, table.order, SqlSelect(table.name, where=test))

    monkeypatch.setattr(Sample, "sql", refusing)
    sales(project).node("sample.bad", "input: filter.large\nrows: 1\nsort: [Id]")
    project.node("filter.after", "input: sample.bad\nwhere: Id > 0")
    report = project("run", "--engine", engine, "--format", "json", code=1).json
    [error] = report["diagnostics"]
    assert (error["code"], error["node"]) == ("step-failed", "sample.bad")
    assert "too big" in error["message"]
    assert project.rows("total") == [{"Total": 550}]


def test_a_source_with_no_file_and_an_unrecorded_step_are_skipped(project):
    sales(project).node("source.remote", "columns: {N: integer}")
    project.node("destination.remote", "input: source.remote\nfile: remote.csv")
    project.node("gen_ai.ask", "input: filter.large\nprompt: Why?\nsend: [Amount]")
    project.node("destination.asked", "input: gen_ai.ask\nfile: asked.csv")
    for _ in range(2):
        report = project("run", "--format", "json").json
        assert {found["code"] for found in report["diagnostics"]} == {"no-local-data", "not-recorded"}
        skipped = {outcome["node"] for outcome in report["nodes"] if outcome["status"] == "skipped"}
        assert skipped == {"source.remote", "destination.remote", "gen_ai.ask", "destination.asked"}
    assert lines(project) == ["550"]


def test_a_file_that_is_named_but_missing_fails_the_run(project):
    (sales(project).root / "data/orders.csv").unlink()
    assert "there is no file `data/orders.csv`" in project("run", code=1).out


def test_a_formula_that_fails_on_the_real_columns_is_shown_at_its_line(project):
    project.write("data/open.csv", "Id,Amount\n1,5\n")
    project.node("source.open", "path: data/open.csv")
    project.node("transform.twice", "input: source.open\nedits:\n- add: Twice\n  formula: Amout * 2")
    [error] = project("run", "--format", "json", code=1).json["diagnostics"]
    assert (error["code"], error["line"]) == ("unknown-column", 6)


def test_a_step_after_an_open_schema_is_checked_on_the_real_columns(project):
    project.write("data/open.csv", "Id,Amount\n1,5\n2,50\n")
    project.node("source.open", "path: data/open.csv")
    project.node("filter.large", "input: source.open\nwhere: amount > 10")
    assert project.rows("large") == [{"Id": 2, "Amount": 50}]
    project.node("filter.large", "input: source.open\nwhere: Amout > 10")
    errors = project("run", "--format", "json", code=1).json["diagnostics"]
    assert [(error["code"], error["node"], error["line"]) for error in errors] == [
        ("unknown-column", "filter.large", 4)
    ]


def test_next_month_needs_no_edit(project, tmp_path):
    sales(project)("run")
    (tmp_path / "february.csv").write_text("Id,Amount\n1,100\n2,200\n")
    options = ["--source", "orders=../../february.csv", "--param", "least=150", "--out", "../../close"]
    savflow("run", *options, cwd=project.root / "data")
    assert (tmp_path / "close/report.csv").read_text() == "Total\n200\n"
    manifest = json.loads((tmp_path / "close/manifest.json").read_text())
    assert manifest["parameters"] == {"least": "150"}
    assert manifest["inputs"][0]["path"].endswith("february.csv")
    assert lines(project) == ["550"]
    assert "not a source" in project("run", "--source", "large=x.csv", code=1).err


def test_an_output_never_replaces_an_input(project):
    sales(project).node("destination.report", "input: summarize.total\nfile: orders.csv")
    before = project.read("data/orders.csv")
    assert "would destroy it" in project("run", "--out", "data", code=1).out
    assert project.read("data/orders.csv") == before


def test_the_manifest_is_the_same_for_identical_runs_and_tells_of_edits(project):
    def manifest(*options):
        project("run", *options)
        return project.read(f"{OUTPUTS}/manifest.json")

    sales(project).commit()
    first = manifest()
    assert first == manifest() == manifest("--full")
    facts = json.loads(first)
    assert (facts["commit"], facts["modified"]) == (project.git("rev-parse", "HEAD").strip(), False)
    assert (facts["row_counts"]["filter.large"], facts["as_of"]) == (2, None)
    project.node("filter.large", "input: source.orders\nwhere: Amount > 0")
    assert json.loads(manifest())["modified"] is True


def test_a_file_for_a_value_that_has_gone_is_removed_but_not_from_the_users_own_folder(project):
    sales(project).node("destination.report", 'input: filter.large\nfile: "{Id}.csv"')
    for least in (10, 100):
        project("run", "--param", f"least={least}")
        project("run", "--param", f"least={least}", "--out", "archive")
    assert [file.name for file in (project.root / OUTPUTS).glob("*.csv")] == ["3.csv"]
    assert sorted(file.name for file in (project.root / "archive").glob("*.csv")) == ["2.csv", "3.csv"]


def test_a_chain_deeper_than_pythons_recursion_limit_runs(project):
    project.source("n0", {"N": "integer"}, [[n] for n in range(1200)])
    previous = "source.n0"
    for depth in range(1, 1001):
        project.node(f"filter.n{depth}", f"input: {previous}\nwhere: N != {depth}")
        previous = f"filter.n{depth}"
    report = run(project)
    assert [report[f"filter.n{depth}"]["row_count"] for depth in (1, 333, 1000)] == [1199, 867, 200]


def test_diamonds_in_a_row_keep_every_row_once(project, engine):
    levels = 40 if engine == "duckdb" else 7
    project.source("numbers", {"N": "integer"}, [[n] for n in range(50)])
    previous = "source.numbers"
    for level in range(levels):
        project.node(f"filter.f{level}", f"input: {previous}\nwhere: N = {level}")
        previous = f"stack.s{level}"
        project.node(previous, f"inputs: [filter.f{level}, filter.f{level}.false]")
    found = [row["N"] for row in project.rows(previous, "--engine", engine)]
    assert found == [*reversed(range(levels)), *range(levels, 50)]


def test_a_column_built_on_itself_many_times_is_not_multiplied_out(project):
    project.source("n0", {"N": "number"}, [[1], [-1]])
    edits = "  - {replace: N, formula: N + N + N - N}\n" * 30
    project.node("transform.doubled", f"input: source.n0\nedits:\n{edits}")
    project.node("filter.positive", "input: transform.doubled\nwhere: N > 0")
    assert project.rows("positive") == [{"N": 2**30}]


def test_an_interrupted_run_keeps_what_it_finished(project):
    def interrupt(activity):
        if activity.startswith("summarize.total"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Project(sales(project).root).run(options=RunOptions(progress=interrupt))
    assert list((project.root / "target/cache/work").iterdir()) == []
    assert len(list((project.root / "target/cache/results").glob("*.parquet"))) == 1
    project("run")
    assert lines(project) == ["550"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_long_work_shows_progress_and_ctrl_c_ends_it_cleanly(project):
    project.source("many", {"T": "string"}, [[f"text {n}"] for n in range(150_000)])
    project.node(
        "blend.all", "left: source.many\nright: source.many\non: [{left: T, right: T, op: contains}]"
    )
    with subprocess.Popen([*SAVFLOW, "run"], cwd=project.root, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("blend.all" in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 130
            assert "error" not in process.stderr.read().lower()
        finally:
            process.kill()


def test_runs_at_once_leave_outputs_that_match_their_manifest(project):
    sales(project)
    commands = [[*SAVFLOW, "run", "--param", f"least={least}"] for least in (1, 10, 100)]
    commands.append([*SAVFLOW, "inspect", "total"])
    processes = [
        subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL) for command in commands
    ]
    assert [process.wait() for process in processes] == [0] * 4
    least = json.loads(project.read(f"{OUTPUTS}/manifest.json"))["parameters"]["least"]
    assert lines(project) == [{"1": "555", "10": "550", "100": "500"}[least]]


def test_a_memory_limit_must_be_an_amount(project):
    assert (
        "`plenty` is not an amount of memory"
        in sales(project)("run", "--memory-limit", "plenty", code=1).text
    )
    project("run", "--memory-limit", "200MB")
    assert lines(project) == ["550"]


def test_duckdb_never_fetches_or_loads_extensions(project):
    with Project(project.root).session() as session:
        for action in ("autoinstall", "autoload"):
            setting = f"SELECT current_setting('{action}_known_extensions')"
            assert session.connection.execute(setting).fetchall() == [(False,)]
