"""Builds a Transform step column by column, for kinds that expand into arithmetic of their own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count

from savflow.core.columns import name_key
from savflow.steps.edit import Calculate, Edit, Entry
from savflow.steps.support.sorting import Sort, SortKey
from savflow.steps.support.windows import Window


class Name(str):
    """A column's name, which takes its backticks when it is formatted into a formula."""

    def __format__(self, specification: str) -> str:
        return f"`{self!s}`"


class Worksheet:
    """Each new column's name starts with `prefix`, which keeps it apart from the user's."""

    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix
        self._entries: list[Entry] = []

    @property
    def added(self) -> list[str]:
        return [entry.name for entry in self._entries]

    def add(self, name: str, formula: str) -> Name:
        self._entries.append(Calculate(self.prefix + name, formula))
        return Name(self.prefix + name)

    def replace(self, column: Name, formula: str) -> None:
        self._entries.append(Calculate(str(column), formula, str(column)))

    def window(self, name: str, calc: str, column: Name | None, over: Sequence[str], sort: Sort = ()) -> Name:
        argument = None if column is None else str(column)
        self._entries.append(Window(self.prefix + name, calc, argument, plain_names(over), sort))
        return Name(self.prefix + name)

    def step(self, *, drop: Iterable[str] = (), keep: Iterable[str] | None = None) -> Edit:
        return Edit(tuple(self._entries), plain_names(drop), keep=None if keep is None else plain_names(keep))


def free_prefix(stem: str, taken: Iterable[str]) -> str:
    """A prefix for working columns, with which none of the `taken` names starts."""
    keys = [name_key(name) for name in taken]
    prefixes = (f"{stem} " if number == 1 else f"{stem}{number} " for number in count(1))
    return next(prefix for prefix in prefixes if not any(key.startswith(prefix.lower()) for key in keys))


def plain_names(names: Iterable[str]) -> tuple[str, ...]:
    """As steps hold them: ordinary strings, each once."""
    return tuple(dict.fromkeys(map(str, names)))


def ascending(*names: str) -> Sort:
    return tuple(map(SortKey, plain_names(names)))


# Savant's toolkit recommends neither LEAST and GREATEST nor an IF with computed branches.
def smaller(first: str, second: str) -> str:
    return f"({first} + IF({second} < {first}, 1, 0) * ({second} - {first}))"


def larger(first: str, second: str) -> str:
    return f"({first} + IF({second} > {first}, 1, 0) * ({second} - {first}))"
