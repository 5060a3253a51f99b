"""A link that came with a project leads no write out of it, or into `.git`."""

import shutil

import pytest

from agents import agent_of


@pytest.fixture(params=["outside", "git"])
def elsewhere(request, project, tmp_path_factory):
    project.source("s", {"Id": "string"}, [["a"]])
    project.node("destination.out", "input: source.s")
    project.write("tests/a/s.csv", "Id\ncase\n")
    project.commit()
    folder = tmp_path_factory.mktemp("outside") if request.param == "outside" else project.root / ".git/kept"
    folder.mkdir(exist_ok=True)
    return folder


def link(project, path, to):
    """Moves what is at `path` to `to`, and commits a link in its place."""
    own = project.root / path
    own.parent.mkdir(parents=True, exist_ok=True)
    if own.exists():
        shutil.copytree(own, to, dirs_exist_ok=True)
        shutil.rmtree(own)
    own.symlink_to(to)
    project.git("add", "--force", path)
    project.commit()


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


@pytest.mark.parametrize(
    ("path", "command"),
    [
        *((path, ["test", "--update"]) for path in ("tests", "tests/a", "tests/a/expected")),
        *((path, ["view"]) for path in ("target", "target/dev")),
    ],
)
def test_a_linked_folder_is_refused(project, elsewhere, path, command):
    link(project, path, elsewhere)
    before = contents(elsewhere)
    assert "is a link" in project(*command, code=1).text
    assert contents(elsewhere) == before


@pytest.mark.parametrize(
    ("path", "command"),
    [("tests/a/expected/out.csv", ["test", "--update"]), ("target/dev/view.html", ["view"])],
)
def test_a_linked_file_is_replaced_and_not_followed(project, elsewhere, path, command):
    (elsewhere / "file").write_text("Id\nkept\n")
    link(project, path, elsewhere / "file")
    project(*command)
    assert (elsewhere / "file").read_text() == "Id\nkept\n"
    assert not (project.root / path).is_symlink()


def test_a_name_cannot_lead_a_recording_out_of_its_case(project, elsewhere):
    project.write(
        "seeknal/destinations/out.yml", f"kind: destination\nname: {elsewhere}/x\ninput: source.s\n"
    )
    project("test", "--update", code=1)
    project("test", "--update", elsewhere, code=1)
    assert contents(elsewhere) == {}


WRITING_CALLS = [
    ("draft_node", {"node_type": "sample", "name": "top", "inputs": ["s"]}),
    ("edit_node", {"node_path": ".seeknal/drafts/draft_sample_x.yml", "new_content": "x", "confirmed": True}),
    ("run_pipeline", {"confirmed": True}),
    ("build_workflow", {}),
]


def test_the_agent_tools_write_through_no_link(project, elsewhere):
    with agent_of(project) as call:
        for path, calls in ((".seeknal/drafts", WRITING_CALLS[:2]), ("target/dev", WRITING_CALLS[2:])):
            link(project, path, elsewhere)
            for tool, arguments in calls:
                call(tool, failed=True, **arguments)
            (project.root / path).unlink()
        assert contents(elsewhere) == {}

        link(project, ".seeknal/drafts", project.root / "data")
        tool, arguments = WRITING_CALLS[1]
        assert "is a link" in call(tool, failed=True, **arguments)
