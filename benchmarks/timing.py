"""What the benchmarks share: environments, timing a whole process, and tables."""

import argparse
import fcntl
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
# Kept between runs, and not in the temporary folder, where seeknal's `apply` moves files elsewhere.
WORK = Path.home() / ".cache" / "savflow-benchmarks"
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
}
_SHIPPED = ("pyproject.toml", "README.md", "cli", "registry", "templates", "project_template")


class Timing(NamedTuple):
    wall: float
    cpu: float = 0
    megabytes: float = 0  # the largest process's peak


def install(name, *requirements):
    """The programs' folder of an environment that holds these, with its bytecode compiled."""
    folder = WORK / "environments" / name
    uv = [sys.executable, "-m", "uv", "--quiet"]
    if not folder.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    subprocess.run(
        [*uv, "pip", "install", "--python", folder, "--compile-bytecode", *requirements], check=True
    )
    return folder / "bin"


@cache
def savflow_programs():
    """Installs the checkout as a user would get it. It is built from a copy, which leaves nothing behind."""
    copy = empty_folder("checkout")
    for name in _SHIPPED:
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(CHECKOUT / name, copy / name)
    return install("savflow", "--reinstall-package", "savflow", f"savflow[mcp] @ {copy.as_uri()}")


@cache
def _claim_work_folder():
    """Until this process ends. Two benchmarks at once would replace each other's files."""
    WORK.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.flock(os.open(WORK / "lock", os.O_CREAT | os.O_WRONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(f"another benchmark is using {WORK}; wait for it to end")


def savflow(*arguments):
    return [savflow_programs() / "savflow", *arguments]


def python(*arguments):
    return [savflow_programs() / "python", *arguments]


def by_duckdb(statement, programs=None):
    """The command that runs it. In this process, DuckDB would count towards every child's peak memory."""
    script = "import duckdb, sys; duckdb.execute(sys.argv[1])"
    return [(programs or savflow_programs()) / "python", "-c", script, statement]


def empty_folder(name):
    _claim_work_folder()
    folder = WORK / "projects" / name
    remove(folder)
    folder.mkdir(parents=True)
    return folder


def remove(*paths):
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)


def start(root, command, **streams):
    """Starts a program with telemetry off, a home of its own, and none of this shell's Python settings."""
    home = WORK / "home"
    home.mkdir(parents=True, exist_ok=True)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    path = os.pathsep.join([str(Path(command[0]).parent), os.environ["PATH"]])
    environment = inherited | _NO_TELEMETRY | {"HOME": str(home), "PATH": path}
    return subprocess.Popen(command, cwd=root, env=environment, **streams)


def once(root, command):
    """Times one process, answering no to any question. One that fails ends the benchmark."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as answers:
        answers.write(b"n\n")
        answers.seek(0)
        started = time.perf_counter()
        process = start(root, command, stdin=answers, stdout=output, stderr=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command} failed in {root}:\n{output.read().decode(errors='replace')[-3000:]}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Timing(wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def timed(root, command, before=lambda: None, seconds=3.0):
    """The median of as many runs, each after `before`, as start within `seconds`; seven at most."""
    timings = []
    while len(timings) < 7 and sum(timing.wall for timing in timings) < seconds:
        before()
        timings.append(once(root, command))
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def chosen(parts, description):
    """The parts that the command line names, or all."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; all by default")
    names = parser.parse_args().parts or list(parts)
    if unknown := [name for name in names if name not in parts]:
        parser.error(f"there is no part `{unknown[0]}`")
    return [parts[name] for name in names]


def print_header(*cells):
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def in_seconds(seconds):
    return f"{seconds:.3f}" if seconds < 0.1 else f"{seconds:.2f}" if seconds < 10 else f"{seconds:.1f}"


def against(target, met):
    return target if met else f"{target}: **missed**"


def machine():
    gigabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1024**3
    return (
        f"{os.cpu_count()} {platform.machine()} cores, {gigabytes:.0f} GB of memory, {platform.system()},"
        f" Python {platform.python_version()}."
    )
