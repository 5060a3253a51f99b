"""Whole projects under awkward text, awkward folders and a damaged `target/`."""

import json
import re
import shlex
import shutil
import socket
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import Folder, files_in, savflow

AWKWARD = (
    "=-a'b\"c`d\\ ../x </script><script>x</script> **m** %s {} $name \x1b[31m\x00\x9b\u202e\u200f\r\n# z"
)
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200f\u202e]")


@pytest.fixture
def sales(tmp_path):
    savflow("init", "sales", cwd=tmp_path)
    return Folder(tmp_path / "sales")


def products(project):
    for command in ("build", "run", "test", "view"):
        project(command)
    names = ("workflow.json", "IMPORT.md", "view.html", "outputs/report.csv")
    return {name: (project.root / "target/dev" / name).read_bytes() for name in names}


def suggested(result):
    return shlex.split(result.out.rpartition("Next: ")[2], comments=True)


def test_awkward_text_stays_text_from_draft_to_import(project, tmp_path):
    quoted = json.dumps(AWKWARD)
    project.commit()
    project.write("savflow.yml", f"name: {quoted}\nparameters: {{p: {quoted}}}\n")
    project.source("s", {"k": "string"}, [[AWKWARD]])
    wording = f"title: {quoted}\ndescription: {quoted}\nowner: {quoted}\ntags: [{quoted}]\n"
    project.draft("transform.t", f"{wording}input: source.s\nedits: [{{add: {quoted}, formula: '@p'}}]")
    project.draft("destination.o", f"{wording}input: transform.t\nescape_formulas: true")
    commands = (
        "dry-run; apply --yes --commit; run; build; inspect t; ls; history; diff HEAD~1; "
        "diff HEAD~1 --format markdown; lineage t --format mermaid; view; view --out v.svg"
    )
    for command in commands.split("; "):
        assert not CONTROL.search(project(*command.split()).text), command
    assert not CONTROL.search(project("import", "target/dev/workflow.json", tmp_path / "again").text)
    assert not CONTROL.search(project("run", "--param", "\x07\u202e", code=2).text)
    assert not CONTROL.search(project.git("log", "--format=%B") + project.read("target/dev/IMPORT.md"))
    assert not re.search("<script>x|[\x00\x1b]", project.read("target/dev/view.html"))
    assert not ElementTree.parse(project.root / "v.svg").findall(".//{*}script")
    assert project.rows("o") == [{"k": AWKWARD, AWKWARD: AWKWARD}]


@pytest.mark.parametrize("body", ['file: "{k}.csv"', 'subfolder: "{k}"', 'file: a.xlsx\ntab: "{k}"'])
def test_no_value_leads_a_file_out_of_the_output_folder(project, tmp_path, body):
    values = ["../../../a", "..", "..\\b", str(tmp_path / "c"), "CON", ".git", "x" * 400, AWKWARD]
    project.source("s", {"k": "string", "n": "integer"}, [[value, 1] for value in values])
    project.node("destination.o", f"input: source.s\nescape_formulas: true\n{body}")
    project("run")
    written = [file for file in tmp_path.rglob("*") if file.suffix in (".csv", ".xlsx") and file.stem != "s"]
    assert len(written) == (1 if "tab" in body else len(values))
    assert all(file.is_relative_to(project.root / "target/dev/outputs") for file in written)


def test_the_suggested_command_is_about_the_same_workflow(sales):
    sales.write("savflow.yml", sales.read("savflow.yml") + "environments: {prod: {}}\n")
    sales.commit()
    options = ["--env", "prod", "--param", "min_net=500"]
    for command in (["check"], ["plan"], ["run"], ["inspect", "report"], ["view"]):
        following = suggested(sales(*command, *options))
        assert following[-4:] == options
        sales(*following[1:])
    sales.write("seeknal/filters/large.yml", sales.read("seeknal/filters/large.yml").replace(">", "<"))
    sales.commit()
    assert suggested(sales("diff", "HEAD~1", "HEAD")) == ["savflow", "diff", "HEAD~1", "HEAD", "--data"]


def test_a_suggested_path_is_never_read_as_an_option(sales, tmp_path):
    sales("build", "--out", tmp_path / "-it's.json")
    assert not suggested(savflow("init", "./-a b", cwd=tmp_path))[1].startswith("-")
    savflow(*suggested(savflow("check", "./-it's.json", cwd=tmp_path))[1:], "new", cwd=tmp_path)


def test_a_project_saved_on_windows_and_moved_gives_the_same_bytes(sales, tmp_path):
    expected = products(sales)
    moved = Folder(tmp_path / "l'année [2026] {a,b} %s $x")
    shutil.move(sales.root, moved.root)
    for path, content in moved.contents().items():
        if path.endswith((".yml", ".csv")) and not path.startswith("target/"):
            lines = content.decode("utf-8-sig").splitlines()
            moved.write(path, "".join(f"{line}\r\n" for line in lines).encode("utf-8-sig"))
    assert products(moved) == expected


def test_no_damage_under_target_changes_a_result(sales):
    expected = products(sales)
    for damage in (lambda old: old[: len(old) // 2], lambda old: bytes(len(old)), bytes.swapcase):
        for file in filter(Path.is_file, files_in(sales.root, "target/**/*")):
            file.write_bytes(damage(file.read_bytes()))
        assert products(sales) == expected


def test_a_url_is_refused_without_a_connection(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.csv"
        project.node("source.s", f"path: {url}\ncolumns: {{a: string}}")
        assert "missing-data" in project("inspect", "s", code=1).text
        project.source("s", {"a": "string"})
        query = f"SELECT * FROM ref('source.s'), read_csv('{url}')"
        project.node("transform.t", f"inputs: [source.s]\nsql: {query}")
        assert "outside-inputs" in project("inspect", "t", code=1).text
        with pytest.raises(BlockingIOError):
            listener.accept()
