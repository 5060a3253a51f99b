import sys
from types import SimpleNamespace

from runs import ran, run, sales
from savflow.engine import handlers
from savflow.engine.results import result_in
from savflow.steps.filter import Filter


class Halves(handlers.Handler):
    """Stands in for the filter: the first row on one branch, and the others on the second."""

    version = calls = 0

    def logic_key(self, step, workflow):
        return self.version

    def run(self, step, job):
        self.calls += 1
        [rows] = job.inputs
        job.report.warning("tie-decided", "split by position")
        branches = {}
        for branch, cut in {"": "LIMIT 1", "false": "OFFSET 1"}.items():
            path = job.database.scratch()
            job.database.save(f"{rows.select()} {cut}", path)
            branches[branch] = result_in(job.database, path, rows.columns)
        return branches


def test_a_handler_runs_once_for_all_its_branches_and_adds_to_the_cache_key(project, engine, monkeypatch):
    handler = Halves()
    monkeypatch.setitem(sys.modules, "savflow.engine.halves", SimpleNamespace(HANDLER=handler))
    monkeypatch.setitem(handlers.HANDLERS, "Filter", "halves")
    sales(project).node("summarize.rest", "input: filter.large.false\naggregates: {Total: SUM(Amount)}")
    assert run(project, "--engine", engine)["filter.large"]["branches"] == {"false": 2}
    assert project.rows("rest", "--engine", engine) == [{"Total": 550}]
    assert "split by position" in project("run", "--engine", engine).out
    assert handler.calls == 1
    handler.version = 1
    assert "filter.large" in ran(project, "--engine", engine)
    assert handler.calls == 2


def test_a_local_step_that_feeds_savant_is_written_as_a_dataset_to_upload(project, monkeypatch):
    monkeypatch.setattr(Filter, "local", True)
    assert "To upload to Savant" in sales(project)("run").out
    assert project.read("target/dev/upload/filter.large.csv") == "Id,Amount\n2,50.0\n3,500.0\n"


def test_a_file_that_savant_cannot_read_gets_a_clean_copy(project):
    project.write("data/orders.jsonl", '{"Id": 1}\n')
    project.node("source.orders", "path: data/orders.jsonl\ncolumns: {Id: integer}")
    for _ in range(2):
        [upload] = project("run", "--format", "json").json["uploads"]
        copy = project.root / upload["path"]
        assert copy.read_text() == "Id\n1\n"
        copy.unlink()
