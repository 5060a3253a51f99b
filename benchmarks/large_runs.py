"""Times `savflow run` as a whole process, against its targets.

Usage: python benchmarks/large_run.py [small] [large] [memory] [deep] [diamonds] [--rows N]
"""

import argparse
import csv
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from projects import COLUMNS, write_data

SAVFLOW = [sys.executable, "-m", "savflow"]
ORDERS = "path: data/orders.csv\ncolumns:\n" + "".join(
    f"  {name}: {type_}\n" for name, type_ in COLUMNS.items()
)

REPORT = {
    "source.orders": ORDERS,
    "source.products": "path: data/products.csv\ncolumns: {product: string, family: string, cost: number}\n",
    "filter.recent": "input: source.orders\nwhere: MONTH(day) >= 2 AND id > 0\n",
    "transform.priced": "input: filter.recent\nedits:\n  - {add: net, formula: qty * price}\n",
    "blend.costed": "left: transform.priced\nright: source.products\non: [product]\n",
    "transform.margins": "input: blend.costed\nedits:\n  - {add: margin, formula: net - qty * cost}\n",
    "filter.large": "input: transform.margins\nwhere: net > 100\n",
    "summarize.totals": "input: filter.large\ngroup_by: [region, family]\n"
    "aggregates:\n  net: SUM(net)\n  margin: SUM(margin)\n  orders: COUNT(*)\n",
    "destination.report": "input: summarize.totals\nfile: report.csv\n",
}
BY_HAND = """
import duckdb
duckdb.sql('''
    SELECT region, family, SUM(qty * price) AS net, SUM(qty * price - qty * cost) AS margin, COUNT(*)
    FROM 'data/orders.csv' JOIN 'data/products.csv' USING (product)
    WHERE MONTH(day) >= 2 AND id > 0 AND qty * price > 100 GROUP BY ALL ORDER BY ALL
''').write_csv('by_hand.csv')
"""


class Timing(NamedTuple):
    wall: float
    cpu: float

    def __str__(self):
        return f"{self.wall:6.2f} s wall {self.cpu:6.2f} s CPU"


def timed(root, command, before=lambda: None, repeats=3):
    """The median of a few runs, each after `before`."""
    timings = []
    for _ in range(repeats):
        before()
        start, used = time.perf_counter(), os.times()
        finished = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=300)
        cpu = sum(os.times()[2:4]) - sum(used[2:4])
        timings.append(Timing(time.perf_counter() - start, cpu))
        if finished.returncode:
            sys.exit(finished.stdout + finished.stderr)
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def cold(root, *options, repeats=3):
    return timed(root, [*SAVFLOW, "run", *options], lambda: shutil.rmtree(root / "target", True), repeats)


def show(work, timing, note=""):
    print(f"{work:44} {timing}  {note}", flush=True)


def write_nodes(root, nodes):
    (root / "savflow.yml").write_text("name: Benchmark\n")
    for node_id, body in nodes.items():
        kind, name = node_id.split(".")
        path = root / "seeknal" / f"{kind}s" / f"{name}.yml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"kind: {kind}\nname: {name}\n{body}")


def chain(root, length, rows):
    """Filters and computed columns; every fifth node joins two earlier ones, and the next trims it."""
    write_data(root / "data" / "orders.csv", rows)
    nodes = {"source.orders": ORDERS}
    for number in range(1, length - 1):
        *earlier, previous = nodes
        if number % 5 == 0:
            nodes[f"blend.n{number}"] = f"left: {previous}\nright: {earlier[-2]}\non: [id]\n"
        elif number % 5 in (2, 4):
            nodes[f"filter.n{number}"] = f"input: {previous}\nwhere: price > {number % 7}\n"
        else:
            edits = f"edits: [{{add: v{number}, formula: qty * price + {number}}}]"
            kept = f"keep: [{', '.join(COLUMNS)}, v{number}]\n" if number % 5 == 1 else ""
            nodes[f"transform.n{number}"] = f"input: {previous}\n{edits}\n{kept}"
    write_nodes(root, nodes | {"destination.all": f"input: {list(nodes)[-1]}\nfile: all.csv\n"})


