"""Installs savflow, seeknal, dbt and SQLMesh, and times them as whole processes on the same graphs."""

from projects import graph
from timing import against, chosen, in_seconds, machine, print_header, print_row
from tools import PEERS, Savflow, SavflowInSql, require_agreement
from watching import watch_latency


def projects(steps, rows):
    return [tool(steps, rows) for tool in (Savflow, *PEERS)]


def report(work, target, timings):
    """The first timing is savflow's. A tool that cannot do the work has None."""
    ours, *theirs = timings
    lead = min(timing.wall for timing in theirs if timing) / ours.wall
    seconds = (in_seconds(timing.wall) if timing else "" for timing in timings)
    print_row(work, *seconds, f"{lead:.1f}x", against(f"{target}x", lead >= target))


def lifecycle():
    tools = projects(graph(200), 1000)
    for tool in tools:
        tool.call(tool.run)
    require_agreement(tools)
    report("`--help`", 8, [tool.time("--help") for tool in tools])
    report("`draft`, 200 nodes", 8, [tool.time(tool.draft, tool.remove_draft) for tool in tools])
    # SQLMesh shows the rows of applied models only, so this comes before any edit.
    previews = [tool.time(tool.preview, tool.write_draft if tool.draft else lambda: None) for tool in tools]
    report(
        "`dry-run`, 200 nodes, without rows", 5, [tool.time(tool.dry_run, tool.write_draft) for tool in tools]
    )
    report("`dry-run`, 200 nodes, with rows", 3, previews)
    report("`apply`, 200 nodes", 8, [tool.time(tool.apply, tool.write_draft) for tool in tools])


def build():
    tools = projects(graph(1000), 1000)
    cold = [tool.time(tool.plan, tool.forget) for tool in tools]
    report("`build`, 1,000 nodes, cold", 2, cold)
    edited = [tool.time(tool.plan, tool.edit) for tool in tools]
    report("`build`, 1,000 nodes, after one edit", 4, edited)
    latency = watch_latency(tools[0].root, tools[0].files.values())
    report("`watch`, 1,000 nodes, against planning again", 20, [latency, *edited[1:]])
    in_sql = SavflowInSql(graph(1000), 1000)
    report(
        "`build`, 1,000 SQL nodes, cold", 2, [in_sql.time(in_sql.plan, in_sql.forget), None, None, cold[-1]]
    )


def run():
    tools = projects(graph(20), 100_000)
    report("`run`, 20 nodes, 100,000 rows", 4, [tool.time(tool.run, tool.forget) for tool in tools])
    require_agreement(tools)
    report("`run`, 20 nodes, nothing to do", 6, [tool.time(tool.rerun, tool.settle) for tool in tools])


def large():
    tools = projects(graph(20, summarized=True), 10_000_000)
    report("`run`, 10 million rows, cold", 1, [tool.time(tool.run, tool.forget) for tool in tools])
    require_agreement(tools)
    report(
        "`run`, 10 million rows, after one edit", 2, [tool.time(tool.run_edited, tool.edit) for tool in tools]
    )
    require_agreement(tools)
    for tool in tools:
        tool.forget()


if __name__ == "__main__":
    parts = chosen({part.__name__: part for part in (lifecycle, build, run, large)}, __doc__)
    for tool in (Savflow, *PEERS):
        tool.programs()
    print(machine(), ", ".join(name for peer in PEERS for name in peer.requirements).replace("==", " ") + ".")
    print_header("Seconds", "savflow", *(peer.name for peer in PEERS), "Lead over the fastest", "Target")
    for part in parts:
        part()
