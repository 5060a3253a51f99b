import os
import random
import shutil
import subprocess
import sys

import pytest

from runs import OUTPUTS, lines, ran, sales
from savflow.engine import cache
from support import Folder

EVERYTHING = ["source.orders", "filter.large", "summarize.total", "destination.report"]


@pytest.fixture(params=["small files", "large files"])
def any_size(request, monkeypatch):
    """Large files are known by their times, where small ones are hashed."""
    if request.param == "large files":
        monkeypatch.setattr(cache, "_LARGE_FILE_BYTES", 0)


def stored(project, pattern="*"):
    return sorted((project.root / "target/cache/results").glob(pattern))


def test_a_changed_parameter_runs_what_follows_it(project):
    assert ran(sales(project)) == EVERYTHING
    assert ran(project, "--param", "least=100") == EVERYTHING[1:]
    assert lines(project) == ["500"]
    assert ran(project) == ["destination.report"]
    assert lines(project) == ["550"]


def test_new_data_with_the_same_size_and_time_is_noticed(project, any_size):
    file = sales(project, [11, 20]).root / "data/orders.csv"
    project("run")
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"20", b"90"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    project("run")
    assert lines(project) == ["101"]


def test_touching_rewording_and_line_ends_run_nothing(project):
    sales(project)("run")
    (project.root / "data/orders.csv").touch()
    file = project.node(
        "filter.large", "# Why.\nwhere: Amount  >  @least\ntitle: Big ones\ninput: source.orders"
    )
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert ran(project) == []
    assert ran(project, "--full") == EVERYTHING


def test_only_what_reads_the_clock_depends_on_it(project):
    sales(project).node("transform.dated", "input: filter.large\nedits: [{add: Day, formula: TODAY()}]")
    project.node("filter.dated", "input: transform.dated\nwhere: Id = 2")
    project.node("destination.dated", "input: filter.dated\nfile: dated.csv")
    project("run", "--as-of", "2025-01-31")
    assert ran(project, "--as-of", "2025-01-31 18:00:00") == []
    assert ran(project, "--as-of", "2025-02-28") == ["transform.dated", "filter.dated", "destination.dated"]
    assert lines(project, "dated.csv") == ["2,50,2025-02-28"]
    assert '"as_of": "2025-02-28"' in project.read(f"{OUTPUTS}/manifest.json")


def test_recorded_results_are_part_of_the_key(project):
    sales(project, [50]).node(
        "gen_ai.ask", "input: source.orders\nprompt: Why?\nsend: [Id]\nrecorded: data/answers.csv"
    )
    for answer in ("yes", "no"):
        project.write("data/answers.csv", f"Id,AI Answer\n1,{answer}\n")
        assert project.rows("ask")[0]["AI Answer"] == answer


def test_another_version_of_savflow_uses_nothing_stored(project, monkeypatch):
    sales(project)("run")
    monkeypatch.setattr(cache, "code_fingerprint", lambda: "another")
    assert ran(project)[:3] == EVERYTHING[:3]


def test_damage_to_the_cache_or_the_state_never_changes_a_result(project, any_size):
    generator = random.Random(5)
    sales(project)
    for _ in range(12):
        least, total = generator.choice([(1, "555"), (10, "550"), (100, "500")])
        project("run", "--param", f"least={least}")
        assert lines(project) == [total]
        files = [*stored(project), project.root / "target/dev/run_state.json"]
        for file in generator.sample(files, 4):
            content = bytearray(file.read_bytes() or b" ")
            content[generator.randrange(len(content))] ^= 1
            other = generator.choice(files)
            swapped = other.read_bytes() if other.exists() else b"[]"
            file.write_bytes(generator.choice([content, content[: len(content) // 2], swapped]))
            if generator.random() < 0.2:
                file.unlink()


def test_a_moved_project_keeps_its_cache(project, tmp_path):
    sales(project)("run")
    moved = Folder(shutil.move(project.root, tmp_path / "l'année [2026]" / "c0=1"))
    assert ran(moved) == []
    assert ran(moved, "--param", "least=1") == EVERYTHING[1:]
    assert lines(moved) == ["555"]


def test_the_cache_stays_bounded_and_keeps_what_is_in_use(project, monkeypatch):
    monkeypatch.setattr(cache, "MOST_RECORDS", 8)
    sales(project)
    for least in range(12):
        project("run", "--param", f"least={least}")
        assert len(stored(project, "*.json")) <= 8
        assert len(stored(project, "*.parquet")) <= 5
    monkeypatch.setattr(cache, "MOST_BYTES", 1)
    monkeypatch.setattr(cache, "_GRACE_SECONDS", 0)
    for _ in range(3):
        project("run", "--full")
    assert len(stored(project, "*.parquet")) == 2
    assert ran(project) == []


def test_a_file_that_changes_while_it_is_read_is_not_cached(project, monkeypatch):
    from savflow.engine import reading

    def overtaken(*arguments, load=reading.load_source):
        project.write("data/orders.csv", "Id,Amount\n1,99\n")
        return load(*arguments)

    sales(project)
    with monkeypatch.context() as patch:
        patch.setattr(reading, "load_source", overtaken)
        assert "file-changed" in project("run", code=1).out
    sales(project)("run")
    assert lines(project) == ["550"]


def test_with_nothing_to_do_duckdb_is_not_loaded(project):
    sales(project)
    script = "import sys, savflow; savflow.Project().run(); print('duckdb' in sys.modules)"
    loaded = [subprocess.check_output([sys.executable, "-c", script], cwd=project.root) for _ in range(2)]
    assert [answer.strip() for answer in loaded] == [b"True", b"False"]
