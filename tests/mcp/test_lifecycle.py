"""An agent's way from an idea to a node that has run, through a real client."""

import json
import re
import subprocess
import sys
import time

import pytest

from agents import agent_of
from python_files import custom_node, orders, python_node, python_text
from savflow import Project
from support import REPOSITORY, SAVFLOW, Folder

DRAFT = ".seeknal/drafts/draft_filter_huge.yml"
APPLIED = "seeknal/filters/huge.yml"
ASKS = "confirmed=true"


def huge(where):
    return f"kind: filter\nname: huge\ninput: transform.priced\nwhere: {where}\n"


def test_an_agent_discovers_drafts_edits_validates_applies_runs_and_verifies(tmp_path):
    project = Folder(Project.init(tmp_path / "ventes é").root)
    with agent_of(project) as call:

        def holds_back(tool, **arguments):
            before = project.contents()
            text = call(tool, **arguments)
            assert ASKS in text and project.contents() == before
            return text

        tools = call.portal.call(call.client.list_tools).tools
        page = (REPOSITORY / "docs/reference/agents.md").read_text(encoding="utf-8")
        offered = {tool.name: ", ".join(tool.input_schema["properties"]) for tool in tools}
        assert offered == dict(re.findall(r"^\| `(\w+)\((.*?)\)`", page, re.MULTILINE))
        assert "Unknown tool" in call("execute_uv_script", failed=True, code="print(1)")

        assert "seeknal/filters/large.yml" in call("search_pipelines", query="MIN_NET")
        assert "seeknal/summarizes/by_region.yml:" in call("search_project_files", pattern="SUM(Net")
        assert "where: Net >" in call("read_pipeline", file_path="seeknal/filters/large.yml")
        assert "where: Net >" in call("read_pipeline", file_path="filter.large")
        assert "where: Net >" in call("read_pipeline", file_path="filters/large.yml")
        assert "transform.priced" in call("list_tables")
        assert re.search(r"Order Date +date", call("describe_table", table_name="source.orders"))
        assert "where" in json.loads(call("describe_kind", kind="filter"))["properties"]
        assert "feature_group: " in call("describe_kind")

        drafted = call("draft_node", node_type="filter", name="huge", inputs=["priced"])
        assert project.read(DRAFT) in drafted
        assert "draft-exists" in call("draft_node", failed=True, node_type="filter", name="huge")
        assert "cannot be named" in call("draft_node", failed=True, node_type="filter", name="../x")
        assert "cannot be named" in call("draft_node", failed=True, node_type="filter", name="x" * 129)
        assert "did you mean `filter`" in call("draft_node", failed=True, node_type="fliter", name="x")
        assert "draft_semantic_model_m.yml" in call("draft_node", node_type="semantic-model", name="m")

        assert call("read_project_file", path=DRAFT) == project.read(DRAFT).strip("\n")
        assert f"In {DRAFT}:" in holds_back("edit_node", node_path="draft_filter_huge.yml", new_content="")
        assert "+ where: Nett > 1000" in holds_back(
            "edit_node", node_path=DRAFT, new_content=huge("Nett > 1000")
        )
        call("edit_node", node_path=DRAFT, new_content=huge("Nett > 1000"), confirmed=True)

        failure = call("dry_run_draft", file_path="draft_filter_huge.yml")
        assert failure.startswith("Validation FAILED")
        assert f"{DRAFT}:4:8" in failure and "did you mean `Net`?" in failure
        assert "unknown-column" in call("apply_draft", failed=True, file_path=DRAFT, confirmed=True)
        assert not (project.root / APPLIED).exists()
        call("edit_node", node_path=DRAFT, new_content=huge("Net > 1000"), confirmed=True)
        assert call("dry_run_draft", file_path=DRAFT).startswith("Validation PASSED")

        preview = holds_back("apply_draft", file_path=DRAFT, confirmed=False)
        assert huge("Net > 1000") in preview and APPLIED in preview
        assert APPLIED in call("apply_draft", file_path=DRAFT, confirmed=True)
        assert project.read(APPLIED) == huge("Net > 1000") and not (project.root / DRAFT).exists()
        assert "unknown-draft" in call("dry_run_draft", failed=True, file_path=DRAFT)
        assert "filter.huge" in call("list_tables")

        assert re.search(r"filter.huge +run", call("plan_pipeline"))
        assert f"savflow -C '{project.root}' run --nodes filter.huge" in holds_back(
            "run_pipeline", nodes="filter.huge", full=False
        )
        assert "target/intermediate/filter.huge.parquet" in call(
            "run_pipeline", nodes="filter.huge", confirmed=True
        )
        assert not (project.root / "target/dev/outputs/report.csv").exists()
        assert "report.csv" in call("run_pipeline", confirmed=True)
        assert "cached" not in call("run_pipeline", full=True, confirmed=True)

        assert f"of {len(project.rows('huge'))} rows" in call(
            "inspect_output", node_id="filter.huge", limit=1
        )
        holds_back("edit_node", node_path=APPLIED, new_content=huge("Net > 99999"))
        broken = call(
            "edit_node", failed=True, node_path=APPLIED, new_content=huge("Nett > 1"), confirmed=True
        )
        assert f"{APPLIED}:4:8" in broken and project.read(APPLIED) == huge("Net > 1000")
        call("edit_node", node_path=APPLIED, new_content=huge("Net > 99999"), confirmed=True)
        assert "(0 rows)" in call("inspect_output", node_id="filter.huge")

        earlier = Project(project.root).history("filter.huge").snapshots[1].id
        assert "Net > 1000 -> Net > 99999" in call("diff_project", old=earlier)
        assert "target/dev/workflow.json" in call("build_workflow")
        assert "unbound" in call("build_workflow", failed=True, strict=True)


