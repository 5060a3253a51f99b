"""Every command that reads data takes the same options, and the commands that it prints repeat them."""

import re
import shlex
import subprocess
from datetime import date

import pytest

from savflow import Project, SavflowError
from savflow.commands.app import load_command
from savflow.commands.data_options import FLAGS
from savflow.engine.session import RunOptions
from support import SAVFLOW, Folder

JUNE = "data/Jo's june $x.csv"
SOURCE = ["--source", f"s={JUNE}"]
OPTIONS = [*SOURCE, "--param", "label=a 'b' `c`", "--env", "prod", "--as-of", "2025-06-30"]
OPTIONS += ["--memory-limit", "1GB"]
STAMP = 'input: source.s\nedits: [{add: Label, formula: "@label"}, {add: Day, formula: TODAY()}]'
ROW = {"Id": "june", "Label": "a 'b' `c`", "Day": "2025-06-30"}


@pytest.fixture
def shop(tmp_path):
    shop = Folder(tmp_path / "my shop")
    shop.write("savflow.yml", "name: Shop\nparameters: {label: none}\nenvironments: {prod: {}}\n")
    shop.source("s", {"Id": "string"}, [["may"]])
    shop.write(JUNE, "Id\njune\njune\n")
    shop.node("transform.stamped", STAMP)
    shop.node("destination.out", "input: transform.stamped")
    return shop


def from_outside(shop, *arguments, code=0):
    return Folder(shop.root.parent)("-C", shop.root.name, *arguments, code=code)


def next_line(result):
    return result.out.rpartition("Next: ")[2]


def pasted(shop, command):
    """What a shell prints for a command, typed in the folder above the project."""
    script = f'savflow() {{ {shlex.join(SAVFLOW)} "$@"; }}\n{command}'
    done = subprocess.run(["sh", "-c", script], cwd=shop.root.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "name", ["run", "plan", "inspect", "query", "dry-run", "test", "diff", "watch", "mcp"]
)
def test_each_takes_them_all(name):
    assert {flag for option in load_command(name).params for flag in option.opts} >= {*FLAGS.values()}


@pytest.mark.parametrize("format", ["text", "json"])
def test_the_command_that_a_failed_rule_prints_shows_its_violations(shop, format):
    shop.node("rule.once", "input: transform.stamped\nchecks: [{unique: Id}]")
    failed = from_outside(shop, "run", *OPTIONS, "--out", "data/06", "--format", format, code=1)
    help = failed.json["diagnostics"][0]["help"] if format == "json" else failed.out
    shown = pasted(shop, re.search("see the rows with `(.*)`", help)[1])
    assert len(re.findall("june +a 'b' `c` +2025-06-30", shown)) == 2


def test_plan_leads_to_the_run_that_it_planned_and_that_to_its_rows(shop):
    shop.node("destination.other", "input: source.s")
    planned = from_outside(shop, "plan", *OPTIONS, "--nodes", "out", "--out", "data/0 6", "--full")
    assert "--full" in next_line(planned)
    ran = pasted(shop, next_line(planned))
    assert sorted(file.name for file in (shop.root / "data/0 6").glob("*.csv")) == ["out.csv"]
    assert "june,a 'b' `c`,2025-06-30" in shop.read("data/0 6/out.csv")
    assert re.search("june +a 'b' `c` +2025-06-30", pasted(shop, ran.rpartition("Next: ")[2]))


def test_a_suggested_command_gets_only_the_options_that_it_takes(shop):
    shop.draft("sample.top", "input: source.s\nrows: 1")
    checked = from_outside(shop, "dry-run", *OPTIONS)
    assert shlex.split(next_line(checked)) == [
        "savflow",
        "-C",
        "my shop",
        "apply",
        *OPTIONS[4:6],
        *OPTIONS[2:4],
    ]
    viewed = from_outside(shop, "view", "--out", "page.html", "--env", "prod")
    assert next_line(viewed) == "savflow -C 'my shop' build --env prod\n"
    assert next_line(shop("inspect", "s", "--engine", "duckdb")) == "savflow run\n"


@pytest.mark.parametrize(
    "command",
    [
        "ls",
        "check",
        "history",
        "edit s",
        "lineage s",
        "mv out report",
        "draft sample x --input s",
        "init new",
    ],
)
def test_the_next_command_works_from_where_the_user_is(shop, command):
    assert pasted(shop, next_line(from_outside(shop, *command.split())))


def test_inspect_query_and_dry_run_read_the_file_that_is_named(shop):
    assert shop.rows("stamped", *OPTIONS) == [ROW, ROW]
    assert "june" in shop("inspect", "s", "--profile", *SOURCE).out
    shop.node("semantic_model.m", "input: source.s\nmeasures: [{name: n, agg: count}]")
    shop.node("metric.n", "model: semantic_model.m\nmeasure: n")
    assert shop("query", "--metrics", "n", *SOURCE, "--format", "json").json["rows"] == [{"n": 2}]
    shop.draft("sample.top", "input: transform.stamped\nrows: 1")
    assert shop("dry-run", *OPTIONS, "--format", "json").json["drafts"][0]["rows"] == [ROW]


