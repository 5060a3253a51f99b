"""Allots pairs to candidates, nearest first. Savant has no loop, so the rounds are written out.

In each round, a candidate takes all that it can if it is the nearest one of both its batches.
"""

from __future__ import annotations

from collections.abc import Sequence

from savflow.graph.model import Stream
from savflow.kinds.reconcile.plan import SIDES, Plan
from savflow.kinds.support.worksheet import Name, Worksheet, ascending, smaller
from savflow.steps.filter import FALSE, Filter
from savflow.steps.stack import Stack

# Most candidates are settled early, so each stage passes fewer rows through more rounds.
_STAGES = (range(1, 2), range(2, 4), range(4, 9))


def allot(plan: Plan, candidates: Stream) -> Stream:
    """For each winning candidate: the left places `After` to `Up To`, and the `Shift` to their partners'."""
    name = plan.name
    # Each round settles at least the nearest of the ways in which two rows can differ.
    distances = (2 * plan.cents + 1) * (2 * plan.days + 1) - 1
    carried = [name(fact) for fact in ("Distance", "Choices", "Pairs")]
    for side in SIDES:
        carried += [*plan.batch(side), name(side, "Size"), name(side, "Before"), name(side, "Free")]

    stream, settled = candidates, []
    for number, stage in enumerate((stage for stage in _STAGES if stage[0] <= distances), start=1):
        if number > 1:
            stream = plan.add(Filter(_both_free(_free(plan))), stream, part=f"still open {number}")
            settled.append(stream._replace(branch=FALSE))
        sheet = _stage(
            plan, range(stage[0], min(stage[-1], distances) + 1), distances > stage[-1] == _STAGES[-1][-1]
        )
        stream = plan.add(sheet.step(keep=carried), stream, part=f"take nearest {number}")
    stream = plan.add(Stack(), *settled, stream, part="gather candidates")
    stream = plan.add(Filter(f"{name('Pairs')} > 0"), stream, part="keep winners")

    sheet, pairs, starts = plan.sheet(), name("Pairs"), []
    for side in SIDES:
        so_far = sheet.window(
            f"{side} Allotted", "CUM_SUM", pairs, plan.batch(side), ascending(name("Distance"))
        )
        starts.append(f"({name(side, 'Before')} + {so_far} - {pairs})")
    rivals = f"{name('Left Size')} > 1 OR {name('Right Size')} > 1 OR {name('Choices')} > 2"
    results = [
        sheet.add("After", starts[0]),
        sheet.add("Up To", f"{name('After')} + {pairs}"),
        sheet.add("Shift", f"{starts[1]} - {name('After')}"),
        sheet.add("Rivals", f"IF({rivals}, 1, 0)"),
    ]
    return plan.add(
        sheet.step(keep=[*plan.batch("Left"), name("Right Cents"), *results]), stream, part="allot places"
    )


def _stage(plan: Plan, rounds: range, out_of_rounds: bool) -> Worksheet:
    sheet, free, taken = plan.sheet(), _free(plan), []
    distance = _measure(plan, sheet) if rounds[0] == 1 else plan.name("Distance")
    out_of_reach = 4 * (plan.cents + 1) * (plan.days + 1)
    for number in rounds:
        label = f"Round {number}"
        rank = sheet.add(f"{label} Rank", f"{distance} + IF({_both_free(free)}, 0, {out_of_reach})")
        best = _by_batch(plan, sheet, f"{label} Best", "MIN", rank)
        taken.append(sheet.add(f"{label} Pairs", _take(f"{rank} = {best[0]} AND {rank} = {best[1]}", free)))
        used = _by_batch(plan, sheet, f"{label} Used", "SUM", taken[-1])
        free = [
            sheet.add(f"{label} Free {side}", f"{had} - {lost}")
            for side, had, lost in zip(SIDES, free, used, strict=True)
        ]
    if out_of_rounds:
        # Whatever stays open after this is ambiguous: pairing two sole choices frees no other.
        is_open = sheet.add("Open", f"IF({_both_free(free)}, 1, 0)")
        choices = _by_batch(plan, sheet, "Open", "SUM", is_open)
        taken.append(sheet.add("Last Pairs", _take(f"{choices[0]} = 1 AND {choices[1]} = 1", free)))
    total = " + ".join(f"{pairs}" for pairs in taken)
    if rounds[0] == 1:
        sheet.add("Pairs", total)
    else:  # a candidate that has taken pairs is no longer open, so these had none
        sheet.replace(plan.name("Pairs"), total)
    for column, latest in zip(_free(plan), free, strict=True):
        sheet.replace(column, f"{latest} + 0")
    return sheet


def _measure(plan: Plan, sheet: Worksheet) -> Name:
    """The amount counts first, then the days. A later date or larger amount on the right breaks a tie."""
    ours, theirs = (plan.name(side, "Cents") for side in SIDES)
    nearness, ties = f"ABS({ours} - {theirs})", f"IF({theirs} < {ours}, 1, 0)"
    if plan.days:
        ours, theirs = (plan.name(side, "Day") for side in SIDES)
        nearness = f"({nearness} * {plan.days + 1} + ABS({ours} - {theirs}))"
        ties += f" + IF({theirs} < {ours}, 2, 0)"
    choices = _by_batch(plan, sheet, "Choices", "COUNT", None)
    sheet.add("Choices", f"{choices[0]} + {choices[1]}")
    return sheet.add("Distance", f"{nearness} * 4 + {ties}")


def _by_batch(plan: Plan, sheet: Worksheet, label: str, calc: str, column: Name | None) -> list[Name]:
    return [sheet.window(f"{label} {side}", calc, column, plan.batch(side)) for side in SIDES]


def _take(condition: str, free: Sequence[Name]) -> str:
    return f"IF({condition}, 1, 0) * {smaller(f'{free[0]}', f'{free[1]}')}"


def _free(plan: Plan) -> list[Name]:
    return [plan.name(side, "Free") for side in SIDES]


def _both_free(free: Sequence[Name]) -> str:
    return f"{free[0]} > 0 AND {free[1]} > 0"
