"""What the parts of a reconciliation share: its tolerances, and the names of its working columns."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from savflow.graph.expansion import Expansion
from savflow.graph.model import Stream
from savflow.kinds.support.worksheet import Name, Worksheet, plain_names
from savflow.steps.base import Step
from savflow.steps.blend import JoinCondition

SIDES = ("Left", "Right")


class Plan(NamedTuple):
    expansion: Expansion
    prefix: str  # of every working column, and of none of the user's
    exact_keys: int  # how many columns must be equal; with no tolerance in days, the day is one of them
    cents: int
    days: int

    def name(self, *words: str) -> Name:
        return Name(self.prefix + " ".join(words))

    def sheet(self) -> Worksheet:
        return Worksheet(self.prefix)

    def add(self, step: Step, *inputs: Stream, part: str) -> Stream:
        return self.expansion.add(step, *inputs, part=part, quiet=True)

    @property
    def keys(self) -> tuple[Name, ...]:
        return tuple(self.name("Key", str(number + 1)) for number in range(self.exact_keys))

    def amount(self, *side: str) -> tuple[Name, ...]:
        """The columns that the repeats of one amount share."""
        return (*self.keys, self.name(*side, "Cents"))

    def batch(self, *side: str) -> tuple[Name, ...]:
        return (*self.amount(*side), self.name(*side, "Day")) if self.days else self.amount(*side)


def match(left: str, right: str, op: str = "=") -> JoinCondition:
    return JoinCondition(str(left), str(right), op)


def alike(names: Iterable[str]) -> tuple[JoinCondition, ...]:
    return tuple(JoinCondition(name, name) for name in plain_names(names))
