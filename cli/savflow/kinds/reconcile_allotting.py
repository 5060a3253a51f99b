"""Decides how many pairs each candidate of a reconciliation gets. Savant has no loop, so rounds are written out.

1. A candidate with equal cents and days takes all that it can.
2. In each round, a candidate takes all that it can if it is the nearest one of both its batches.
3. Nearest first can strand rows: a daily fee that the ledger books two days late pairs with the wrong day's
   entry. So where pairing an amount's repeats in date order leaves none of the shorter side over, and nearest
   first does, the order wins.
4. Last, any two batches that are still each other's only choice are paired.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from savflow.graph.model import Stream
from savflow.kinds.worksheet import Name, Worksheet, ascending, larger, smaller
from savflow.steps.filter import Filter
from savflow.steps.stack import Stack

# Most candidates are settled early, so each stage passes fewer rows through more rounds.
_ROUNDS_IN_STAGE = (1, 2, 5)


class Tolerance(NamedTuple):
    cents: int
    days: int

    @property
    def distances(self) -> int:
        """How many inexact ways two rows can differ. Each round settles at least the nearest that is left."""
        return (2 * self.cents + 1) * (2 * self.days + 1) - 1


class Batches(NamedTuple):
    """One side's columns in the table of candidates."""

    keys: tuple[str, ...]
    cents: Name
    day: Name | None
    size: Name
    last: Name  # the place of its last row among the repeats of its amount
    total: Name  # how many such repeats there are

    @property
    def amount(self) -> tuple[str, ...]:
        return (*self.keys, self.cents)

    @property
    def batch(self) -> tuple[str, ...]:
        return (*self.amount, self.day) if self.day else self.amount


class Allotted(NamedTuple):
    candidates: Stream  # those with at least one pair
    pairs: Name
    distance: Name
    doubt: Name  # 1 where another row could have been the partner
    reordered: Name | None  # 1 where date order overruled nearest first