def test_no_code_runs_until_it_is_confirmed_even_upstream(project):
    marker = project.root / "marker"
    mark = f"open({str(marker)!r}, 'w').close()"
    text = python_text(
        "transform.scored",
        'print("noise")\nreturn ctx.ref("source.orders")',
        'inputs=["source.orders"]',
        mark,
    )
    orders(project).draft("sample.top", "input: transform.scored\nrows: 1")
    custom_node(project, "own", top=mark)
    with agent_of(project) as call:
        assert "# /// script" in call(
            "draft_node", node_type="transform", name="scored", python=True, deps=["pandas"]
        )
        call(
            "edit_node",
            node_path=".seeknal/drafts/draft_transform_scored.py",
            new_content=text,
            confirmed=True,
        )
        for draft in ("draft_transform_scored.py", ""):
            preview = call("dry_run_draft", file_path=draft)
            assert preview.startswith("Validation PASSED") and ASKS in preview
        call("apply_draft", file_path="transform.scored", confirmed=True)
        assert (
            "transform.scored" in call("dry_run_draft", file_path="sample.top").partition("Would execute")[2]
        )
        call("apply_draft", confirmed=True)
        for node in ("transform.scored", "sample.top", "custom.own"):
            assert "Would execute" in call("inspect_output", node_id=node)
            assert "Would execute" in call("run_pipeline", nodes=node)
            call("describe_table", table_name=node)
        call("edit_node", node_path="seeknal/transforms/scored.py", new_content=text + "\n", confirmed=True)
        for tool in ("plan_pipeline", "diff_project", "build_workflow", "list_tables"):
            call(tool)
        assert "(3 rows)" in call("inspect_output", node_id="source.orders")
        assert not marker.exists()

        assert "(1 row)" in call("inspect_output", node_id="sample.top", confirmed=True)
        assert marker.exists()


@pytest.fixture
def endless(project):
    project.source("numbers", {"N": "integer"}, [(n,) for n in range(3000)])
    tables = ", ".join(f"ref('source.numbers') AS {name}" for name in "abcd")
    query = f"SELECT MAX(a.N * b.N % 7 + c.N * d.N) AS M FROM {tables}"
    project.node("transform.endless", f"inputs: [source.numbers]\nsql: {query}")
    return project


def test_a_query_that_runs_too_long_is_stopped_and_the_server_goes_on(endless):
    with agent_of(endless, SEEKNAL_RUN_TIMEOUT="3") as call:
        assert "timed out after 3 s" in call("run_pipeline", failed=True, confirmed=True)
        # It would wait for the run's lock, if that were still held.
        endless("run", "--nodes", "source.numbers")
        assert "transform.endless" in call("list_tables")


def test_a_call_that_the_client_cancels_is_stopped(endless):
    with agent_of(endless) as call:
        running = call.portal.start_task_soon(call.client.call_tool, "run_pipeline", {"confirmed": True})
        while not (endless.root / ".seeknal/state/run.lock").exists() and not running.done():
            time.sleep(0.05)
        assert running.cancel()
        assert "1 ran" in call("run_pipeline", nodes="source.numbers", full=True, confirmed=True)


def test_a_python_node_that_runs_too_long_really_ends(project):
    beats = project.root / "beats"
    body = f"""
        while ctx.params["go"]:
            with open({str(beats)!r}, "a") as file:
                file.write(".")
            time.sleep(0.02)
        return ctx.ref("source.orders")
    """
    python_node(orders(project), "transform.endless", body, 'inputs=["source.orders"]', "import time")
    project.write("savflow.yml", "name: Test workflow\nparameters: {go: 1}\n")
    project("run", "--param", "go=0")
    with agent_of(project, SEEKNAL_RUN_TIMEOUT="5") as call:
        assert "timed out" in call("run_pipeline", failed=True, confirmed=True)
        last = beats.read_text()
        time.sleep(0.3)
        assert beats.read_text() == last


def test_only_protocol_goes_to_standard_output_and_the_server_ends_with_its_input(project):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "run_pipeline", "arguments": {"confirmed": True}},
        },
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*SAVFLOW, "mcp"], cwd=orders(project).root, **pipes) as server:
        answers = []
        for request in requests:
            print(json.dumps({"jsonrpc": "2.0", **request}), file=server.stdin, flush=True)
            answers += [json.loads(server.stdout.readline())] if "id" in request else []
        assert server.communicate(timeout=60)[0] == ""
    assert [answer["id"] for answer in answers] == [1, 2] and server.returncode == 0
    assert "1 ran" in answers[1]["result"]["content"][0]["text"]


def test_a_missing_extra_is_named(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "savflow[mcp]" in project("mcp", code=1).err


@pytest.mark.parametrize("seconds", ["soon", "0", "nan"])
def test_an_unusable_time_limit_is_named(project, monkeypatch, seconds):
    monkeypatch.setenv("SEEKNAL_RUN_TIMEOUT", seconds)
    assert f"SEEKNAL_RUN_TIMEOUT cannot be `{seconds}`" in project("mcp", code=1).err
