"""Records what a node depends on beside its inputs, and has the hooks that `probes` installs."""

from __future__ import annotations

import os
import site
import sys
from collections.abc import Callable, Collection, Iterator
from functools import wraps
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, FrameType, ModuleType
from typing import Any

from savflow.runtime.protocol import Observed

# A call from one of these modules counts as a call from whoever called that module.
_HELPERS = {"savflow", "os", "random", "secrets", "uuid", "datetime"}

# The folders of Python, of the node's packages, and of savflow.
INSTALLED = tuple(
    os.path.join(resolve(folder), "")
    for folder in (*sys.path, sys.prefix, os.path.dirname(os.path.dirname(__file__)))
    for resolve in (os.path.abspath, os.path.realpath)
)


def is_own(file: str) -> bool:
    """Whether a file is the user's, and not a library's."""
    return not file.startswith((*INSTALLED, "<frozen"))


class Observer:
    def __init__(self, file: str) -> None:
        self.variables: set[str] = set()
        self.reads_all_variables = False
        self.at_end: list[Callable[[], None]] = []
        self._packages = site.getsitepackages()
        self._file = file
        self._rerun_reason: str | None = None
        self._listeners: dict[str, list[Callable[..., None]]] = {}
        self._patches: dict[str, Callable[[Any], None]] = {}
        sys.addaudithook(self._audit)
        sys.meta_path.insert(0, self)

    def result(self) -> Observed:
        for check in self.at_end:
            check()
        return Observed(
            variables=sorted(self.variables),
            reads_all_variables=self.reads_all_variables,
            packages=self._packages,
            rerun_reason=self._rerun_reason,
        )

    def disable_cache(self, action: str) -> None:
        """The node does something whose outcome savflow cannot check later, such as `reads the clock`."""
        if self._rerun_reason is None:
            lines = [frame.f_lineno for frame in _frames() if frame.f_code.co_filename == self._file]
            self._rerun_reason = f"it {action} (line {lines[0]})" if lines else f"it {action}"

    def caller(self) -> str | None:
        """The module that made the call being watched, or None for the user's own code."""
        for frame in _frames():
            if is_own(frame.f_code.co_filename):
                break
            module: str = frame.f_globals.get("__name__", "")
            if module.partition(".")[0] not in _HELPERS:
                return module
        return None

    def is_called_by(self, packages: Collection[str]) -> bool:
        caller = f"{self.caller() or ''}."
        return any(caller.startswith(f"{package}.") for package in packages)

    def is_loading_library(self) -> bool:
        for frame in _frames():
            if is_own(frame.f_code.co_filename):
                break
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return True
        return False

    def on_event(self, events: Collection[str], listener: Callable[..., None]) -> None:
        """`events` are Python's audit events."""
        for event in events:
            self._listeners.setdefault(event, []).append(listener)

    def on_own_code(self, listener: Callable[[set[str]], None]) -> None:
        """Gives the names and the texts in each module of the user's, as it is loaded."""

        def loaded(code: object) -> None:
            if isinstance(code, CodeType) and is_own(code.co_filename):
                listener(set(_words(code)))

        self.on_event(["exec"], loaded)

    def on_import(self, module: str, patch: Callable[[Any], None]) -> None:
        if module in sys.modules:
            patch(sys.modules[module])
        else:
            self._patches[module] = patch

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Python's import system calls this."""
        spec: Any = PathFinder.find_spec(name, path) if name in self._patches else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute(module)
            self._patches[name](module)

        spec.loader.exec_module = execute_and_patch
        found: ModuleSpec = spec
        return found

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in self._listeners:
            for listener in self._listeners[event]:
                listener(*arguments)


class _Watched:
    """Wraps a module's function. Like a built-in function, it does not become a method in a class."""

    def __init__(self, module: ModuleType, name: str, listener: Callable[..., None]) -> None:
        self.__module__, self.__name__ = module.__name__, name
        self.__wrapped__, self._listener = getattr(module, name), listener

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        self._listener(*arguments, **named)
        return self.__wrapped__(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __reduce__(self) -> str:
        return self.__name__

    # For `os.stat in os.supports_dir_fd`.
    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)


def before_call(owner: Any, name: str, listener: Callable[..., None]) -> None:
    """Calls `listener` ahead of a module's function or a class's method, with the same arguments."""
    if isinstance(owner, ModuleType):
        setattr(owner, name, _Watched(owner, name, listener))
        return
    original = getattr(owner, name)

    @wraps(original)
    def method(*arguments: Any, **named: Any) -> Any:
        listener(*arguments, **named)
        return original(*arguments, **named)

    setattr(owner, name, method)


def _frames() -> Iterator[FrameType]:
    """From the innermost call outwards."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def _words(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    constants = list(code.co_consts)
    for constant in constants:
        if isinstance(constant, CodeType):
            yield from _words(constant)
        elif isinstance(constant, tuple):
            constants += constant
        elif isinstance(constant, str):
            yield constant
