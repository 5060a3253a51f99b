"""A Python node whose result cannot be known to be the same runs every time."""

import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from python_files import python_node
from rate_nodes import READERS, TOP, inputs, rate, rate_node, save, traced, why
from runs import ran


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
