"""An import leaves no secret where git would add it, and stores none if it is refused."""

import os

import pytest

from secret_flows import OTHER_TOKEN, TOKEN, calling, exported, holders, imported, request
from support import Folder


def committed_with(project, text):
    project.commit()
    tracked = project.git("ls-files", "-z").split("\0")
    return [path for path in holders(project, text) if path in tracked]


@pytest.mark.parametrize("name", ["flow.json", "from Savant/#flow [1].json", "data/samples/flow.json"])
def test_an_export_inside_a_new_project_is_ignored(tmp_path, name):
    project = Folder(tmp_path / "project")
    calling().save(project.write(name, ""))
    assert "export-ignored" in project("import", name).text
    assert committed_with(project, TOKEN) == []


@pytest.mark.parametrize("token", [TOKEN, OTHER_TOKEN])
def test_so_is_one_that_is_merged(tmp_path, token):
    project, _ = imported(calling(), tmp_path)
    os.rename(exported(project, (TOKEN, token)), project.root / "canvas.json")
    assert "export-ignored" in project("import", "canvas.json").text
    assert committed_with(project, token) == []
    assert "seeknal/canvas.json" in project.git("ls-files")


def test_an_export_with_no_secret_is_left_to_git(tmp_path):
    project = Folder(tmp_path / "project")
    calling(request()).save(project.write("flow.json", ""))
    project("import", "flow.json")
    project.commit()
    assert "flow.json" in project.git("ls-files").split()


@pytest.mark.parametrize(("folder", "advice"), [(".", "git rm --cached"), ("rates", "move it out")])
def test_one_that_is_tracked_or_beside_the_project_is_refused(tmp_path, folder, advice):
    repository = Folder(tmp_path / "repository")
    calling().save(repository.write("flow.json", ""))
    repository.commit() if folder == "." else repository.git("init", "-q")
    before = repository.contents()
    said = repository("import", "flow.json", folder, code=1).text
    assert "tracked-secret" in said and advice in said
    assert repository.contents() == before


def test_a_merge_that_meets_a_draft_stores_no_secret(tmp_path):
    project, _ = imported(calling(), tmp_path)
    export = exported(project, (TOKEN, OTHER_TOKEN))
    project("edit", "api.rates")
    before = project.contents()
    assert "draft-exists" in project("import", export, code=1).text
    assert project.contents() == before


def test_a_merge_that_cannot_store_its_secret_writes_no_draft(tmp_path):
    project, _ = imported(calling(), tmp_path)
    export = exported(project, (TOKEN, OTHER_TOKEN))
    project.git("add", "-f", ".env")
    assert "tracked-secret" in project("import", export, code=1).text
    assert not os.listdir(project.root / ".seeknal/drafts")


def test_a_new_value_in_a_secret_s_place_is_a_secret_however_it_looks(project):
    project.source("s", {"K": "string"})
    project.node(
        "api.a", "input: source.s\nurl: https://example.invalid/${SAVFLOW_SECRET_PATH}/x\ncolumns: {}"
    )
    project.node("destination.out", "input: api.a")
    project.write(".env", "SAVFLOW_SECRET_PATH=swordfish\n")
    project("import", exported(project, ("swordfish", "marlin")))
    assert holders(project, "marlin") == [".env"]
