import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from python_files import ORDERS, column_types, only_error, orders, python_node, run_error
from runs import lines, ran, run
from savflow.engine.python.environments import interpreter_with
from support import SAVFLOW

PASS = 'return ctx.ref("source.orders")'
PANDAS = "import pandas as pd"
# Leaves a process behind that holds a lock for as long as it lives.
LINGER = """
    import subprocess, sys, time
    hold = "import fcntl, time; f = open('held', 'w'); fcntl.flock(f, fcntl.LOCK_EX)"
    hold += "; open('ready', 'w'); time.sleep(100)"
    subprocess.Popen([sys.executable, "-c", hold])
    time.sleep(100)
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses flock")


def test_sql_feeds_a_python_scorer_which_feeds_savant(project, engine):
    project.source(
        "orders", {"Customer": "string", "Amount": "number"}, [("007", 10), ("008", 60), ("007", 30)]
    )
    sql = "SELECT Customer, SUM(Amount) AS Spend FROM ref('source.orders') GROUP BY Customer"
    project.node("transform.spend", f"inputs: [source.orders]\nsql: {sql}")
    body = 'return ctx.ref("transform.spend").assign(Score=lambda rows: rows.Spend / rows.Spend.sum())'
    columns = 'columns={"Customer": "string", "Spend": "number", "Score": "number"}'
    python_node(project, "transform.scored", body, columns)
    project.node("filter.best", "input: transform.scored\nwhere: Score > 0.5")
    project.node("destination.report", "input: filter.best\nfile: report.csv")

    assert "transform.scored" in project("build", "--format", "json").json["local"]
    assert "upload/transform.scored.csv" in project.read("target/dev/IMPORT.md")
    assert "summarize" not in [step["type"] for step in project.built()["nodes"]]
    project("run", "--engine", engine)
    assert project.read("target/dev/upload/transform.scored.csv").splitlines()[1].startswith("007,40")
    assert [line.split(",")[::2] for line in lines(project)] == [["008", "0.6"]]


@pytest.mark.parametrize("frame", ["pandas", "polars", "arrow"])
def test_types_and_values_survive_the_trip(project, frame):
    body = f'return ctx.ref("source.orders", frame="{frame}")' + ".lazy()" * (frame == "polars")
    python_node(orders(project), "transform.same", body, dependencies=["polars"] * (frame == "polars"))
    assert project.rows("same") == project.rows("orders")
    assert column_types(project, "same") == ORDERS


def test_types_survive_after_a_step_on_either_engine(project, engine):
    orders(project).node("filter.all", 'input: source.orders\nwhere: Id != ""')
    python_node(
        project, "transform.same", 'rows = ctx.ref("filter.all")\nassert rows.At.dt.tz is None\nreturn rows'
    )
    assert project.rows("same", "--engine", engine) == project.rows("orders")


def test_what_pandas_makes_is_stored_as_a_person_would_expect(project):
    body = """
        rows = ctx.ref("source.orders").rename(columns={"Day": "Due"}).dropna().set_index("Id")
        return rows[["Due"]].assign(
            Year=rows.Due.dt.year, Band=pd.cut(rows.Amount, [0, 20, 50]), Ratio=rows.Amount / [0, 2],
            Parts=[[1], [2, 3]], Exact=[decimal.Decimal("0.1"), None], Nothing=None,
        )
    """
    python_node(orders(project), "transform.made", body, top=f"import decimal; {PANDAS}")
    assert project.rows("made")[0] == {
        "Id": "001", "Due": "2025-01-31", "Year": 2025, "Band": "(0, 20]", "Ratio": None, "Parts": "[1]",
        "Exact": 0.1, "Nothing": None,
    }  # fmt: skip
    assert "infinite in 1 of" in project("run").out


def test_declared_columns_decide_order_and_type_and_others_draw_a_warning(project):
    body = (
        'return pd.DataFrame({"more": [1, 2], "n": [1.0, None], "day": pd.to_datetime(["2025-01-31", None])})'
    )
    python_node(project, "source.made", body, 'columns={"Day": "date", "N": "integer"}', top=PANDAS)
    assert list(column_types(project, "made").items()) == [
        ("Day", "date"),
        ("N", "integer"),
        ("more", "integer"),
    ]
    assert "undeclared-column" in project("run").out


@pytest.mark.parametrize(
    ("result", "code", "words"),
    [
        ('pd.DataFrame({"M": [1]})', "undelivered-column", "`N`"),
        ('pd.DataFrame({"N": [1.5]})', "type-mismatch", "1.5"),
        ('pd.DataFrame({"N": ["1"]})', "type-mismatch", "string"),
        ('pd.DataFrame({"N": [1, "a"]})', "invalid-result", "`N`"),
        ('pd.DataFrame({"N": [1], "n": [1]})', "column-exists", "`n`"),
        ("None", "invalid-result", "nothing"),
        ("sys.exit(0)", "python-failed", "SystemExit"),
        ("os._exit(0)", "python-failed", "exit code 0"),
        ("__import__('duckdb')", "missing-package", "duckdb"),
    ],
)
def test_a_run_fails_unless_the_declared_columns_are_delivered(project, result, code, words):
    python_node(
        project,
        "source.made",
        f"return {result}",
        'columns={"N": "integer"}',
        top=f"import os, sys; {PANDAS}",
    )
    error = run_error(project)
    assert (error["code"], error["node"]) == (code, "source.made")
    assert words in error["message"]


def test_a_failure_shows_the_users_own_line_and_what_was_printed(project):
    top = "def column(rows):\n    return rows['Amont']"
    arguments = '\n    columns={"Id": "string"},\n'
    python_node(
        orders(project),
        "transform.bad",
        'print("so far")\ncolumn(ctx.ref("source.orders"))',
        arguments,
        top,
        draft=True,
    )
    error = only_error(project("dry-run", "--format", "json", code=1))
    assert (error["file"], error["line"]) == (".seeknal/drafts/draft_transform_bad.py", 6)
    assert (error["message"], error["excerpt"]) == ("KeyError: 'Amont'", "    return rows['Amont']")
    assert "called from line 12" in error["help"]
    assert "so far" in error["help"]


def test_dry_run_uses_a_sample_offers_the_columns_and_leaves_nothing_behind(project):
    project.source("orders", {"N": "integer"}, [[number] for number in range(2500)])
    project.source("lookup", {"N": "integer"}, [[number] for number in range(1500)])
    body = """
        rows, lookup = ctx.ref("source.orders"), ctx.ref("source.lookup")
        seen = {"Seen": [len(rows)], "Lookup": len(lookup), "Late": rows.N.max() > 2400}
        return pd.DataFrame(seen).assign(Dry=ctx.dry_run)
    """
    python_node(project, "transform.count", body, top=PANDAS, draft=True)
    before = project.contents()
    text = project("dry-run").out
    assert "1,000 of 2,500 rows" in text
    assert 'columns={\n    "Seen": "integer",' in text
    [draft] = project("dry-run", "--format", "json").json["drafts"]
    assert draft["rows"] == [{"Seen": 1000, "Lookup": 1500, "Late": True, "Dry": True}]
    assert project.contents() == before
    project("apply", "--yes")
    assert project.rows("count") == [{"Seen": 2500, "Lookup": 1500, "Late": True, "Dry": False}]


@pytest.mark.parametrize("has_data", [True, False])
def test_dry_run_fails_if_the_dependencies_do_not_resolve(project, has_data):
    python_node(orders(project), "transform.a", PASS, dependencies=["pandas<1", "pandas>2"], draft=True)
    if not has_data:
        (project.root / "data/orders.csv").unlink()
    assert only_error(project("dry-run", "--format", "json", code=1))["code"] == "unresolved-dependency"


def test_a_node_runs_again_exactly_when_its_rows_may_differ(project, monkeypatch):
    project.write("savflow.yml", "name: T\nparameters: {rate: 0.5, since: 2025-01-01, other: x}\n")
    body = """
        assert ctx.params["since"].year == 2025
        return ctx.ref("source.orders").assign(Fee=ctx.params["rate"], Unit=os.getenv("UNIT"))
    """
    file = python_node(orders(project), "transform.fee", body, top="import os")
    assert "transform.fee" in ran(project)
    file.write_text(file.read_text().replace("@transform()", "# Why.\n@transform(title='Fees')"))
    assert ran(project, "--param", "other=y") == []
    assert ran(project, "--param", "rate=2") == ["transform.fee"]
    monkeypatch.setenv("UNIT", "EUR")
    assert ran(project) == ["transform.fee"]
    file.write_text(file.read_text().replace('["rate"]', '["rate"] * 3'))
    assert ran(project) == ["transform.fee"]
    assert project.rows("fee")[0]["Fee"] == 1.5


@pytest.mark.parametrize(("arguments", "cached"), [("files=['data/rat*.csv']", True), ("cache=False", False)])
def test_a_node_may_name_its_files_or_turn_its_cache_off(project, arguments, cached):
    project.write("data/rates.csv", "Rate\n1\n")
    python_node(project, "source.rates", 'return pd.read_csv("data/rates.csv")', arguments, top=PANDAS)
    project.node("destination.report", "input: source.rates\nfile: report.csv")
    project("run")
    assert ("its `cache` is off" not in project("plan").out) == cached == (ran(project) == [])
    project.write("data/rates.csv", "Rate\n2\n")
    project("run")
    assert lines(project) == ["2"]


def test_a_file_can_take_the_place_of_a_python_source(project):
    python_node(project, "source.rates", "raise ConnectionError", 'columns={"Code": "string"}')
    project.node("destination.report", "input: source.rates\nfile: report.csv")
    project.write("saved.csv", "Code\n007\n")
    project("run", "--source", "rates=saved.csv")
    assert lines(project) == ["007"]


def test_what_a_node_prints_is_reported_and_spoils_no_json(project, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "s3cr3t-value")
    python_node(
        orders(project), "transform.a", f"print('with', os.environ['API_TOKEN'])\n{PASS}", top="import os"
    )
    assert run(project)["transform.a"]["printed"] == ["with ***"]


@posix_only
def test_the_time_limit_ends_the_node_and_what_it_started(project):
    python_node(project, "source.slow", LINGER, "timeout=5")
    assert run_error(project)["code"] == "timed-out"
    assert (project.root / "ready").exists()
    FileLock(project.root / "held").acquire(timeout=30)


@posix_only
def test_a_node_does_not_outlive_a_killed_run(project):
    python_node(project, "source.slow", LINGER)
    with subprocess.Popen([*SAVFLOW, "run"], cwd=project.root) as process:
        while process.poll() is None and not (project.root / "ready").exists():
            time.sleep(0.05)
        process.kill()
    assert (project.root / "ready").exists()
    FileLock(project.root / "held").acquire(timeout=30)


def test_an_environment_is_made_once_under_concurrent_use_and_mended_if_half_made(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path))
    with ThreadPoolExecutor(3) as pool:
        [interpreter] = set(pool.map(lambda _: interpreter_with(["six"], ">=3.11", print), range(3)))
    (interpreter.parent.parent / "savflow-dependencies.txt").unlink()
    said = []
    for _ in range(2):
        assert interpreter_with(["six"], None, said.append) == interpreter
    assert said == ["installing `six`"]
    subprocess.run([interpreter, "-c", "import six"], check=True)


def test_asking_ctx_for_what_it_lacks_says_what_it_has(project):
    python_node(orders(project), "transform.bad", 'ctx.get_param("floor")\n' + PASS)
    assert "`ctx` has no `get_param`; it has `ref(…)`, `params[…]`" in project("run", code=1).text
