"""Times `savflow watch` from a save to the new workflow.json, waiting included.

Usage: python benchmarks/watch_latency.py [NODES] [SAVES] [SHAPE]
"""

import json
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from projects import write_project

PAUSE_SECONDS = 0.2


def watch_latencies(nodes=1000, saves=40, shape="chains"):
    """The seconds that each save took. Each changes one number in a formula of a random node."""
    with tempfile.TemporaryDirectory() as folder:
        files = write_project(folder, nodes, rows=10, shape=shape)
        editable = [file for file in files if re.search(r"[>+] \d+", file.read_text())]
        built = Path(folder) / "target" / "dev" / "workflow.json"
        command = [sys.executable, "-m", "savflow", "watch", "--format", "json"]
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as watch:
            try:
                _await_build(watch)
                chance = random.Random(0)
                return [
                    _timed_save(chance.choice(editable), 7_000_000 + n, built, watch) for n in range(saves)
                ]
            finally:
                watch.terminate()


def _timed_save(file, number, built, watch):
    time.sleep(PAUSE_SECONDS)
    text = re.sub(r"(?<=[>+] )\d+", str(number), file.read_text(), count=1)
    before = built.stat().st_mtime_ns
    started = time.perf_counter()
    file.write_text(text)
    while built.stat().st_mtime_ns == before:
        if time.perf_counter() - started > 60:
            raise SystemExit("watch did not rebuild within a minute")
        time.sleep(0.001)
    seconds = time.perf_counter() - started
    _await_build(watch)
    if str(number) not in built.read_text(encoding="utf-8"):
        raise SystemExit(f"the build lacks the change to {file.name}")
    return seconds


def _await_build(watch):
    while not (result := json.loads(watch.stdout.readline()))["ok"]:
        print("not built:", result["diagnostics"][0]["message"], file=sys.stderr)


if __name__ == "__main__":
    times = sorted(watch_latencies(*map(int, sys.argv[1:3]), *sys.argv[3:]))
    median, slow = statistics.median(times), times[int(len(times) * 0.9)]
    print(f"{len(times)} saves: median {median * 1000:.0f} ms, 90th percentile {slow * 1000:.0f} ms")
