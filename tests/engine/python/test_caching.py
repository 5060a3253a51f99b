"""A Python node is reused only while all that it was seen to read is unchanged."""

import hashlib
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

from python_files import custom_node, python_node
from runs import OUTPUTS, lines, ran
from savflow import Project
from support import SAVFLOW, Folder, files_in

traced = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports a process's system calls")
READERS = ["polars", "duckdb", "python-calamine"]
TOP = "import glob, os, pathlib, random, sys, time; import numpy as np, pandas as pd"


def rate_node(project, body, arguments="", dependencies=()):
    """`body` starts on line 8, and its last statement gives the one value of report.csv."""
    *statements, value = body.split("; ")
    code = "; ".join([*statements, f"return pd.DataFrame({{'Rate': [str({value})]}})"])
    python_node(project, "source.rate", code, arguments, top=TOP, dependencies=dependencies)
    project.node("filter.kept", 'input: source.rate\nwhere: Rate != ""')
    project.node("destination.report", "input: filter.kept\nfile: report.csv")


def rate(project, *options):
    project("run", *options)
    [line] = lines(project)
    return line


def why(project, node="source.rate"):
    [plan] = [it for it in project("plan", "--format", "json").json["nodes"] if it["node"] == node]
    return plan["reason"]


def inputs(project):
    return {it["path"]: it["sha256"] for it in json.loads(project.read(f"{OUTPUTS}/manifest.json"))["inputs"]}


def save(project, name, value):
    """A table with one `Rate`, in the format that the name asks for."""
    path, table = project.write(f"data/{name}", f"Rate\n{value}\n"), pa.table({"Rate": [value]})
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(table, path)
    elif path.suffix == ".arrow":
        pyarrow.feather.write_feather(table, path)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        book.active["A1"], book.active["A2"] = "Rate", str(value)
        book.save(path)
    elif path.suffix == ".db":
        path.unlink()
        with closing(sqlite3.connect(path)) as database:
            database.execute(f"CREATE TABLE rates AS SELECT {value} AS Rate")
    return path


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


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("time.time()", "reads the clock (line 8)"),
        ("from datetime import date; date.today()", "reads the clock (line 8)"),
        ("pd.to_datetime('today')", "reads the clock (line 8)"),
        ("np.datetime64('now')", "reads the clock"),
        ("os.fstat(os.open('savflow.yml', os.O_RDONLY)).st_mtime", "an open file's date (line 8)"),
        ("random.random()", "no seed"),
        ("n = random.random(); random.seed(1); n", "no seed"),
        ("random.Random().random()", "no seed (line 8)"),
        ("import uuid; uuid.uuid4()", "no seed (line 8)"),
        ("pd.Series([1, 2]).sample(1).item()", "no seed"),
        ("np.random.default_rng().random()", "no seed (line 8)"),
        ("np.random.RandomState().rand()", "no seed"),
        pytest.param("import polars; polars.Series([1, 2]).shuffle()[0]", "no seed (line 8)", marks=traced),
        pytest.param("open('/dev/urandom', 'rb').read(4).hex()", "reads `/dev/urandom`", marks=traced),
        pytest.param("import ctypes; ctypes.CDLL(None).system(b'true')", "starts a program", marks=traced),
    ],
)
def test_plan_says_why_a_node_always_runs(project, body, reason):
    rate_node(project, body, dependencies=READERS)
    project("run")
    assert reason in why(project)
    assert why(project).endswith("so it always runs")
    assert why(project, "filter.kept") == "source.rate changed"


@traced
def test_seeds_dates_logs_and_temporary_files_do_not_keep_a_node_from_the_cache(project):
    body = [
        "import logging, polars, tempfile",
        "random.seed(1); random.random(); random.Random(2).random()",
        "np.random.seed(1); np.random.rand(); np.random.default_rng(1).random()",
        "pd.Series([1, 2]).sample(1, random_state=1); polars.Series([1, 2]).sample(1, seed=1)",
        "pd.to_datetime(['31 Jan 2025']).tz_localize('Europe/Paris').strftime('%b')",
        "logging.warning('late'); open('log.txt', 'a').write('ran')",
        "folder = tempfile.TemporaryDirectory(); path = pathlib.Path(folder.name, 'rate')",
        "path.write_text('2'); text = path.read_text(); folder.cleanup(); text",
    ]
    rate_node(project, "; ".join(body), dependencies=READERS)
    assert (rate(project), ran(project), inputs(project)) == ("2", [], {})
    assert project.read("log.txt") == "ran"


