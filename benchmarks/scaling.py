"""Times savflow alone: every command, the Python API and the agent tools, by size and by shape."""

import json
import statistics
import subprocess
import time
from functools import cache, partial
from itertools import count
from pathlib import Path

from projects import (
    SHAPES,
    change_threshold,
    middle_filter,
    shaped_graph,
    write_file,
    write_nodes,
    write_project,
)
from timing import (
    Timing,
    against,
    chosen,
    empty_folder,
    in_seconds,
    machine,
    once,
    print_header,
    print_row,
    python,
    remove,
    savflow,
    start,
    timed,
)
from watching import watch_latency

SIZES = (20, 200, 1000, 10_000)
MOST_GROWTH = 12  # from 1,000 nodes to 10,000
_SECONDS = 1.0
_GIT = ("git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")


class Subject:
    """A built and committed project, and how to ready it for each command."""

    def __init__(self, nodes, shape="chains"):
        self.root = empty_folder(f"{shape}-{nodes}")
        steps = shaped_graph(nodes, shape)
        self.files = write_project(self.root, steps, 1000, shape)
        self.node = middle_filter(steps).name
        self._numbers = count()
        for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
            once(self.root, [*_GIT, *arguments])

    def time(self, command, before=lambda _: None):
        return timed(
            self.root, savflow(*command.format(node=self.node).split()), partial(before, self), _SECONDS
        )

    def forget(self):
        remove(self.root / "target", self.root / ".seeknal")

    def edit(self):
        change_threshold(self.files[self.node])

    def clear(self):
        remove(self.root / ".seeknal" / "drafts", self.root.with_name("new"))

    def draft(self):
        self.clear()
        file = self.files[self.node]
        draft = self.root / ".seeknal" / "drafts" / f"draft_{file.parent.name[:-1]}_{file.name}"
        change_threshold(write_file(draft, file.read_text()))

    def add_spare(self):
        remove(self.root / "seeknal" / "filters" / "moved.yml")
        write_nodes(self.root, {"filter.spare": "input: source.orders\nwhere: qty > 1\n"})

    def add_metric(self):
        model = "input: source.orders\ndimensions: [region]\nmeasures: [{name: qty, agg: sum}]\n"
        metric = "model: semantic_model.sales\nmeasure: qty\n"
        write_nodes(self.root, {"semantic_model.sales": model, "metric.units": metric})

    def add_case(self):
        case = self.root / "tests" / "case"
        if not case.exists():
            write_file(case / "orders.csv", (self.root / "data" / "orders.csv").read_text())
            write_file(case / "expected" / f"{self.node}.csv", "")
            once(self.root, savflow("test", "--update"))


# In this order, each finds what it needs. After the first two, the project has been built.
COMMANDS = {
    "`check`, cold": ("check", Subject.forget),
    "`build`, cold": ("build", Subject.forget),
    "`build`, after one edit": ("build", Subject.edit),
    "`check`": ("check",),
    "`init`": ("init ../new", Subject.clear),
    "`draft`": ("draft filter fresh", Subject.clear),
    "`draft --input`": ("draft filter fresh --input {node}", Subject.clear),
    "`edit`": ("edit {node}", Subject.clear),
    "`dry-run --no-preview`": ("dry-run --no-preview", Subject.draft),
    "`dry-run`": ("dry-run", Subject.draft),
    "`apply`": ("apply --yes", Subject.draft),
    "`diff HEAD`": ("diff HEAD",),
    "`diff HEAD --data`": ("diff HEAD --data",),
    "`history`": ("history",),
    "`restore`": ("restore built", Subject.edit),
    "`mv`": ("mv spare moved", Subject.add_spare),
    "`rm`": ("rm spare", Subject.add_spare),
    "`bind`": ("bind orders klmnopqrst",),
    "`ls`": ("ls",),
    "`lineage`": ("lineage {node} --column price",),
    "`view`": ("view --no-open",),
    "`check workflow.json`": ("check target/dev/workflow.json",),
    "`import`": ("import target/dev/workflow.json ../new", Subject.clear),
    "`inspect`": ("inspect {node}",),
    "`plan`": ("plan",),
    "`run --full`, 1,000 rows": ("run --full",),
    "`run`, nothing to do": ("run",),
    "`test`": ("test", Subject.add_case),
    "`query`": ("query --metrics units --dimensions region", Subject.add_metric),
}
ON_EACH_SHAPE = ("`build`, cold", "`build`, after one edit", "`dry-run --no-preview`", "`diff HEAD`")


