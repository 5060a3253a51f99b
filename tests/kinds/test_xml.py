import pytest

INVOICE = (
    "<?xml version='1.0' encoding='ISO-8859-1'?><Invoice xmlns='urn:i' xmlns:c='urn:c'>"
    "<c:Line no='1'><Item>Café &amp; thé</Item><Qty>2</Qty></c:Line><!-- note -->"
    "<c:Line no='2'><Item>007</Item><Qty/></c:Line></Invoice>"
)


def parse(project, values, body):
    project.source("files", {"N": "integer", "Content": "string"}, enumerate(values))
    project.node("xml.parsed", f"input: source.files\ncolumn: Content\n{body}")


@pytest.mark.parametrize("unwrap", ["true", "false"])
def test_selected_elements_become_rows_and_then_columns(project, engine, unwrap):
    parse(project, [INVOICE], f"mode: select\npath: /Invoice/c:Line\nnamespaces: true\nunwrap: {unwrap}")
    project.node("xml.lines", "input: xml.parsed\ncolumn: Content\nmode: extract\ncolumns: {Qty: integer}")
    rows = project.rows("lines", "--engine", engine)
    assert [(row["Item"], row["Qty"]) for row in rows] == [("Café & thé", 2), ("007", None)]
    assert [row.get("@no") for row in rows] == ([None, None] if unwrap == "true" else ["1", "2"])


def test_a_path_that_misses_says_why(project):
    parse(project, [INVOICE], "mode: select\npath: /Invoice/c:Line")
    result = project("inspect", "parsed", "--format", "json")
    assert result.json["rows"] == []
    assert "namespaces: true" in result.text


def test_to_json_lists_repeated_elements(project, engine):
    parse(project, ["<a k='é'><b>1</b><b>2</b></a>", "<a>", None], "mode: to_json\nunwrap: false")
    texts = [row["Content"] for row in project.rows("parsed", "--engine", engine)]
    assert texts == ['{"a":{"@k":"é","b":["1","2"]}}', None, None]


def test_entities_are_neither_fetched_nor_expanded(project):
    private = project.write("private.txt", "not for the output").as_uri()
    nested = "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(12))
    documents = [
        f"<!DOCTYPE a [<!ENTITY x SYSTEM '{private}'>]><a><b>&x;</b></a>",
        f"<!DOCTYPE a [<!ENTITY e0 'ha'>{nested}]><a><b>&e12;</b></a>",
        "<a><b>fine</b></a>",
    ]
    parse(project, documents, "mode: extract")
    result = project("inspect", "parsed", "--format", "json")
    assert [row["b"] for row in result.json["rows"]] == [None, None, "fine"]
    assert "in 2 row(s)" in result.text


def test_select_needs_a_path_that_parses(project):
    parse(project, [], "mode: select")
    assert project.codes() == ["missing-key"]
    parse(project, [], "mode: select\npath: /a[")
    assert "xml-path" in project.codes("warning")