class Allotting:
    def __init__(
        self, add: Callable[..., Stream], prefix: str, left: Batches, right: Batches, tolerance: Tolerance
    ) -> None:
        self.add = add
        self.prefix = prefix
        self.left, self.right = left, right
        self.sides = {"Left": left, "Right": right}
        self.tolerance = tolerance
        self.pairs, self.distance, self.in_order, self.choices = (
            Name(prefix + name) for name in ("Pairs", "Distance", "In Order", "Choices")
        )
        self.free = [Name(f"{prefix}{which} Free") for which in self.sides]
        self.carried = [
            *(name for side in (left, right) for name in (*side.batch, side.size, side.last, side.total)),
            *(self.pairs, self.distance, *self.free),
            *([self.in_order] if tolerance.days else []),
        ]

    def allot(self, candidates: Stream) -> Allotted:
        stream = self.add(self._exact().step(keep=self.carried), candidates, part="take exact matches")
        settled = []
        done, most = 0, min(self.tolerance.distances, sum(_ROUNDS_IN_STAGE))
        for stage, rounds in enumerate(_ROUNDS_IN_STAGE, start=1):
            if done == most:
                break
            both_free = _both_above_zero(self.free)
            still_open = self.add(Filter(both_free), stream, part=f"still open {stage}")
            settled.append(still_open._replace(branch="false"))
            numbers = range(done + 1, min(done + rounds, most) + 1)
            sheet = self._nearest(numbers)
            stream = self.add(
                sheet.step(keep=[*self.carried, self.choices]), still_open, part=f"take nearest {stage}"
            )
            done = numbers[-1]
        stream = self.add(Stack(), *settled, stream, part="gather candidates")

        useful = [f"{self.pairs} > 0", f"({_both_above_zero(self.free)})"]
        if self.tolerance.days:
            useful.append(f"{self.in_order} > 0")
        if all(self.tolerance):  # reordering can free a row for one of these
            useful.append(f"{self.left.cents} != {self.right.cents}")
        stream = self.add(Filter(" OR ".join(useful)), stream, part="drop lost candidates")
        sheet = Worksheet(self.prefix)
        pairs, reordered = self._reorder(sheet) if self.tolerance.days else (self.pairs, None)
        if all(self.tolerance) or self.tolerance.distances > most:
            pairs = self._only_choices(sheet, pairs)
        doubts = [
            f"{self.left.size} > 1",
            f"{self.right.size} > 1",
            f"({self.distance} > 0 AND COALESCE({self.choices}, 3) > 2)",
        ]
        doubts += [f"{reordered} = 1"] if reordered else []
        doubt = sheet.add("Doubt", f"IF({' OR '.join(doubts)}, 1, 0)")
        stream = self.add(sheet.step(), stream, part="settle")
        stream = self.add(Filter(f"{pairs} > 0"), stream, part="keep winners")
        return Allotted(stream, pairs, self.distance, doubt, reordered)

    def _exact(self) -> Worksheet:
        sheet, left, right = Worksheet(self.prefix), self.left, self.right
        # The amount counts first, then the days. A later date or larger amount on the right breaks a tie.
        nearness = f"ABS({left.cents} - {right.cents})"
        ties = f"IF({right.cents} < {left.cents}, 1, 0)"
        if self.tolerance.days:
            nearness = f"({nearness} * {self.tolerance.days + 1} + ABS({left.day} - {right.day}))"
            ties += f" + IF({right.day} < {left.day}, 2, 0)"
            self._in_order(sheet)
        sheet.add("Distance", f"{nearness} * 4 + {ties}")
        sheet.add("Pairs", f"IF({self.distance} = 0, 1, 0) * {smaller(f'{left.size}', f'{right.size}')}")
        self._what_is_free(sheet, "", self.pairs, [left.size, right.size])
        return sheet

    def _in_order(self, sheet: Worksheet) -> None:
        """Pairs first with first for as long as the dates allow, and the rest last with last.

        That finds every pair when one side lacks no entry, or one run of entries.
        """
        left, right = self.left, self.right
        same_amount = f"IF({left.cents} = {right.cents}, 1, 0)"
        starts = [
            sheet.add(f"{which} Before", f"{side.last} - {side.size}") for which, side in self.sides.items()
        ]
        end = sheet.add("Forward End", smaller(f"{left.last}", f"{right.last}"))
        overlap = sheet.add("Forward Overlap", f"{end} - {larger(f'{starts[0]}', f'{starts[1]}')}")
        forward = sheet.add("Forward", f"{same_amount} * IF({overlap} > 0, 1, 0) * {overlap}")
        so_far = sheet.window(
            "Forward So Far",
            "CUM_SUM",
            forward,
            left.amount,
            ascending(str(left.day), str(right.day), right.cents),
        )
        unbroken = sheet.add("Unbroken", f"IF({so_far} = {end}, 1, 0) * {forward}")
        reached = sheet.window("Reached", "SUM", unbroken, left.amount)

        # Counted from the end, both sides' places are shifted to those of the shorter one.
        shorter = sheet.add("Shorter", smaller(f"{left.total}", f"{right.total}"))
        ends = [
            sheet.add(f"{which} End", f"{side.last} - {side.total} + {shorter}")
            for which, side in self.sides.items()
        ]
        start = sheet.add(
            "Backward Start", larger(f"({ends[0]} - {left.size})", f"({ends[1]} - {right.size})")
        )
        overlap = sheet.add(
            "Backward Overlap", f"{smaller(f'{ends[0]}', f'{ends[1]}')} - {larger(f'{start}', f'{reached}')}"
        )
        sheet.add("In Order", f"{unbroken} + {same_amount} * IF({overlap} > 0, 1, 0) * {overlap}")

    def _nearest(self, numbers: range) -> Worksheet:
        sheet, free, taken = Worksheet(self.prefix), self.free, [self.pairs]
        if numbers[0] == 1:
            counts = [
                sheet.window(f"{which} Choices", "COUNT", None, side.batch)
                for which, side in self.sides.items()
            ]
            sheet.add("Choices", f"{counts[0]} + {counts[1]}")
        out_of_reach = 4 * (self.tolerance.cents + 1) * (self.tolerance.days + 1)
        for number in numbers:
            rank = sheet.add(
                f"Round {number} Rank", f"{self.distance} + IF({_both_above_zero(free)}, 0, {out_of_reach})"
            )
            best = [
                sheet.window(f"Round {number} {which} Best", "MIN", rank, side.batch)
                for which, side in self.sides.items()
            ]
            mutual = f"IF({rank} = {best[0]} AND {rank} = {best[1]}, 1, 0)"
            taken.append(
                sheet.add(f"Round {number} Pairs", f"{mutual} * {smaller(f'{free[0]}', f'{free[1]}')}")
            )
            free = self._what_is_free(sheet, f"Round {number} ", taken[-1], free)
        sheet.replace(self.pairs, " + ".join(f"{name}" for name in taken))
        for column, latest in zip(self.free, free, strict=True):
            sheet.replace(column, f"{latest} + 0")
        return sheet

    def _reorder(self, sheet: Worksheet) -> tuple[Name, Name]:
        left, right = self.left, self.right
        found = sheet.window("Found", "SUM", self.pairs, left.amount)
        possible = sheet.window("Possible", "SUM", self.in_order, left.amount)
        tests = [f"{possible} > {found}", f"({possible} = {left.total} OR {possible} = {right.total})"]
        if self.tolerance.cents:
            # An amount that lent a row to a neighbouring one cannot be paired afresh.
            lent = sheet.add("Lent", f"IF({left.cents} = {right.cents}, 0, 1) * {self.pairs}")
            tests.append(f"{left.cents} = {right.cents}")
            tests += [
                f"{sheet.window(f'{which} Lent', 'SUM', lent, side.amount)} = 0"
                for which, side in self.sides.items()
            ]
        reordered = sheet.add("Reordered", f"IF({' AND '.join(tests)}, 1, 0)")
        return sheet.add(
            "Chosen", f"{self.pairs} + {reordered} * ({self.in_order} - {self.pairs})"
        ), reordered

    def _only_choices(self, sheet: Worksheet, pairs: Name) -> Name:
        free = self._what_is_free(sheet, "Last ", pairs, [self.left.size, self.right.size])
        is_open = sheet.add("Open", f"IF({_both_above_zero(free)}, 1, 0)")
        counts = [
            sheet.window(f"{which} Open", "SUM", is_open, side.batch) for which, side in self.sides.items()
        ]
        alone = f"IF({counts[0]} = 1 AND {counts[1]} = 1, 1, 0)"
        return sheet.add("Final", f"{pairs} + {alone} * {smaller(f'{free[0]}', f'{free[1]}')}")

    def _what_is_free(self, sheet: Worksheet, label: str, taken: Name, before: list[Name]) -> list[Name]:
        used = [
            sheet.window(f"{label}{which} Used", "SUM", taken, side.batch)
            for which, side in self.sides.items()
        ]
        return [
            sheet.add(f"{label}{which} Free", f"{had} - {lost}")
            for which, had, lost in zip(self.sides, before, used, strict=True)
        ]


def _both_above_zero(columns: list[Name]) -> str:
    return " AND ".join(f"{column} > 0" for column in columns)
