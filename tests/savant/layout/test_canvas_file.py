import pytest

from savflow.savant.canvas import Canvas, SavedNote, SavedPosition, read_canvas, write_canvas
from savflow.savant.descriptions import full_description, user_text

NOTE = {"id": "notes_aaaaaa", "type": "notes", "position": {"x": 5, "y": 900}, "config": {"text": "Ask Zoë"}}
CANVAS = Canvas(
    {
        "source.a": SavedPosition("source_kept01", 70.39999999999998, 10),
        "source.a/adapter": SavedPosition("adapter_kept01", 300, 10),
        "source.ab": SavedPosition(x=1, y=500),
    },
    notes={"notes_aaaaaa": SavedNote(NOTE)},
)


@pytest.fixture
def kept(project):
    project.source("a", {"A": "string"})
    project.write("seeknal/canvas.json", write_canvas(CANVAS))
    return project


def test_the_file_reads_back_as_it_was_written():
    assert read_canvas(write_canvas(CANVAS)) == CANVAS


def test_renaming_moves_a_nodes_parts_and_no_other_node():
    assert set(CANVAS.renamed("source.a", "source.z").steps) == {"source.z", "source.z/adapter", "source.ab"}


def test_a_build_uses_the_kept_ids_positions_and_notes(kept):
    source, adapter, note = kept.built()["nodes"]
    assert (source["id"], source["position"]) == ("source_kept01", {"x": 70.39999999999998, "y": 10})
    assert adapter["inlets"][0]["source"] == "source_kept01"
    assert note == NOTE | {"canvasConfig": {}}


def test_the_file_as_windows_saves_it_builds_the_same(kept):
    before = kept.built()
    kept.write("seeknal/canvas.json", b"\xef\xbb\xbf" + write_canvas(CANVAS).replace(b"\n", b"\r\n"))
    assert kept.built() == before


def test_two_branches_that_add_entries_merge(kept):
    def add(key):
        kept.write(
            "seeknal/canvas.json",
            write_canvas(CANVAS._replace(steps={**CANVAS.steps, key: SavedPosition(x=0, y=0)})),
        )
        kept.commit()

    kept.commit()
    kept.git("switch", "-qc", "other")
    add("filter.f")
    kept.git("switch", "-q", "main")
    add("transform.t")
    kept.git("merge", "-q", "other", "-m", "Merge")
    assert {"filter.f", "transform.t"} < read_canvas(kept.read("seeknal/canvas.json").encode()).steps.keys()


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        (b'{\n"step a": {"x": 1,\n', "invalid-canvas", 3),
        (b'{\n"step a": {"x": "left"},\n"version": 1}', "invalid-canvas", 2),
        (b'{\n"step a": {"x": NaN},\n"version": 1}', "invalid-canvas", 2),
        (b'{\n"group a": [],\n"version": 1}', "invalid-canvas", 2),
        (b'{\n<<<<<<< HEAD\n"version": 1}', "merge-conflict", 2),
        (b'{"version": 2}', "invalid-canvas", None),
        (b"[]", "invalid-canvas", None),
        (b"\xff\xfe{", "file-encoding", None),
    ],
)
def test_a_damaged_file_is_named_with_its_line(kept, content, code, line):
    kept.write("seeknal/canvas.json", content)
    error = kept("build", "--format", "json", code=1).json["diagnostics"][-1]
    assert (error["code"], error["file"], error["line"]) == (code, "seeknal/canvas.json", line)


@pytest.mark.parametrize("words", ["", "Why.", "One.\n\n**Settings** of my own:\n- two"])
def test_only_the_readout_is_dropped_from_a_description(words):
    assert user_text(full_description(words, "Reads `a`.\n\nAll of it.")) == words


def test_words_added_under_the_readout_on_the_canvas_are_kept():
    assert user_text(full_description("Why.", "Reads.") + "\n\nAnd more.") == "Why.\n\nAnd more."
