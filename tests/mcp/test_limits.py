"""What the tools refuse to read or write, and how much they say."""

import os
import re

import pytest

from agents import agent_of
from support import Folder

SECRET = "swordfish"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("limits") / "project")
    folder.write("savflow.yml", "name: Test workflow\n")
    folder.source("orders", {"Id": "string"}, [("a",)])
    for path in (
        "../outside.csv",
        ".env",
        ".ENV.local",
        "deploy/prod.env",
        ".git/config",
        "deploy/.Git/config",
    ):
        folder.write(path, f"Key\n{SECRET}\n")
    (folder.root / "data/out.csv").symlink_to("../../outside.csv")
    (folder.root / "data/soft.csv").symlink_to("../.env")
    (folder.root / "repository").symlink_to(".git")
    os.link(folder.root / ".env", folder.root / "data/hard.csv")
    return folder


@pytest.fixture(scope="module")
def call(project):
    with agent_of(project) as agent:
        yield agent


FORBIDDEN = [
    "../outside.csv",
    "..\\outside.csv",
    "{root}/../outside.csv",
    "data/../.env",
    ".ENV.local",
    ".Env",
    "deploy/prod.env",
    ".git/config",
    ".GIT./config",
    "deploy/.Git/config",
    "repository/config",
    "data/out.csv",
    "data/soft.csv",
    "data/hard.csv",
]


@pytest.mark.parametrize("path", FORBIDDEN)
def test_no_tool_reads_or_writes_a_forbidden_file(project, call, path):
    path, before = path.format(root=project.root), project.contents()
    call.refused("read_project_file", path=path)
    call.refused("draft_node", node_type="source", name="x", from_file=path)
    call.refused("draft_node", node_type="custom", name="x", from_file=path)
    call.refused("dry_run_draft", file_path=path)
    call.refused("apply_draft", file_path=path, confirmed=True)
    call.refused("edit_node", node_path=path, new_content="x", confirmed=True)
    assert SECRET not in call("read_pipeline", failed=True, file_path=path)
    assert SECRET not in call("diff_project", failed=True, old=path)
    assert project.contents() == before


@pytest.mark.parametrize("path", [*FORBIDDEN, "data/*.csv", ".e*", "../*.csv"])
def test_no_node_is_a_way_to_a_forbidden_file(project, call, path):
    text = f"kind: source\nname: leak\npath: '{path.format(root=project.root)}'\n"
    draft, applied = ".seeknal/drafts/draft_source_leak.yml", "seeknal/sources/leak.yml"
    try:
        call("edit_node", node_path=draft, new_content=text, confirmed=True)
        assert call.refused("dry_run_draft", file_path=draft, confirmed=True).startswith("Validation FAILED")
        call.refused("apply_draft", file_path=draft, confirmed=True)
        call.refused("edit_node", node_path=applied, new_content=text, confirmed=True)
        assert not (project.root / applied).exists()

        project.write(applied, text)
        call.refused("inspect_output", node_id="leak", confirmed=True)
        call.refused("run_pipeline", confirmed=True)
        call.refused("plan_pipeline")
        assert "(1 row)" in call("inspect_output", node_id="orders")
    finally:
        for file in (draft, applied):
            (project.root / file).unlink(missing_ok=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("workflow", "name: W\nenvironments: {dev: {paths: {source.orders: .env}}}"),
        ("workflow", "name: W\nenvironments: {prod: {paths: {source.orders: ../outside.csv}}}"),
        (
            "gen_ai_ask",
            "{kind: gen_ai, name: ask, input: source.orders, prompt: Why, send: [Id], recorded: .env}",
        ),
        (
            "transform_q",
            "{kind: transform, name: q, inputs: [source.orders], sql: \"SELECT * FROM read_csv('.env')\"}",
        ),
    ],
)
def test_nor_is_an_environments_path_a_recording_or_a_query(project, call, name, text):
    draft = project.write(f".seeknal/drafts/draft_{name}.yml", text)
    try:
        result = call.portal.call(call.client.call_tool, "dry_run_draft", {"confirmed": True})
        assert SECRET not in result.content[0].text
        call("apply_draft", failed=True, confirmed=True)
    finally:
        draft.unlink()


@pytest.mark.parametrize(
    "link", ["seeknal/sources/x.yml", ".seeknal/drafts/draft_source_x.yml", "seeknal/templates/filter.yml"]
)
def test_nor_is_a_node_a_draft_or_a_template_that_is_a_link(project, call, link):
    file = project.root / link
    file.parent.mkdir(parents=True, exist_ok=True)
    file.symlink_to(project.root / ".env")
    try:
        call.refused("dry_run_draft")
        call.refused("draft_node", node_type="filter", name="x")
    finally:
        file.unlink()