def test_a_node_that_uses_the_network_runs_every_time(project):
    answers = iter(b"25")

    class Rates(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n%c" % next(answers))

    with HTTPServer(("127.0.0.1", 0), Rates) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            connect = f"link = __import__('http.client').client.HTTPConnection(*{server.server_address})"
            rate_node(project, f"{connect}; link.request('GET', '/'); link.getresponse().read().decode()")
            assert (rate(project), rate(project)) == ("2", "5")
        finally:
            server.shutdown()
    assert why(project) == "it uses the network (line 8), so it always runs"


@traced
def test_a_connection_from_compiled_code_is_seen(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1].to_bytes(2, "big")
        address = socket.AF_INET.to_bytes(2, sys.byteorder) + port + socket.inet_aton("127.0.0.1") + bytes(8)
        rate_node(
            project, f"import ctypes; c = ctypes.CDLL(None); c.connect(c.socket(2, 1, 0), {address}, 16)"
        )
        assert rate(project) == "0"
    assert why(project) == "it uses the network, so it always runs"


@traced
@pytest.mark.parametrize("undone", [False, True])
def test_a_file_that_changes_while_the_node_runs_leaves_nothing_in_the_cache(project, undone):
    def meanwhile():
        deadline = time.monotonic() + 120
        for stage, value in {"first": 5, "second": 2 if undone else 5}.items():
            while not (project.root / stage).exists() and time.monotonic() < deadline:
                time.sleep(0.01)
            save(project, "r.csv", value)
            (project.root / stage).write_text("go on")

    top = """
def rate(stage):
    found, signal = pd.read_csv("data/r.csv").Rate[0], os.open(stage, os.O_CREAT | os.O_TRUNC | os.O_RDWR)
    while not os.read(signal, 1):
        time.sleep(0.01)
    return found
"""
    body = "return pd.DataFrame({'Rate': [rate('first') + rate('second')]})"
    python_node(project, "source.total", body, "cache=True, timeout=120", top=TOP + top)
    project.node("destination.report", "input: source.total\nfile: report.csv")
    save(project, "r.csv", 2)
    with ThreadPoolExecutor() as pool:
        pool.submit(meanwhile)
        assert rate(project) == "7"
    assert why(project, "source.total") == "`data/r.csv` changed while it ran"


@traced
@pytest.mark.parametrize(
    "body",
    [
        "file = pathlib.Path('count'); text = file.read_text(); file.write_text(text + 'x'); len(text) + 1",
        "file = open('count', 'a'); file.write('x'); file.close(); len(open('count').read())",
    ],
)
def test_a_node_that_changes_what_it_reads_runs_every_time(project, body):
    project.write("count", "")
    rate_node(project, body)
    assert (rate(project), rate(project)) == ("1", "2")


@traced
def test_a_copy_of_a_project_looks_at_its_own_files(project, tmp_path):
    save(project, "r.csv", 2)
    rate_node(project, "pd.read_csv('data/r.csv').Rate[0]")
    project("run")
    copy = Folder(shutil.copytree(project.root, tmp_path / "copy"))
    save(copy, "r.csv", 5)
    assert rate(copy) == "5"


@traced
def test_no_run_writes_over_a_file_that_a_node_was_seen_to_read(project):
    save(project, "report.csv", 2)
    rate_node(project, "pd.read_csv('data/report.csv').Rate[0] + 1")
    for _ in ("before it is known", "from the cache"):
        assert "output-clash" in project("run", "--out", "data", code=1).text
    assert project.read("data/report.csv") == "Rate\n2\n"


@traced
def test_watch_runs_again_when_a_file_that_a_node_read_changes(project):
    save(project, "r.csv", 2)
    rate_node(project, "pd.read_csv('data/r.csv').Rate[0]")
    report = project.root / OUTPUTS / "report.csv"
    with subprocess.Popen([*SAVFLOW, "watch", "--run"], cwd=project.root, stdout=subprocess.DEVNULL) as watch:
        try:
            for value in (2, 5):
                save(project, "r.csv", value)
                deadline = time.monotonic() + 30
                while not (report.exists() and lines(project) == [str(value)]):
                    assert time.monotonic() < deadline
                    time.sleep(0.05)
        finally:
            watch.kill()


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


@traced
def test_watch_runs_only_once_when_a_node_is_first_seen_to_read_a_file(project):
    save(project, "r.csv", 2)
    rate_node(project, "pd.read_csv('data/r.csv').Rate[0]")
    time.sleep(0.1)  # a file saved just as a run starts rightly gets a second run
    stop, outcomes = threading.Event(), []
    for outcome in Project(project.root).watch(run=True, stop=stop):
        outcomes.append(type(outcome).__name__)
        if outcomes == ["Rebuilt", "RunReport"]:
            threading.Timer(3, stop.set).start()
    assert outcomes == ["Rebuilt", "RunReport"]
    assert lines(project) == ["2"]


def test_pandas_is_loaded_before_tracing_starts_for_a_node_that_reads_an_input(project):
    """Tracing its import would slow the node down."""
    project.source("t", {"N": "integer"}, [[1]])
    body = 'loaded = "pan" "das" in sys.modules; return ctx.ref("source.t").assign(N=loaded)'
    python_node(project, "transform.loaded", body, top="import sys")
    project.node("destination.report", "input: transform.loaded\nfile: report.csv")
    assert rate(project) == "true"
