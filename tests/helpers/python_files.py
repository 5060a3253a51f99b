"""Python nodes and Flowfile nodes for tests. Those with the same dependencies share an environment."""

import textwrap

ORDERS = {
    "Id": "string",
    "Count": "integer",
    "Amount": "number",
    "Day": "date",
    "At": "datetime",
    "Paid": "boolean",
}
ROWS = [
    ("001", 9007199254740993, 12.5, "2025-01-31", "2025-01-31 00:00:00", "true"),
    ("002", "", "", "", "", ""),
    ("NA", 3, 40, "1899-12-31", "2025-03-01 00:00:00", "false"),
]


def orders(project):
    project.source("orders", ORDERS, ROWS)
    return project


def python_text(node_id, body, arguments="", top="", dependencies=()):
    """With no `top`, the decorator is on line 6 and `body` starts on line 8."""
    kind, name = node_id.split(".")
    return (
        f"# /// script\n# dependencies = {list(dependencies)!r}\n# ///\n"
        f"from savflow.node import {kind}\n{top}\n"
        f"@{kind}({arguments})\ndef {name}(ctx):\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n"
    )


def python_node(project, node_id, *parts, draft=False, **keys):
    kind, name = node_id.split(".")
    path = f".seeknal/drafts/draft_{kind}_{name}.py" if draft else f"seeknal/{kind}s/{name}.py"
    return project.write(path, python_text(node_id, *parts, **keys).encode())


def flowfile_text(body="return inputs[0]", fields="", controls="", top=""):
    """`controls` make up the section `form`."""
    return (
        f"import polars as pl\nfrom flowfile import node_designer as nd\n{textwrap.dedent(top)}\n"
        f"class Form(nd.NodeSettings):\n    form: nd.Section = nd.Section({controls})\n\n"
        'class Node(nd.CustomNodeBase):\n    node_name: str = "Node"\n    settings_schema: Form = Form()\n'
        f"{textwrap.indent(textwrap.dedent(fields).strip(), '    ')}\n"
        "    def process(self, *inputs):\n        form = self.settings_schema.form\n"
        f"{textwrap.indent(textwrap.dedent(body).strip(), '        ')}\n"
    )


def custom_node(project, name, keys="inputs: [source.orders]", code=None, **parts):
    project.write(f"seeknal/customs/{name}.py", (code or flowfile_text(**parts)).encode())
    project.node(f"custom.{name}", f"file: {name}.py\n{textwrap.dedent(keys).strip()}")


def only_error(result):
    [error] = [found for found in result.json["diagnostics"] if found["severity"] == "error"]
    return error


def run_error(project):
    return only_error(project("run", "--format", "json", code=1))


def column_types(project, node):
    columns = project("inspect", node, "--format", "json").json["columns"]
    return {column["name"]: column["type"] for column in columns}