def test_a_search_and_a_listing_pass_over_forbidden_files(call):
    assert call("search_project_files", pattern=SECRET) == "0 matches."
    assert call("search_project_files", pattern="^id$", file_pattern="*.csv").startswith(
        "data/orders.csv:1: Id"
    )
    assert call("read_project_file", path="data") == "data/orders.csv"


@pytest.mark.parametrize(
    "path",
    [
        "savflow.yml",
        "data/orders.csv",
        "conftest.py",
        "seeknal/canvas.json",
        "seeknal/templates/filter.yml",
        "seeknal/x.yml",
    ],
)
def test_only_drafts_and_nodes_can_be_written(project, call, path):
    before = project.contents()
    call.refused("edit_node", node_path=path, new_content="name: x\n", confirmed=True)
    assert project.contents() == before


def test_a_long_file_comes_in_pages_and_a_long_answer_is_cut(project, call):
    lines = [f"line {number} {'x' * 100}" for number in range(600)]
    project.write("notes.txt", "\n".join(lines))
    read, start = [], 1
    while start:
        page, _, note = call("read_project_file", path="notes.txt", start_line=start).partition(
            "\n[Truncated"
        )
        read += page.splitlines()
        start = note and int(re.search(r"start_line=(\d+)", note)[1])
    assert read == lines

    answer = call("search_project_files", pattern="line", max_results=5000)
    assert len(answer) < 30_000 and "[Truncated" in answer and answer.endswith("600 matches.")


def test_a_file_that_is_missing_or_no_text_is_named(project, call):
    project.write("book.xlsx", b"PK\x03\x04\x00\x00")
    assert "not UTF-8 text" in call("read_project_file", failed=True, path="book.xlsx")
    assert "no file `absent.md`" in call("read_project_file", failed=True, path="absent.md")
    call.refused("read_project_file", path="a\0b")


def test_a_built_workflow_that_holds_secrets_is_not_served(tmp_path):
    project = Folder(tmp_path)
    project.write("savflow.yml", "name: Rates\n")
    project.source("s", {"K": "string"})
    project.node(
        "api.a", "input: source.s\nurl: https://example.invalid/?key=${SAVFLOW_SECRET_KEY}\ncolumns: {}"
    )
    project.node("destination.out", "input: api.a")
    project.write(".env", "SAVFLOW_SECRET_KEY=made-up-value\n")
    project("build")
    assert "made-up-value" in project.read("target/dev/workflow.json")
    with agent_of(project) as call:
        assert "may contain secrets" in call(
            "read_project_file", failed=True, path="target/dev/workflow.json"
        )
        assert "SAVFLOW_SECRET_KEY" in call("read_project_file", path="target/dev/IMPORT.md")


@pytest.mark.parametrize("now", ["SAVFLOW_SECRET_KEY=rotated\n", ""])
def test_no_tool_serves_a_secret_that_has_changed_or_that_the_server_lacks(tmp_path, now):
    project = Folder(tmp_path)
    project.write("savflow.yml", "name: Rates\n")
    project.source("s", {"K": "string"})
    url = "https://example.invalid/${SAVFLOW_SECRET_KEY}/rates"
    project.node("api.a", f"input: source.s\nurl: {url}\ncolumns: {{}}")
    project.node("destination.out", "input: api.a")
    project.write(".env", f"SAVFLOW_SECRET_KEY={SECRET}\n")
    project("build")
    built = project.read("target/dev/workflow.json")
    copies = {
        "flow.json": built.encode(),
        "flow.txt": built[:-20].encode(),
        "wide.json": built.encode("utf-16"),
    }
    for name, content in copies.items():
        project.write(name, content)
    project.write(".env", now)
    with agent_of(project) as call:
        for path in ("target/dev/workflow.json", *copies):
            call.refused("read_project_file", path=path)
            call.refused("inspect_output", node_id="s", sources={"s": path})
            call.refused("draft_node", node_type="source", name="copy", from_file=path)
        assert call("search_project_files", pattern=SECRET) == "0 matches."
        assert SECRET not in call("diff_project", old="flow.json") + call("diff_project", new="flow.json")
        project.node("api.a", "input: source.s\nurl: https://example.invalid/\ncolumns: {}")
        call.refused("read_project_file", path="target/dev/workflow.json")
        call("build_workflow")
        assert "example.invalid" in call("read_project_file", path="target/dev/workflow.json")
