"""Starts the observation of a node, by the best means that this system has."""

from __future__ import annotations

import json
import os
import socket
import sys
from collections.abc import Collection
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from savflow.runtime import probes, seccomp
from savflow.runtime.observer import INSTALLED, Observer, before_call, is_own
from savflow.runtime.protocol import MACHINE_FACTS, Request

# pandas and NumPy open every file through Python. The others come with them.
_OPEN_THROUGH_PYTHON = {"pandas", "numpy", "dateutil", "pytz", "tzdata", "six", "savflow", "pyarrow"}
_UNWATCHED = "and this system cannot show which files it reads"


def start_observing(request: Request) -> Observer | None:
    _import_own_modules_from_source()
    if (observe := request["observe"]) is None:
        return None
    if _uses_pandas(request):
        import_module("pandas")  # a quarter quicker now than once its thousands of system calls are traced
    observer = Observer(request["file"])
    is_traced = observe["channel"] is not None and _trace(observe["channel"])
    if not is_traced and request["code"]:  # a model has none, and reads no file
        _notice_files(observer, observe["known"])
    probes.install(observer)
    return observer


def _uses_pandas(request: Request) -> bool:
    """A wrong guess costs only time."""
    is_function = request["runner"] == "savflow.runtime.function"
    takes_frames = is_function and request["inputs"] and "frame=" not in request["code"]
    return bool(takes_frames) or "pandas" in request["code"]


def _trace(channel: int) -> bool:
    """Hands savflow the reports of system calls, with the folders that it can pass over."""
    with socket.socket(fileno=channel) as parent:
        if (listener := seccomp.install()) is None:
            return False
        socket.send_fds(parent, [json.dumps(INSTALLED).encode()], [listener])
        os.close(listener)
    return True


def _notice_files(observer: Observer, known: Collection[str]) -> None:
    """With no trace, a node counts as reading files unless it keeps to packages whose reads Python sees."""

    def looked_at(path: Any = ".", *_: Any, **named: Any) -> None:
        if not isinstance(path, int) and not observer.is_loading_library():
            file = os.path.abspath(os.fsdecode(path or "."))
            is_known = file in known or os.path.dirname(file) in known or MACHINE_FACTS.fullmatch(file)
            if is_own(file) and not is_known:
                observer.disable_cache(f"uses files, {_UNWATCHED}")

    def opened(path: Any, mode: str, flags: int) -> None:
        if not flags & os.O_WRONLY:
            looked_at(path)

    def refuse(packages: Collection[str]) -> None:
        if packages:
            observer.disable_cache(f"uses {min(packages)}, {_UNWATCHED}")

    def check_packages() -> None:
        files = {name: getattr(module, "__file__", None) for name, module in sys.modules.copy().items()}
        loaded = {name.partition(".")[0] for name, file in files.items() if file and name != "savflow_node"}
        public = {name for name in loaded if not name.startswith("_")}
        refuse(public - sys.stdlib_module_names - _OPEN_THROUGH_PYTHON)

    observer.on_event(["open"], opened)
    observer.on_event(["os.listdir", "os.scandir", "os.rename", "os.remove"], looked_at)
    for owner, names in {
        os: ("stat", "lstat", "access", "readlink"),
        os.path: ("exists", "lexists", "isfile", "isdir", "islink"),
        Path: ("stat",),
    }.items():
        for name in names:
            before_call(owner, name, looked_at)
    # savflow and pandas load these two anyway, so only the user's code shows that it calls them.
    observer.on_own_code(lambda words: refuse({it.partition(".")[0] for it in words} & {"pyarrow", "ctypes"}))
    observer.at_end.append(check_packages)


def _import_own_modules_from_source() -> None:
    """Python would trust a `.pyc` file after an edit of the same length within the same second."""
    from_bytecode = SourceFileLoader.get_code

    def get_code(loader: Any, name: str) -> Any:
        if is_own(loader.path):
            return loader.source_to_code(loader.get_data(loader.path), loader.path)
        return from_bytecode(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
