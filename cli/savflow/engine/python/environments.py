"""The environments that Python nodes run in: one for each set of dependencies, kept in uv's cache."""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path

from filelock import FileLock
from uv import find_uv_bin

from savflow.core.diagnostics import failure, listed

_MOST_LINES = 12


def interpreter_with(
    dependencies: Sequence[str], requires_python: str | None, progress: Callable[[str], None]
) -> Path:
    """A Python that has these packages. Only the first call for them installs anything."""
    wanted, python = sorted(set(dependencies)), _python_meeting(requires_python)
    key = sha256(json.dumps([wanted, python, sys.version]).encode()).hexdigest()[:20]
    parent = Path(_uv("cache", "dir").strip()).absolute() / "savflow-environments"
    folder = parent / key
    interpreter = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    finished = folder / "savflow-dependencies.txt"
    if finished.exists() and interpreter.exists():
        return interpreter

    progress(f"installing {listed(wanted)}")
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(parent / f"{key}.lock"):
        if not (finished.exists() and interpreter.exists()):
            # Projects share it, so no project's own uv.toml may decide what goes in.
            isolated = ["--no-project", "--no-config", "--no-python-downloads"]
            _uv("venv", "--clear", *isolated, "--python", python, str(folder))
            options = ["--quiet", "--cache-dir", str(parent.parent), "--python", str(interpreter)]
            _uv("pip", "install", *options, "--", *wanted, cwd=folder.anchor)
            finished.write_text("\n".join(wanted), encoding="utf-8")
    return interpreter


def _python_meeting(requirement: str | None) -> str:
    """Our own interpreter if it will do, or else the requirement, for uv to find another by."""
    if requirement:
        from packaging.specifiers import SpecifierSet

        if not SpecifierSet(requirement).contains(platform.python_version(), prereleases=True):
            return requirement
    return os.path.realpath(sys.executable)


def _uv(*arguments: str, cwd: str | None = None) -> str:
    command = [find_uv_bin(), "--color", "never", *arguments]
    done = subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        said = "\n".join(f"    {line}" for line in done.stderr.strip().splitlines()[:_MOST_LINES])
        help = f"check the names and versions under `dependencies`, and your connection. uv says:\n{said}"
        raise failure("unresolved-dependency", "the node's environment could not be installed", help)
    return done.stdout
