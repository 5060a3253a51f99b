"""The files that a Python node was seen to read are inputs: protected from runs, and watched."""

import subprocess
import threading
import time

from rate_nodes import rate_node, save, traced
from runs import OUTPUTS, lines
from savflow import Project
from support import SAVFLOW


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
