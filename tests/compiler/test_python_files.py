import json
import subprocess

import pytest

from python_files import ORDERS, custom_node, orders, python_node, python_text
from support import SAVFLOW

PASS = 'return ctx.ref("source.orders")'
COLUMNS = 'columns={"Id": "string"}'


def changes(project):
    return [
        (each["node"], each["change"]) for each in project("diff", "HEAD", "--format", "json").json["changes"]
    ]


def test_inputs_and_columns_come_from_the_text_and_check_later_nodes(project):
    python_node(
        orders(project), "transform.scored", PASS, "columns=COLUMNS", top='COLUMNS = {"Id": "string"}'
    )
    project.node("filter.some", "input: transform.scored\nwhere: Idd = '1'")
    assert project.codes() == ["unknown-column"]
    assert "source.orders" in project("lineage", "transform.scored").out


@pytest.mark.parametrize(
    ("body", "arguments", "code", "line", "marked"),
    [
        ('return ctx.ref("source.order")', "", "unknown-node", 8, '"source.order"'),
        ("return ctx.ref('source.' + name)", "", "not-literal", 8, "ctx.ref('source.' + name)"),
        ("é = ctx.params['rate']", "", "unknown-parameter", 8, "'rate'"),
        ("return 1 +", "", "python-syntax", 8, ""),
        ("break", "", "python-syntax", 8, "b"),
        (PASS, 'columns={"Id": "text"}', "invalid-value", 6, '"text"'),
        (PASS, 'columns={"Id": str}', "not-literal", 6, "str"),
        (PASS, 'columns={"Id": "string", "Id": "date"}', "duplicate-key", 6, '"Id"'),
        (PASS, 'columns={"Id": "string", "id": "date"}', "column-exists", 6, '"id"'),
        (PASS, "colums={}", "unknown-key", 6, "colums={}"),
        (PASS, "code='x'", "unknown-key", 6, "code='x'"),
        (PASS, "timeout=0", "invalid-value", 6, "0"),
        (PASS, "'scored'", "invalid-value", 6, "'scored'"),
        (PASS, "name='other'", "misplaced-node", 6, "'other'"),
        (PASS, "inputs='source.orders'", "invalid-value", 6, "'source.orders'"),
        ('return ctx.ref("transform.scored")', "", "cycle", 8, '"transform.scored"'),
    ],
)
def test_a_mistake_is_shown_at_its_line(project, body, arguments, code, line, marked):
    python_node(orders(project), "transform.scored", body, arguments)
    [error] = project.diagnostics("error")
    assert (error["code"], error["file"], error["line"]) == (code, "seeknal/transforms/scored.py", line)
    assert error["excerpt"][error["column"] - 1 :][: error["length"]] == marked


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [
        ("= []", "= [pandas]", "invalid-header", 2),
        ("= []", '= ["--index-url=x"]', "invalid-dependency", 2),
        ("dependencies = []", 'requires-python = "3"', "invalid-dependency", 2),
        ("dependencies", "dependancies", "unknown-key", 2),
        ("# ///\n", "", "invalid-header", 1),
        ("savflow.node", "seeknal.pipeline", "no-node-function", 6),
        ("@transform()\n", "", "no-node-function", 1),
        ("def scored(ctx)", "def scored(ctx, orders)", "invalid-value", 7),
        ("def scored", "async def scored", "invalid-value", 7),
        (PASS, f"{PASS}\n@transform\ndef again(ctx): ...", "no-node-function", 9),
    ],
)
def test_a_file_of_the_wrong_shape_is_refused_and_its_node_stays_in_the_graph(project, old, new, code, line):
    orders(project).write(
        "seeknal/transforms/scored.py", python_text("transform.scored", PASS).replace(old, new)
    )
    project.node("destination.out", "input: transform.scored\nfile: out.csv")
    assert [(error["code"], error["line"]) for error in project.diagnostics("error")] == [(code, line)]


def test_a_file_saved_on_windows_reads_the_same(project):
    file = python_node(orders(project), "transform.scored", PASS, COLUMNS, dependencies=["scipy"])
    project.commit()
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert changes(project) == []
    file.write_bytes(file.read_text("utf-8-sig").encode("utf-16"))
    assert project.codes() == ["file-encoding"]


