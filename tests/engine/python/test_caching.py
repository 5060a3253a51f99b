"""A Python node is reused only while all that it was seen to read is unchanged."""

import hashlib
import os
import shutil

import pytest

from python_files import custom_node, python_node
from rate_nodes import READERS, inputs, rate, rate_node, save, traced, why
from runs import ran
from support import Folder, files_in


@traced
@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("r.csv", "pd.concat(map(pd.read_csv, ['data/r.csv'])).Rate[0]"),
        ("r.csv", "os.chdir('data'); int(np.loadtxt('../data/r.csv', skiprows=1))"),
        ("r.csv", "import polars; polars.scan_csv('data/*.csv').collect().item()"),
        ("r.csv", "import ctypes; os.read(ctypes.CDLL(None).open(b'data/r.csv', 0), 6)[5:].decode()"),
        ("r.parquet", "pd.read_parquet('data').Rate[0]"),
        ("r.arrow", "import pyarrow as pa; pa.ipc.open_file(pa.memory_map('data/r.arrow')).read_all()[0][0]"),
        ("r.xlsx", "from python_calamine import load_workbook as load; "
         "load('data/r.xlsx').get_sheet_by_index(0).to_python()[1][0]"),
    ],
)  # fmt: skip
def test_a_file_is_seen_whatever_reads_it(project, name, body):
    rate_node(project, body, dependencies=READERS)
    path = save(project, name, 2)
    assert rate(project) == "2"
    expected = {f"data/{name}": hashlib.sha256(path.read_bytes()).hexdigest()}
    assert inputs(project) == expected
    assert ran(project) == []
    assert inputs(project) == expected
    before = path.stat()
    os.utime(save(project, name, 5), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert why(project) == f"`data/{name}` changed"
    assert rate(project) == "5"


@traced
@pytest.mark.parametrize(
    ("name", "body", "reason"),
    [
        ("r.parquet", "import duckdb; duckdb.sql(\"FROM 'data/r.parquet'\").fetchall()[0][0]", "uses duckdb"),
        ("r.db", "import sqlite3; [[n]] = sqlite3.connect('data/r.db').execute('SELECT * FROM rates'); n",
         "opens a database (line 8)"),
        ("r.csv", "os.popen('tail -1 data/r.csv').read().strip()", "starts a program (line 8)"),
    ],
)  # fmt: skip
def test_cache_true_overlooks_what_cannot_be_checked_but_never_a_changed_file(project, name, body, reason):
    save(project, name, 2)
    rate_node(project, body, dependencies=READERS)
    assert rate(project) == "2"
    assert reason in why(project)
    rate_node(project, body, "cache=True", READERS)
    assert rate(project) == "2"
    assert ran(project) == []
    save(project, name, 5)
    assert rate(project) == "5"


@traced
@pytest.mark.parametrize(
    ("body", "first", "then"),
    [
        ("len(glob.glob('data/*.csv'))", "1", "2"),
        ("import polars; polars.scan_csv('data/*.csv').collect()['Rate'].sum()", "2", "7"),
        ("os.path.exists('data/new.csv')", "False", "True"),
        ("import pyarrow.fs as fs; fs.LocalFileSystem().get_file_info('data/new.csv').size", "None", "7"),
    ],
)
def test_a_new_file_is_seen_by_a_node_that_listed_its_folder_or_looked_for_it(project, body, first, then):
    save(project, "r.csv", 2)
    rate_node(project, body, dependencies=READERS)
    assert rate(project) == first
    project.write("elsewhere.csv", "")
    assert ran(project) == []
    save(project, "new.csv", 5)
    assert rate(project) == then


@traced
def test_a_files_date_counts_only_for_a_node_that_asked_for_it(project):
    os.utime(dated := save(project, "dated.csv", 1), (100, 100))
    read = save(project, "r.csv", 2)
    rate_node(project, "int(open('data/r.csv').read()[5:]) * int(os.path.getmtime('data/dated.csv'))")
    assert rate(project) == "200"
    os.utime(read, (5, 5))
    assert ran(project) == []
    os.utime(dated, (300, 300))
    assert rate(project) == "600"


@traced
def test_what_a_node_reads_may_depend_on_what_it_read_and_on_a_link(project):
    project.write("choice", "a")
    for name, value in {"a": 1, "b": 2, "c": 3}.items():
        save(project, f"{name}.csv", value)
    rate_node(project, "pd.read_csv(f'data/{open(\"choice\").read()}.csv').Rate[0]")
    assert rate(project) == "1"
    project.write("choice", "latest")
    (link := project.root / "data/latest.csv").symlink_to("b.csv")
    assert rate(project) == "2"
    save(project, "a.csv", 9)
    assert ran(project) == []
    link.unlink()
    link.symlink_to("c.csv")
    assert project.rows("kept") == [{"Rate": "3"}]
    assert rate(project) == "3"


@traced
def test_each_node_in_a_chain_is_reused_until_its_own_file_or_its_input_changes(project):
    save(project, "a.csv", 2)
    save(project, "b.csv", 10)
    rate_node(project, "pd.read_csv('data/a.csv').Rate[0]")
    body = "return inputs[0].select(pl.col('Rate').cast(int) * pl.read_csv('data/b.csv').item())"
    custom_node(project, "times", "inputs: [filter.kept]", body=body)
    project.node("destination.report", "input: custom.times\nfile: report.csv")
    assert (rate(project), ran(project)) == ("20", [])
    save(project, "b.csv", 100)
    assert ran(project) == ["custom.times", "destination.report"]
    save(project, "a.csv", 3)
    assert why(project, "custom.times") == "filter.kept changed"
    assert (rate(project), ran(project)) == ("300", [])
    for rows in files_in(project.root, "target/cache/results/*.parquet"):
        rows.unlink()
    assert (rate(project), ran(project)) == ("300", [])


@pytest.mark.parametrize("arguments", ["", "cache=False"])
def test_an_edit_to_an_imported_module_is_seen_even_within_one_second(project, arguments):
    rate_node(project, "sys.path.append('lib'); import rates; rates.RATE", arguments)
    for value in "25":
        os.utime(project.write("lib/rates.py", f"RATE = {value}\n"), (100, 100))
        assert rate(project) == value


@pytest.mark.parametrize(
    "body", ["os.path.expandvars('$' + 'RATE')", "dict(os.environ).get('RATE', '$RATE')"]
)
def test_a_variable_is_seen_however_it_is_named_and_its_value_is_not_stored(project, monkeypatch, body):
    monkeypatch.delenv("RATE", raising=False)
    rate_node(project, f"len({body})")
    assert (rate(project), ran(project)) == ("5", [])
    monkeypatch.setenv("RATE", "very-private")
    assert why(project) in ("`RATE` changed", "an environment variable changed")
    assert rate(project) == "12"
    assert not any(b"very-private" in content for content in project.contents().values())


def test_a_secret_that_is_tried_as_a_path_is_not_stored(project, monkeypatch):
    monkeypatch.setenv("API_KEY", "very-private")
    rate_node(project, "os.path.exists(os.environ['API_KEY'])")
    assert rate(project) == "False"
    assert not any(b"very-private" in content for content in project.contents().values())


@traced
def test_a_copy_of_a_project_looks_at_its_own_files(project, tmp_path):
    save(project, "r.csv", 2)
    rate_node(project, "pd.read_csv('data/r.csv').Rate[0]")
    project("run")
    copy = Folder(shutil.copytree(project.root, tmp_path / "copy"))
    save(copy, "r.csv", 5)
    assert rate(copy) == "5"


@pytest.mark.parametrize(
    ("body", "arguments", "reason"),
    [
        ("pd.DataFrame({'N': [1, 1]}).groupby('N').size().item()", "", "unchanged"),
        ("pd.read_csv('data/r.csv').Rate[0]", "files=['data/r.csv']", "unchanged"),
        ("pd.read_csv('data/r.csv').Rate[0]", "", "it uses files"),
        ("pd.read_parquet('data/parts').Rate[0]", "", "it uses files"),
        ("from pyarrow import csv; csv.read_csv('data/r.csv')[0][0]", "", "it uses pyarrow"),
        ("import polars; polars.Series([2]).item()", "", "it uses "),
    ],
)
def test_with_no_trace_a_node_is_cached_only_if_it_keeps_to_pandas_and_its_named_files(
    project, monkeypatch, body, arguments, reason
):
    monkeypatch.setattr("savflow.engine.python.child.architecture", lambda: None)
    save(project, "r.csv", 2)
    save(project, "parts/r.parquet", 2)
    rate_node(project, body, arguments, READERS)
    assert rate(project) == "2"
    assert why(project).startswith(reason)


def test_pandas_is_loaded_before_tracing_starts_for_a_node_that_reads_an_input(project):
    """Tracing its import would slow the node down."""
    project.source("t", {"N": "integer"}, [[1]])
    body = 'loaded = "pan" "das" in sys.modules; return ctx.ref("source.t").assign(N=loaded)'
    python_node(project, "transform.loaded", body, top="import sys")
    project.node("destination.report", "input: transform.loaded\nfile: report.csv")
    assert rate(project) == "true"
