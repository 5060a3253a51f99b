"""Reads a step's `config` from a workflow file, reporting each value that Savant would refuse."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, TypeVar

from savflow.core.diagnostics import Report, closest, listed
from savflow.steps.base import StepConfig

T = TypeVar("T")

_KINDS_OF_VALUE = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    list: "a list",
    dict: "an object",
}
_USUAL_FIX = "correct the file, or open the step in Savant, complete its settings and apply them"


class Config:
    """One JSON object. Every getter gives a usable value, whatever the file holds.

    A getter with no default makes its key required. Null counts as absent.
    """

    def __init__(self, values: StepConfig, report: Report, path: str = "config") -> None:
        self.values = values
        self.report = report
        self.path = path

    def refuse(
        self,
        key: str,
        problem: str,
        help: str | None = None,
        meant: str | None = None,
        typed: str | None = None,
    ) -> None:
        """For a value that is misspelt, `meant` is what to put in place of `typed`."""
        message, help = f"`{self.path}.{key}` {problem}", help or _USUAL_FIX
        with self.report.within(*(["config"] if meant else [])):
            self.report.error(
                "invalid-config", message, meant and typed, help, subject=typed, replacement=meant
            )

    def refuse_unknown(
        self, key: str, problem: str, typed: str, choices: Collection[str], help: str | None
    ) -> None:
        meant = closest(typed, choices)
        self.refuse(key, problem, f"did you mean `{meant}`?" if meant else help, meant, typed)

    def has(self, key: str) -> bool:
        return self.values.get(key) is not None

    def text(self, key: str, default: str | None = None) -> str:
        if default is None and self.values.get(key) == "":
            self.refuse(key, "is empty")
        return self._get(key, str, default)

    def flag(self, key: str, default: bool = False) -> bool:
        return self._get(key, bool, default)

    def positive(self, key: str, default: int | None = None) -> int:
        value = self._get(key, int, default)
        if value < 1 and type(self.values.get(key)) is int:
            self.refuse(key, f"is {value}, but must be 1 or more")
        return value

    def choice(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        if default is None and not self.has(key):
            self.refuse(key, "is missing", f"give one of {listed(choices, most=30)}")
            return next(iter(choices))
        value = self.text(key, default)
        if value in choices:
            return value
        if value or (default and self.values.get(key) == ""):
            help = f"use one of {listed(choices, most=30)}"
            self.refuse_unknown(key, f"is `{value}`, which Savant does not take here", value, choices, help)
        return next(iter(choices)) if default is None else default

    def entries(self, key: str, required: bool = False) -> list[Any]:
        if required and self.values.get(key) == []:
            self.refuse(key, "is empty")
        return self._get(key, list, None if required else [])

    def names(self, key: str, required: bool = False) -> tuple[str, ...]:
        return tuple(name for _, name in self._each(key, str, required))

    def child(self, key: str, required: bool = False) -> Config:
        values = self._get(key, dict, None if required else {})
        # An object that is missing is one mistake, not one for each key that it lacks.
        report = self.report if isinstance(self.values.get(key), dict) else Report()
        return Config(values, report, f"{self.path}.{key}")

    def children(self, key: str, required: bool = False) -> list[Config]:
        return [
            Config(values, self.report, f"{self.path}.{key}[{index}]")
            for index, values in self._each(key, dict, required)
        ]

    def _each(self, key: str, expected: type[T], required: bool) -> list[tuple[int, T]]:
        kept = []
        for index, entry in enumerate(self.entries(key, required)):
            if isinstance(entry, expected):
                kept.append((index, entry))
            else:
                self.refuse(f"{key}[{index}]", f"must be {_KINDS_OF_VALUE[expected]}")
        return kept

    def _get(self, key: str, expected: type[T], default: T | None) -> T:
        value = self.values.get(key)
        if type(value) is expected:
            return value
        if value is not None:
            self.refuse(key, f"must be {_KINDS_OF_VALUE[expected]}")
        elif default is None:
            self.refuse(key, "is missing")
        return expected() if default is None else default
