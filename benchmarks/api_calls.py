"""For `scaling.py`: prints the seconds that each call of the Python API takes after an edit."""

import json
import statistics
import sys
import time
from pathlib import Path

from projects import change_threshold

from savflow import Project

node = sys.argv[1]
project = Project()
CALLS = {
    "check()": project.check,
    "build()": project.build,
    "dry_run(preview=False)": lambda: project.dry_run(preview=False),
    "diff('HEAD')": lambda: project.diff("HEAD"),
    "nodes()": project.nodes,
    "lineage(node)": lambda: project.lineage(node),
    "inspect(node)": lambda: project.inspect(node),
    "run(node)": lambda: project.run(node),
}


def seconds_for(call):
    change_threshold(Path("seeknal", "filters", f"{node}.yml"))
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


print(json.dumps({name: statistics.median(map(seconds_for, [call] * 3)) for name, call in CALLS.items()}))