def test_dry_run_takes_a_source_that_is_only_a_draft(shop):
    shop.draft("source.new", "columns: {Id: string}")
    assert "june" in shop("dry-run", "--source", f"new={JUNE}").out


@pytest.mark.parametrize(
    "command",
    ["run", "plan", "inspect s", "inspect s --schema", "dry-run", "test", "diff --data", "watch", "query"],
)
def test_a_name_that_is_no_source_is_refused(shop, command):
    assert "there is no node `ss`" in shop(*command.split(), "--source", f"ss={JUNE}", code=1).err
    assert "is not a source" in shop(*command.split(), "--source", f"out={JUNE}", code=1).err


@pytest.mark.parametrize("command", ["run --full", "inspect s", "dry-run", "test", "diff --data"])
def test_a_missing_file_or_a_bad_memory_limit_fails(shop, command):
    shop.draft("sample.top", "input: source.s\nrows: 1")
    shop.write("tests/a/s.csv", "Id\ncase\n")
    shop.write("tests/a/expected/s.csv", "Id\ncase\n")
    shop(*command.split())
    assert "no file `nope.csv`" in shop(*command.split(), "--source", "s=nope.csv", code=1).text
    assert "plenty" in shop(*command.split(), "--memory-limit", "plenty", code=1).text


def test_a_case_gives_way_to_the_options_but_does_not_record_them(shop):
    shop.write("tests/a/s.csv", "Id\ncase\n")
    shop.write("tests/a/case.yml", "as_of: 2020-01-01\nparameters: {label: own}\n")
    shop.write("tests/a/expected/out.csv", "Id,Label,Day\n" + "june,a 'b' `c`,2025-06-30\n" * 2)
    shop("test", *OPTIONS)
    before = shop.contents()
    for option in (SOURCE, OPTIONS[2:4], OPTIONS[6:8]):
        assert "--update" not in shop("test", *option, code=1).out
        assert option[0] in shop("test", "--update", *option, code=2).err
    with pytest.raises(SavflowError, match="cannot repeat"):
        Project(shop.root).test(update=True, options=RunOptions(as_of=date(2025, 6, 30)))
    assert shop.contents() == before

    shop.write("tests/b/s.csv", "Id\ncase\n")
    pasted(shop, next_line(from_outside(shop, "test", "a", code=1)))
    assert "case,own,2020-01-01" in shop.read("tests/a/expected/out.csv")
    assert not (shop.root / "tests/b/expected").exists()
    (shop.root / "tests/a/s.csv").unlink()
    assert "june" in shop("test", "a", *SOURCE, code=1).out


def sides(shop, *arguments):
    [found] = shop("diff", *arguments, "--data", "--format", "json").json["data"]
    return found["examples"]["removed"][0], found["examples"]["added"][0]


@pytest.mark.parametrize("name", ["s", "renamed"])
def test_both_sides_of_a_diff_get_the_options_across_a_rename_and_a_new_parameter(shop, name):
    shop.commit()
    shop("mv", "s", "renamed")
    shop.write("savflow.yml", shop.read("savflow.yml").replace("none", "none, days: 0"))
    stamped = "seeknal/transforms/stamped.yml"
    shop.write(stamped, shop.read(stamped).replace("TODAY()", """'DATE_ADD(TODAY(), @days, "day")'"""))
    options = ["--source", f"{name}={JUNE}", *OPTIONS[2:], "--param", "days=1"]
    assert sides(shop, "HEAD", *options) == (ROW, ROW | {"Day": "2025-07-01"})


def test_savant_files_as_sides_read_the_named_file_with_the_projects_layout(shop):
    shop.node("source.s", "path: data/s.csv\nskip_rows: 1\ncolumns: {Id: string}")
    shop.write(JUNE, "Id\nId\njune\n")
    shop("build", "--out", "old.json", "--param", "label=old")
    shop("build", "--out", "new.json", "--param", "label=new")
    for named in (["old.json", "new.json"], ["old.json", "--param", "label=x", "new.json"]):
        old, new = sides(shop, *named, *SOURCE)
        assert (old["Id"], old["Label"], new["Id"], new["Label"]) == ("june", "old", "june", "new")


def test_diff_against_a_file_reads_the_named_source(shop):
    shop.write("theirs.csv", "Id,Label,Day\n" + "june,a 'b' `c`,2025-06-30\n" * 2)
    assert pasted(
        shop, next_line(from_outside(shop, "diff", "--against", "theirs.csv", "--exit-code", *OPTIONS))
    )
    shop("diff", "--against", "theirs.csv", "--exit-code", *OPTIONS[2:], code=1)
    assert "need --data: --source" in shop("diff", *SOURCE, code=2).err


def test_a_projects_sources_give_way_to_those_of_one_run(shop):
    project = Project(shop.root, sources={"source.s": shop.root / JUNE})
    assert project.inspect("s").rows == [("june",), ("june",)]
    assert project.run().ok
    assert "june" in shop.read("target/dev/outputs/out.csv")
    assert project.run(sources={"s": shop.root / "data/s.csv"}).ok
    assert "june" not in shop.read("target/dev/outputs/out.csv")
