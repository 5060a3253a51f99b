"""`init`, `import`, `draft` and `build` trust no link and no snapshot, and replace no input."""

import os

import pytest

from savant_files import sales
from savflow import SavflowError, builders
from savflow.state.snapshots import Snapshots
from support import Folder


@pytest.fixture
def outside(tmp_path):
    folder = Folder(tmp_path / "outside")
    folder.write("mine", "Keep me\n")
    yield folder.root
    assert (os.listdir(folder.root), folder.read("mine")) == (["mine"], "Keep me\n")


def link(folder, path, to):
    (folder.root / path).parent.mkdir(parents=True, exist_ok=True)
    (folder.root / path).symlink_to(to)


@pytest.mark.parametrize("command", ["init", "import"])
@pytest.mark.parametrize("path", [".vscode", ".seeknal", ".seeknal/state", ".gitignore", "seeknal"])
def test_a_new_project_is_not_written_through_a_link(tmp_path, outside, command, path):
    folder = Folder(tmp_path / "new")
    link(folder, path, outside / "mine" if path == ".gitignore" else outside)
    before = sorted(os.listdir(folder.root))
    file = [sales().save(tmp_path / "x.json")] if command == "import" else []
    assert "unsafe-path" in folder(command, *file, code=1).text
    assert sorted(os.listdir(folder.root)) == before


@pytest.mark.parametrize("path", ["target", "target/dev"])
def test_a_build_is_not_written_through_a_linked_folder(project, outside, path):
    project.source("s", {"K": "string"})
    link(project, path, outside)
    assert "unsafe-path" in project("build", code=1).text


@pytest.mark.parametrize("name", ["workflow.json", "IMPORT.md"])
def test_a_build_replaces_a_linked_file_itself(project, outside, name):
    project.source("s", {"K": "string"})
    link(project, f"target/dev/{name}", outside / "mine")
    project("build")
    assert not (project.root / "target/dev" / name).is_symlink()


def test_a_draft_is_not_written_through_a_link(project, outside):
    link(project, ".seeknal/drafts", outside)
    assert "unsafe-path" in project("draft", "custom", "c", code=1).text


def test_a_flow_is_not_written_through_a_link(project, outside, monkeypatch):
    link(project, "tmp", outside)
    monkeypatch.chdir(project.root)
    with pytest.raises(SavflowError, match="is a link"):
        builders.write_workflow({"name": "Flow", "nodes": []})


@pytest.mark.parametrize(
    ("path", "elsewhere"),
    [
        ("data/in.json", "x.json"),
        ("data/*.json", "x.json"),
        ("x.json", "data/in.json"),
        ("same.json", "x.json"),
    ],
)
def test_out_does_not_replace_a_file_that_a_source_reads(project, path, elsewhere):
    data = project.write("data/in.json", '[{"K": "a"}]')
    link(project, "same.json", data)
    project.write("savflow.yml", f"name: T\nenvironments:\n  prod:\n    paths: {{source.s: {elsewhere}}}\n")
    project.node("source.s", f"path: {path}\ncolumns: {{K: string}}")
    assert "`source.s` reads" in project("build", "--out", "data/in.json", code=1).text
    assert data.read_text() == '[{"K": "a"}]'
    project("build", "--out", project.write("other.json", "{}"))


@pytest.mark.parametrize("params", [{}, ["a"], "a", {"a": [1]}, {"limit": None}])
def test_a_snapshot_is_a_merge_s_base_only_if_its_files_give_the_tag(project, tmp_path, params):
    project.write("savflow.yml", "name: T\nparameters: {limit: 5}\n")
    project.source("s", {"V": "integer"})
    project.node("filter.f", "input: source.s\nwhere: V > @limit")
    export = tmp_path / "export.json"
    tag = project("build", "--out", export, "--format", "json").json["tag"]
    snapshots = Snapshots(project.root)
    real = snapshots.latest("build")
    files = snapshots.files(real)
    files["seeknal/filters/f.yml"] = files["seeknal/filters/f.yml"].replace(b">", b"<")
    snapshots.take(files, "build", "nowhere", details={"tag": tag, "params": params, "secrets": params})
    snapshots.take(files, "build", details={"tag": tag, "params": params, "secrets": params})
    merged = project("import", export, "--format", "json").json
    assert (merged["base"], merged["drafts"]) == (f"the build {real.id}", [])
