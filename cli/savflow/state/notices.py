"""Tells the user what recovery found. It can happen in any command, so no result has a place for it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from savflow.core.diagnostics import Diagnostic

_LISTENER: ContextVar[Callable[[Diagnostic], object] | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Callable[[Diagnostic], object]) -> Iterator[None]:
    """Outside such a block, a notice is a Python warning."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def notify(notice: Diagnostic) -> None:
    if listener := _LISTENER.get():
        listener(notice)
    else:
        warnings.warn(f"{notice.message}; {notice.help}", stacklevel=2)