def test_reading_a_project_runs_none_of_its_code(project, tmp_path):
    top = f"open({str(tmp_path / 'marker')!r}, 'w').close()"
    orders(project).commit()
    python_node(project, "transform.scored", PASS, COLUMNS, top=top, draft=True)
    custom_node(project, "tidy", top=top)
    for command in ("dry-run --no-preview", "apply --yes", "check", "build", "diff HEAD", "ls", "plan"):
        project(*command.split())
    project("view", "--out", tmp_path / "graph.svg")
    project("mv", "scored", "graded")
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("    return", "    # Why.\n\n    return ", None),
        ('"source.orders"', "'source.orders'", None),
        ("columns={", "\n    columns = {", None),
        ('orders")', 'orders").head()', "code"),
        ("scipy", "scipy>=1.11", "dependencies"),
        ('"string"', '"integer"', "columns.Id"),
        ("columns", "title='Scores',\n columns", "title"),
    ],
)
def test_diff_sees_meaning_and_not_spelling(project, old, new, key):
    file = python_node(orders(project), "transform.scored", PASS, COLUMNS, dependencies=["scipy"])
    project.commit()
    file.write_text(file.read_text().replace(old, new))
    found = project("diff", "HEAD", "--format", "json").json["changes"]
    assert [setting["key"] for change in found for setting in change["settings"]] == ([key] if key else [])


@pytest.mark.parametrize(
    "decorator",
    [
        "@transform",
        "@transform()",
        "@transform(name='scored')",
        "@transform(\n    inputs=['source.orders'],\n)",
    ],
)
def test_mv_renames_a_python_node_and_what_it_reads(project, decorator):
    text = python_text("transform.scored", PASS).replace("@transform()", decorator)
    orders(project).write("seeknal/transforms/scored.py", text)
    project.commit()
    project("mv", "scored", "2025")
    project("mv", "orders", "sales")
    assert project.codes() == []
    assert "source.orders" not in project.read("seeknal/transforms/2025.py")
    assert changes(project) == [("source.sales", "renamed"), ("transform.2025", "renamed")]


@pytest.mark.parametrize(("kind", "name"), [("transform", "class"), ("model", "2025"), ("source", "pd")])
def test_a_draft_passes_untouched_whatever_the_names(project, kind, name):
    project.source("odd", {'Say "hi" \\ $name': "string", **ORDERS}, [("x", "1", "", "", "", "", "")])
    project("draft", kind, name, "--python", *(["--input", "odd"] if kind != "source" else []))
    result = project("dry-run", "--format", "json").json
    assert result["diagnostics"] == []
    assert result["drafts"][0]["row_count"] > 0


def test_draft_splits_dependencies_and_refuses_what_does_not_go_together(project):
    orders(project)(
        "draft", "transform", "a", "--python", "--deps", "pandas>=2,<4, polars[numpy,pandas],scipy"
    )
    text = project.read(".seeknal/drafts/draft_transform_a.py")
    assert '# dependencies = ["pandas>=2,<4", "polars[numpy,pandas]", "scipy"]' in text
    before = project.contents()
    assert "already a draft" in project("draft", "transform", "a", code=1).err
    assert "--python" in project("draft", "filter", "b", "--python", code=1).err
    assert "not a dependency" in project("draft", "transform", "b", "--python", "--deps", 'a"b', code=1).err
    project("draft", "transform", "b", "--deps", "scipy", code=2)
    assert project.contents() == before


def test_a_transform_reads_several_inputs_only_in_sql_or_python(project):
    orders(project).source("rates", {"Id": "string", "Rate": "number"})
    project("draft", "transform", "a", "--input", "orders,rates")
    assert "\nsql:" in project.read(".seeknal/drafts/draft_transform_a.yml")
    project("draft", "transform", "b", "--input", "orders,rates", "--python")
    assert project("dry-run", "--no-preview", "--format", "json").json["ok"]
    assert "source.rates" in project.read(".seeknal/drafts/draft_transform_b.py")


def test_watch_runs_none_of_the_code(project, tmp_path):
    python_node(orders(project), "transform.a", PASS, top=f"open({str(tmp_path / 'marker')!r}, 'w').close()")
    command = [*SAVFLOW, "watch", "--format", "json"]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) as watch:
        try:
            assert json.loads(watch.stdout.readline())["ok"]
        finally:
            watch.kill()
    assert not (tmp_path / "marker").exists()


def test_a_draft_that_reads_a_draft_is_to_be_checked_with_it(project):
    assert "dry-run transform.a" in orders(project)("draft", "transform", "a", "--input", "orders").out
    assert "savflow dry-run  " in project("draft", "transform", "b", "--python", "--input", "a").out
