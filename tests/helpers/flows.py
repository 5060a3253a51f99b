"""Flows for the builder's tests, and the projects that they should equal."""

import json

from savflow import builders as nb

ORDERS = {
    "Id": "string",
    "Parent": "string",
    "Region": "string",
    "Sales": "number",
    "Cost": "number",
    "Ordered": "date",
    "Shipped": "date",
    "Note": "string",
}
LIMITS = {"Id": "string", "Area": "string", "Limit": "number"}
DATASET = "qomnwsabcd"


def schema(columns):
    return [{"name": name, "dataType": data_type} for name, data_type in columns.items()]


def add_source(flow, name="Orders", columns=ORDERS):
    return nb.standardized_source(flow, name, DATASET, "csv", schema(columns))


def flow_of(*nodes, columns=ORDERS):
    """A source, then these nodes in a row."""
    flow = nb.Flow("Test workflow")
    flow.chain(add_source(flow, columns=columns), *map(flow.add, nodes))
    return flow


def built_from_yaml(project, nodes, columns=ORDERS, bindings=None, settings=None):
    """`nodes` maps ids to their keys, in YAML's flow style."""
    nodes = {"source.orders": f"{{columns: {json.dumps(columns)}}}"} | nodes
    for node_id, keys in nodes.items():
        kind, name = node_id.split(".")
        project.write(f"seeknal/{kind}s/{name}.yml", f"{{kind: {kind}, name: {name}, {keys[1:]}")
    bound = {node_id: DATASET for node_id in nodes if node_id.startswith("source.")} | (bindings or {})
    stated = {"name": "Test workflow", "environments": {"dev": {"bindings": bound}}} | (settings or {})
    project.write("savflow.yml", json.dumps(stated))
    return project.built()


def named(workflow, name):
    [node] = [node for node in workflow["nodes"] if node["name"] == name]
    return node


def rows_of(flow, project, node, text):
    """Saves and applies the flow, and runs a node on this CSV text."""
    flow.save(project.root)
    project("apply", "--yes")
    project.write("data/orders.csv", text)
    project.write(
        "seeknal/sources/orders.yml", project.read("seeknal/sources/orders.yml") + "path: data/orders.csv\n"
    )
    return project.rows(node)
