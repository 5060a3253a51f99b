"""The graph that every tool is given, its data, and savflow projects of any size and shape.

Usage: python benchmarks/projects.py DIR [NODES] [ROWS] [SHAPE]
"""

import os
import re
import shutil
import sys
from itertools import count
from pathlib import Path
from typing import NamedTuple

from timing import WORK, by_duckdb, once

MONEY = os.environ.get("BENCHMARK_MONEY", "decimal(2)")  # `number` times the same work in floats
COLUMNS = {
    "id": "integer",
    "region": "string",
    "product": "string",
    "qty": "integer",
    "price": MONEY,
    "day": "date",
}
SHAPES = ("chains", "deep", "wide", "columns", "groups", "sql", "formulas")
SOURCE = "orders"
_THRESHOLD = re.compile(r"(?<=price > )[0-9.]+")
_edits = count(1001)


class Step(NamedTuple):
    name: str
    operation: str  # filter, compute, join, summarize or output
    inputs: tuple[str, ...]
    number: int
    own: tuple[str, ...]  # the computed columns that reach it

    @property
    def computed(self):
        return f"v{self.number % 20}"


def graph(nodes, chain=20, summarized=False):
    """After one source, chains of filters and computed columns; every fifth node joins two earlier ones.

    Each chain ends in an output: of all its rows or, if `summarized`, of their totals.
    """
    steps, own = [], ()
    for number in range(1, nodes):
        place = (number - 1) % chain + 1
        left = min(chain - place, nodes - 1 - number)
        inputs, own = ((SOURCE,), ()) if place == 1 else ((f"n{number - 1}",), own)
        if left == 0:
            operation = "output"
        elif left == 1 and summarized:
            operation = "summarize"
        elif place % 5 == 0:
            operation, inputs = "join", (*inputs, f"n{number - 3}")
        else:
            operation = "filter" if place % 2 else "compute"
        steps.append(Step(f"n{number}", operation, inputs, number, own))
        if operation == "compute":
            own = tuple(dict.fromkeys((*own, steps[-1].computed)))
    return steps