def print_sizes(title):
    print_header(title, *(f"{nodes:,} nodes" for nodes in SIZES), "Growth: time, memory")


def cell(timing):
    return in_seconds(timing.wall) + (f" ({timing.megabytes:.0f})" if timing.megabytes else "")


def growth(timings):
    *_, before, after = timings
    ratios = [after.wall / before.wall, *([after.megabytes / before.megabytes] if before.megabytes else [])]
    return against(", ".join(f"{ratio:.1f}x" for ratio in ratios), max(ratios) <= MOST_GROWTH)


def report(work, timings):
    print_row(work, *map(cell, timings), growth(timings))


@cache
def subjects():
    return [Subject(nodes) for nodes in SIZES]


def commands():
    print_sizes("Seconds (peak MB)")
    for work, how in COMMANDS.items():
        report(work, [subject.time(*how) for subject in subjects()])
    report(
        "`watch`, for each save", [watch_latency(each.root, each.files.values(), 9) for each in subjects()]
    )


def shapes():
    print_header("1,000 nodes: seconds (peak MB)", *ON_EACH_SHAPE, "`build`, cold, 10,000", "Growth")
    for shape in SHAPES[1:]:
        subject = Subject(1000, shape)
        timings = [subject.time(*COMMANDS[work]) for work in ON_EACH_SHAPE]
        large = Subject(10_000, shape).time("build")
        print_row(shape, *map(cell, (*timings, large)), growth([timings[0], large]))


def api():
    print_sizes("Seconds for each call of one `Project`")
    script = Path(__file__).with_name("api_calls.py")
    timings = []
    for subject in subjects():
        with start(subject.root, python(script, subject.node), stdout=subprocess.PIPE) as process:
            timings.append(json.load(process.stdout))
    for call in timings[0]:
        report(f"`{call}`", [Timing(seconds[call]) for seconds in timings])


def agents():
    print_sizes("Seconds for each call to `savflow mcp`")
    timings = [_tool_timings(subject) for subject in subjects()]
    for tool in timings[0]:
        report(f"`{tool}`", [each[tool] for each in timings])


def _tool_timings(subject):
    node, file = f"filter.{subject.node}", subject.files[subject.node]
    edited = file.read_text() + "title: Edited\n"
    calls = {
        "list_tables": {},
        "describe_table": {"table_name": node},
        "describe_kind": {"kind": "filter"},
        "search_pipelines": {"query": subject.node},
        "search_project_files": {"pattern": node},
        "read_pipeline": {"file_path": node},
        "read_project_file": {"path": "savflow.yml"},
        "draft_node": {"node_type": "filter", "name": "fresh"},
        "dry_run_draft": {},
        "apply_draft": {"confirmed": True},
        "edit_node": {"node_path": str(file), "new_content": edited, "confirmed": True},
        "diff_project": {"old": "HEAD"},
        "build_workflow": {},
        "inspect_output": {"node_id": node},
        "plan_pipeline": {"nodes": node},
        "run_pipeline": {"nodes": node, "confirmed": True},
    }
    readying = {"draft_node": subject.clear, "dry_run_draft": subject.draft, "apply_draft": subject.draft}
    with start(
        subject.root, savflow("mcp"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        client = {"name": "benchmark", "version": "1"}
        _ask(server, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin)

        def call(tool):
            readying.get(tool, subject.edit)()
            return _ask(server, "tools/call", name=tool, arguments=calls[tool])

        return {tool: Timing(statistics.median(call(tool) for _ in range(3))) for tool in calls}


def _ask(server, method, **params):
    """The seconds until the answer."""
    started = time.perf_counter()
    print(
        json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
        file=server.stdin,
        flush=True,
    )
    answer = json.loads(server.stdout.readline())
    if "error" in answer or answer["result"].get("isError"):
        raise SystemExit(f"{params} failed: {answer}")
    return time.perf_counter() - started


if __name__ == "__main__":
    parts = chosen({part.__name__: part for part in (commands, shapes, api, agents)}, __doc__)
    print(machine())
    for part in parts:
        part()
