"""Generated savflow projects of any size and shape, for timing.

Usage: python benchmarks/projects.py DIR [NODES] [ROWS] [SHAPE]
"""

import sys
from pathlib import Path
from typing import NamedTuple

COLUMNS = {
    "id": "integer",
    "region": "string",
    "product": "string",
    "qty": "integer",
    "price": "number",
    "day": "date",
}
SHAPES = ("chains", "deep", "wide", "columns", "groups", "sql", "formulas")


class Step(NamedTuple):
    """One node of the graph that every tool is given."""

    name: str
    operation: str  # filter, compute or join
    inputs: tuple[str, ...]
    number: int
    last: bool  # of its chain
    own: tuple[str, ...]  # the computed columns that reach it


def graph(nodes, chain=20):
    """One source, then chains of filters and computed columns; every fifth node joins two earlier ones."""
    steps = []
    own = ()
    for number in range(1, nodes):
        place = (number - 1) % chain + 1
        previous = "orders" if place == 1 else f"n{number - 1}"
        if place == 1:
            own = ()
        if place % 5 == 0:
            operation, inputs = "join", (previous, f"n{number - 3}")
        else:
            operation, inputs = "filter" if place % 2 else "compute", (previous,)
        steps.append(
            Step(f"n{number}", operation, inputs, number, place == chain or number == nodes - 1, own)
        )
        if operation == "compute":
            own = tuple(dict.fromkeys((*own, computed(steps[-1]))))
    return steps


def computed(step):
    return f"v{step.number % 20}"


def select(step, ref):
    """The step in SQL, with `ref` naming an input in the tool's own way."""
    source = ref(step.inputs[0])
    if step.last:
        return f"SELECT * FROM {source}"
    if step.operation == "filter":
        return f"SELECT * FROM {source} WHERE price > {step.number % 7}"
    if step.operation == "compute":
        kept = ", ".join(name for name in (*COLUMNS, *step.own) if name != computed(step))
        return f"SELECT {kept}, qty * price + {step.number} AS {computed(step)} FROM {source}"
    return f"SELECT a.* FROM {source} AS a JOIN {ref(step.inputs[1])} AS b ON a.id = b.id"


def write_data(path, rows, extra_columns=0):
    import duckdb

    path.parent.mkdir(parents=True, exist_ok=True)
    extra = "".join(f", (i + {index}) % 1000 AS x{index}" for index in range(extra_columns))
    duckdb.sql(
        f"""SELECT i AS id, 'region ' || i % 8 AS region, 'product ' || i % 1000 AS product, 1 + i % 9 AS qty,
        round(1 + (i * 7919) % 50000 / 100, 2) AS price, DATE '2024-01-01' + (i % 365)::INTEGER AS day{extra}
        FROM range({rows}) AS t(i)"""
    ).write_csv(str(path))


def write_project(root, nodes, rows=1000, shape="chains"):
    """Writes a project of about `nodes` nodes, each chain's last being its destination, and gives their files."""
    root = Path(root)
    extra_columns = 494 if shape == "columns" else 0
    write_data(root / "data" / "orders.csv", rows, extra_columns)
    columns = COLUMNS | {f"x{index}": "integer" for index in range(extra_columns)}
    bodies = {
        "source.orders": "path: data/orders.csv\ncolumns:\n"
        + "".join(f"  {name}: {type_}\n" for name, type_ in columns.items())
    }
    ids = {"orders": "source.orders"}
    groups = {}
    for step in graph(nodes, {"deep": nodes, "wide": 2}.get(shape, 20)):
        kind, body = _node(step, ids, shape, columns)
        ids[step.name] = f"{kind}.{step.name}"
        if shape == "groups":
            group = f"g{(step.number - 1) // 5}"
            groups[group] = f"  {group}: {{title: Stage {group}}}\n"
            body += f"group: {group}\n"
        bodies[ids[step.name]] = body
    settings = "name: Benchmark\nenvironments:\n  dev: {bindings: {source.orders: abcdefghij}}\n"
    (root / "savflow.yml").write_text(settings + ("groups:\n" + "".join(groups.values()) if groups else ""))
    (root / ".gitignore").write_text("/target/\n/.seeknal/state/\n/data/\n")
    files = []
    for node_id, body in bodies.items():
        kind, name = node_id.split(".")
        files.append(root / "seeknal" / f"{kind}s" / f"{name}.yml")
        files[-1].parent.mkdir(parents=True, exist_ok=True)
        files[-1].write_text(f"kind: {kind}\nname: {name}\n{body}")
    return files


def _node(step, ids, shape, columns):
    inputs = [ids[name] for name in step.inputs]
    if step.last:
        return "destination", f"input: {inputs[0]}\nfile: {step.name}.csv\n"
    if shape == "sql":
        query = select(step, lambda name: f"ref('{ids[name]}')")
        return "transform", f"inputs: [{', '.join(inputs)}]\nsql: {query}\n"
    if step.operation == "filter":
        return "filter", f"input: {inputs[0]}\nwhere: price > {step.number % 7}\n"
    if step.operation == "compute":
        formula = f"qty * price + {step.number}"
        if shape == "formulas":
            formula += "".join(f" + IF(qty > {term}, {step.number}, 0) * ABS(price)" for term in range(40))
        body = f"input: {inputs[0]}\nedits:\n  - {'replace' if computed(step) in step.own else 'add'}: {computed(step)}\n    formula: {formula}\n"
        if step.own and step.number % 5 in (1, 2):  # the first transform after a blend drops its copies
            body += f"keep: [{', '.join(dict.fromkeys((*columns, *step.own, computed(step))))}]\n"
        return "transform", body
    return "blend", f"left: {inputs[0]}\nright: {inputs[1]}\non: [id]\n"


if __name__ == "__main__":
    directory, *rest = sys.argv[1:]
    write_project(directory, *map(int, rest[:2] or [20]), *rest[2:])