def middle_filter(steps):
    """The node that "one edit" changes."""
    return next(step for step in reversed(steps[: len(steps) // 2]) if step.operation == "filter")


def change_threshold(file):
    """Gives a filter a threshold that it has never had. Prices are in cents, so all keep the same rows."""
    threshold = f"20.00{next(_edits)}1"
    file.write_text(_THRESHOLD.sub(threshold, file.read_text()))
    return threshold


def select(step, ref):
    """The step in SQL, with `ref` naming an input in the tool's own way."""
    source = ref(step.inputs[0])
    match step.operation:
        case "filter":
            return f"SELECT * FROM {source} WHERE price > {step.number % 7}"
        case "compute":
            kept = ", ".join(name for name in (*COLUMNS, *step.own) if name != step.computed)
            return f"SELECT {kept}, qty * price + {step.number} AS {step.computed} FROM {source}"
        case "join":
            return f"SELECT a.* FROM {source} AS a JOIN {ref(step.inputs[1])} AS b ON a.id = b.id"
        case "summarize":
            totals = "".join(f", SUM({name}) AS {name}" for name in step.own)
            return f"SELECT region, product{totals} FROM {source} GROUP BY region, product"
    return f"SELECT * FROM {source}"


def place_data(select, name, path):
    """Copies a SELECT's rows to `path`. They are made once, and kept under `name`."""
    kept = WORK / "data" / name
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        once(kept.parent, by_duckdb(f"COPY ({select}) TO 'new-{name}'"))
        kept.with_name(f"new-{name}").rename(kept)
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(kept, path)


def write_orders(root, rows, extra_columns=0):
    extra = "".join(f", (i + {index}) % 1000 AS x{index}" for index in range(extra_columns))
    orders = f"""SELECT i AS id, 'region ' || i % 8 AS region, 'product ' || i % 1000 AS product,
        1 + i % 9 AS qty, round(1 + (i * 7919) % 50000 / 100, 2) AS price,
        DATE '2024-01-01' + (i % 365)::INTEGER AS day{extra} FROM range({rows}) AS t(i)"""
    place_data(orders, f"orders-{rows}-{extra_columns}.csv", root / "data" / "orders.csv")


def source_body(columns=COLUMNS, name=SOURCE):
    declared = "".join(f"  {column}: {type_}\n" for column, type_ in columns.items())
    return f"path: data/{name}.csv\ncolumns:\n{declared}"


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_nodes(root, bodies):
    """Writes each id's body as savflow and seeknal both keep a node. Gives the files by name."""
    files = {}
    for node_id, body in bodies.items():
        kind, name = node_id.split(".")
        text = f"kind: {kind}\nname: {name}\n{body}"
        files[name] = write_file(root / "seeknal" / f"{kind}s" / f"{name}.yml", text)
    return files


def shaped_graph(nodes, shape):
    return graph(nodes, {"deep": nodes, "wide": 2}.get(shape, 20))


def write_project(root, steps, rows, shape="chains"):
    """Writes the steps as a savflow project, and gives the nodes' files by name."""
    extra_columns = 494 if shape == "columns" else 0
    write_orders(root, rows, extra_columns)
    columns = COLUMNS | {f"x{index}": "integer" for index in range(extra_columns)}
    ids = {SOURCE: f"source.{SOURCE}"}
    bodies = {ids[SOURCE]: source_body(columns)}
    groups = {}
    for step in steps:
        kind, body = _node(step, ids, shape, columns)
        ids[step.name] = f"{kind}.{step.name}"
        if shape == "groups":
            group = f"g{(step.number - 1) // 5}"
            groups[group] = f"  {group}: {{title: Stage {group}}}\n"
            body += f"group: {group}\n"
        bodies[ids[step.name]] = body
    settings = "name: Benchmark\nenvironments:\n  dev: {bindings: {source.orders: abcdefghij}}\n"
    write_file(root / "savflow.yml", settings + ("groups:\n" + "".join(groups.values()) if groups else ""))
    write_file(root / ".gitignore", "/target/\n/.seeknal/state/\n/data/\n")
    return write_nodes(root, bodies)


def _node(step, ids, shape, columns):
    inputs = [ids[name] for name in step.inputs]
    if step.operation == "output":
        return "destination", f"input: {inputs[0]}\nfile: {step.name}.csv\n"
    if shape == "sql":
        query = select(step, lambda name: f"ref('{ids[name]}')")
        return "transform", f"inputs: [{', '.join(inputs)}]\nsql: {query}\n"
    match step.operation:
        case "filter":
            return "filter", f"input: {inputs[0]}\nwhere: price > {step.number % 7}\n"
        case "join":
            return "blend", f"left: {inputs[0]}\nright: {inputs[1]}\non: [id]\n"
        case "summarize":
            totals = "".join(f"  {name}: SUM({name})\n" for name in step.own)
            return "summarize", f"input: {inputs[0]}\ngroup_by: [region, product]\naggregates:\n{totals}"
    formula = f"qty * price + {step.number}"
    if shape == "formulas":
        formula += "".join(f" + IF(qty > {term}, {step.number}, 0) * ABS(price)" for term in range(40))
    edit = "replace" if step.computed in step.own else "add"
    body = f"input: {inputs[0]}\nedits:\n  - {edit}: {step.computed}\n    formula: {formula}\n"
    if step.own and step.number % 5 in (1, 2):  # the first transform after a blend drops its copies
        body += f"keep: [{', '.join(dict.fromkeys((*columns, *step.own, step.computed)))}]\n"
    return "transform", body


if __name__ == "__main__":
    if not 1 <= len(sys.argv[1:]) <= 4 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    directory, *given = sys.argv[1:]
    nodes, rows, shape = given + ["20", "1000", "chains"][len(given) :]
    write_project(Path(directory), shaped_graph(int(nodes), shape), int(rows), shape)
