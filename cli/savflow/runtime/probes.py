"""Detects what tracing system calls would miss: reading variables, the clock and random numbers."""

from __future__ import annotations

import ctypes
import datetime
import gc
import os
import re
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from savflow.runtime.observer import Observer, before_call
from savflow.runtime.randomness import RandomNumbers

_CLOCK = "reads the clock"
# The system calls show most of these too, but not the line.
_EVENTS = {
    "uses the network": ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"),
    "starts a program": ("subprocess.Popen", "os.system", "os.posix_spawn", "os.exec", "os.fork"),
    "opens a database": ("sqlite3.connect",),
}
# Their SQL has `now()` and `random()`, which run in compiled code.
_SQL_ENGINES = ("duckdb", "datafusion", "chdb", "apsw")
# These use the clock only for logs, progress, time limits and the dates of the files that they write.
_HARMLESS_CLOCK_USERS = {
    *("logging", "gzip", "tarfile", "zipfile", "tqdm"),
    *("joblib", "lightgbm", "openpyxl", "scipy", "sklearn", "statsmodels", "xgboost", "xlsxwriter"),
}


def install(observer: Observer) -> None:
    for action, events in _EVENTS.items():
        observer.on_event(events, partial(_always, observer, action))
    for engine in _SQL_ENGINES:
        observer.on_import(engine, partial(_always, observer, f"uses {engine}, whose SQL can read the clock"))
    _watch_variables(observer)
    _watch_clock(observer)
    _watch_open_files(observer)
    RandomNumbers(observer).watch()


def _always(observer: Observer, action: str, /, *arguments: Any, **named: Any) -> None:
    observer.disable_cache(action)


def _watch_variables(observer: Observer) -> None:
    def listed(environment: object) -> None:
        observer.reads_all_variables |= not observer.is_loading_library()

    before_call(type(os.environ), "__getitem__", lambda _, name: observer.variables.add(os.fsdecode(name)))
    before_call(type(os.environ), "__iter__", listed)


def _watch_open_files(observer: Observer) -> None:
    """The trace leaves out `fstat`, since libraries call it on every file, for its size."""

    def asked(*_: Any, **named: Any) -> None:
        if observer.caller() is None:
            observer.disable_cache("asks for an open file's date")

    before_call(os, "fstat", asked)


def _watch_clock(observer: Observer) -> None:
    def read_date() -> None:
        if not observer.is_called_by(_HARMLESS_CLOCK_USERS):
            observer.disable_cache(_CLOCK)

    def read_time(*_: Any) -> None:
        if not observer.is_called_by(_HARMLESS_CLOCK_USERS) and not observer.is_loading_library():
            observer.disable_cache(_CLOCK)

    def read_unless_given(position: int, *arguments: Any) -> None:
        if len(arguments) <= position or arguments[position] is None:
            read_time()

    def read_timer() -> None:
        if observer.caller() is None:
            observer.disable_cache(_CLOCK)

    def find_numpy_clock(words: set[str]) -> None:
        # NumPy reads it in C, where nothing can be watched.
        is_named = not {"now", "today"}.isdisjoint(word.lower() for word in words)
        if is_named and any(re.match(r"datetime64|<?M8|busday|is_busday", word) for word in words):
            observer.disable_cache(_CLOCK)

    for name in vars(time).keys() & {"time", "time_ns", "clock_gettime", "clock_gettime_ns"}:
        before_call(time, name, read_time)
    for name, position in {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}.items():
        before_call(time, name, partial(read_unless_given, position))
    for name in ("monotonic", "perf_counter", "process_time"):
        before_call(time, name, read_timer)
        before_call(time, f"{name}_ns", read_timer)
    _before_class_method(datetime.date, "today", read_date)
    _before_class_method(datetime.datetime, "now", read_date)
    _before_class_method(datetime.datetime, "utcnow", read_date)
    observer.on_own_code(find_numpy_clock)


def _before_class_method(builtin: type, name: str, listener: Callable[[], None]) -> None:
    """Changes the built-in class itself, since pandas' compiled code would not use a subclass."""
    [members] = gc.get_referents(vars(builtin))
    original = members[name]

    def method(cls: type, *arguments: Any, **named: Any) -> Any:
        listener()
        return original(cls, *arguments, **named)

    method.__name__ = name  # pickle finds it again by this
    members[name] = classmethod(method)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(builtin))
