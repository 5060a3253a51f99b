"""Times `savflow watch` from a save to the new workflow.json, waiting included."""

import json
import random
import statistics
import subprocess
import sys
import time

from projects import change_threshold
from timing import Timing, savflow, start

_PAUSE_SECONDS = 0.2


def watch_latency(root, files, saves=25):
    """The median of some saves, each of which changes a random filter."""
    filters = [file for file in files if "price > " in file.read_text()]
    built = root / "target" / "dev" / "workflow.json"
    command = savflow("watch", "--format", "json")
    with start(root, command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watch:
        try:
            _await_build(watch)
            edited = random.Random(0).choices(filters, k=saves)
            return Timing(statistics.median(_timed_save(file, built, watch) for file in edited))
        finally:
            watch.terminate()


def _timed_save(file, built, watch):
    time.sleep(_PAUSE_SECONDS)
    before = built.stat().st_mtime_ns
    started = time.perf_counter()
    threshold = change_threshold(file)
    while built.stat().st_mtime_ns == before:
        if time.perf_counter() - started > 60:
            sys.exit("watch did not rebuild within a minute")
        time.sleep(0.001)
    seconds = time.perf_counter() - started
    _await_build(watch)
    with built.open(encoding="utf-8") as lines:
        if not any(threshold in line for line in lines):
            sys.exit(f"the build lacks the change to {file.name}")
    return seconds


def _await_build(watch):
    while not (result := json.loads(watch.stdout.readline()))["ok"]:
        print("not built:", result["diagnostics"][0]["message"], file=sys.stderr)