def small(root, rows):
    chain(root, 20, 100_000)
    show("20 nodes, 100,000 rows", cold(root, repeats=5), "target 0.55 s")
    show("nothing to do", timed(root, [*SAVFLOW, "run"], repeats=5), "target 0.25 s")


def large(root, rows):
    write_data(root / "data" / "orders.csv", rows)
    products = "".join(f"product {index},family {index % 20},{index % 90}.5\n" for index in range(1000))
    (root / "data" / "products.csv").write_text("product,family,cost\n" + products)
    write_nodes(root, REPORT)
    by_hand = timed(root, [sys.executable, "-c", BY_HAND])
    show(f"{rows:,} rows, one query by hand", by_hand)

    filling = cold(root)
    require_same(root / "by_hand.csv", root / "target" / "dev" / "outputs" / "report.csv")
    show("  cold run", filling, f"{filling.wall / by_hand.wall:.2f}x its time; target 2x at most")

    thresholds = iter(range(101, 200))

    def edit():
        write_nodes(root, {"filter.large": REPORT["filter.large"].replace("100", str(next(thresholds)))})

    again = timed(root, [*SAVFLOW, "run"], edit)
    show("  after a late edit", again, f"{by_hand.wall / again.wall:.2f}x as fast; target 2x at least")
    show("  nothing to do", timed(root, [*SAVFLOW, "run"]), "target 0.25 s")


def require_same(expected, actual):
    tables = [list(csv.reader(path.read_text().splitlines()))[1:] for path in (expected, actual)]
    for theirs, ours in zip(*tables, strict=True):
        totals = zip(map(float, theirs[2:]), map(float, ours[2:]), strict=True)
        if theirs[:2] != ours[:2] or not all(math.isclose(*pair) for pair in totals):
            sys.exit(f"the results differ: {theirs} and {ours}")


def memory(root, rows):
    """Every row is ranked, sorted and written, so none of the work can simply stream."""
    data = root / "data" / "orders.csv"
    write_data(data, rows)
    rank = "  - {add: place, window: RANK(), partition_by: [product], sort: [price: desc]}\n"
    nodes = {
        "transform.ranked": f"input: source.orders\nedits:\n{rank}",
        "destination.all": "input: transform.ranked\nfile: all.csv\nsort: [price]\n",
    }
    write_nodes(root, {"source.orders": ORDERS, **nodes})
    megabytes = data.stat().st_size // 1000**2
    timing = cold(root, "--memory-limit", f"{megabytes // 4}MB", repeats=1)
    show(f"{megabytes} MB of CSV in {megabytes // 4} MB of memory", timing)


def deep(root, rows):
    chain(root, 1000, 1000)
    show("a chain of 1,000 nodes", cold(root, repeats=1))
    show("  nothing to do", timed(root, [*SAVFLOW, "run"]))


def diamonds(root, rows):
    """Each level splits its rows and stacks them again, so the paths through the graph double."""
    write_data(root / "data" / "orders.csv", 1000)
    nodes, previous = {"source.orders": ORDERS}, "source.orders"
    for level in range(100):
        nodes[f"filter.f{level}"] = f"input: {previous}\nwhere: price > {level * 5}\n"
        previous = f"stack.s{level}"
        nodes[previous] = f"inputs: [filter.f{level}, filter.f{level}.false]\n"
    write_nodes(root, nodes)
    show("100 diamonds in a row", cold(root, repeats=1))


if __name__ == "__main__":
    cases = {case.__name__: case for case in (small, large, memory, deep, diamonds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases))
    parser.add_argument("--rows", type=int, default=10_000_000)
    arguments = parser.parse_args()
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            cases[name](Path(folder), arguments.rows)
