import pytest

from savflow import SavflowError
from savflow.project.folder import read_files
from savflow.project.git import Repository
from support import Folder


@pytest.fixture
def nested(project):
    """A project in a subfolder of its repository, committed twice."""
    top = Folder(project.root.parent)
    top.write("README.md", "Before the project\n")
    top.git("init", "-q", "-b", "main")
    top.git("add", "README.md")
    top.git("commit", "-q", "-m", "Start")
    project.node("sample.a", "rows: 1")
    project.write("seeknal/samples/é 1.yml", b"\xff\n\n")
    project.write("seeknal/samples/notes.txt", "not part of the workflow")
    top.commit("First")
    project.first = read_files(project.root)
    project.node("sample.a", "rows: 2")
    top.commit("Second")
    return project


@pytest.mark.parametrize("with_working_files", [True, False])
def test_reads_any_revision_with_no_checkout(nested, with_working_files):
    nested.node("sample.a", "rows: 3")
    repository = Repository(nested.root, read_files(nested.root) if with_working_files else None)
    assert repository.files_at("HEAD~1") == nested.first
    assert repository.files_at("HEAD~2") == {}
    assert repository.commits() == nested.git("rev-parse", "HEAD", "HEAD~1").split()


def test_works_in_a_worktree_and_finds_where_branches_parted(nested, tmp_path_factory):
    worktree = tmp_path_factory.mktemp("tree")
    nested.git("worktree", "add", "-q", "-b", "side", str(worktree), "HEAD~1")
    repository = Repository(worktree / nested.root.name)
    assert repository.files_at("HEAD") == nested.first
    assert repository.merge_base("main", "side") == repository.resolve("main~1")


@pytest.mark.parametrize("revision", ["nothing", "--all", "", "HEAD~9", "HEAD:README.md", "a b", "HEAD@{99}"])
def test_an_unknown_revision_is_named(nested, revision):
    with pytest.raises(SavflowError, match="git has no revision"):
        Repository(nested.root).files_at(revision)


def test_without_git_the_error_says_so(nested, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SavflowError, match="git is not installed"):
        Repository(nested.root)
