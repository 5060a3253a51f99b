"""Gives each left row the cents and place of its partner, or the place 0 where it has none."""

from __future__ import annotations

from typing import NamedTuple

from savflow.graph.model import Stream
from savflow.kinds.reconcile.batches import count_batches, find_candidates
from savflow.kinds.reconcile.plan import Plan, alike, match
from savflow.kinds.reconcile.rounds import allot
from savflow.kinds.support.worksheet import Name, Worksheet, plain_names, smaller
from savflow.steps.blend import Blend
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import Aggregate


class Partners(NamedTuple):
    rows: Stream
    cents: Name
    place: Name
    ambiguous: str  # a formula
    reordered: Name | None = None  # 1 where date order overruled nearest first


def name_partners(plan: Plan, left: Stream, right: Stream) -> Partners:
    name, place = plan.name, plan.name("Left Place")
    batches = count_batches(plan, left, right)
    allotted = allot(plan, find_candidates(plan, batches))
    rows = plan.add(Blend(alike(plan.batch()), "left"), left, batches, part="look up batches")
    in_range = match(place, name("After"), ">"), match(place, name("Up To"), "<=")
    on = (*map(match, plan.batch(), plan.batch("Left")), *in_range)
    rows = plan.add(Blend(on, "left"), rows, allotted, part="look up places")

    sheet = plan.sheet()
    nth = sheet.add("Nth", f"{place} - {name('Left Last')} + {name('Left Size')}")
    exact = f"IF({nth} <= {name('Exact')}, 1, 0)"
    exact_place = f"{exact} * ({name('Right Last')} - {name('Right Size')} + {nth})"
    nearest = sheet.add("Nearest", f"COALESCE({place} + {name('Shift')}, {exact_place}, 0)")
    cents = sheet.add("Partner Cents", f"COALESCE({name('Right Cents')}, {name('Cents')})")
    repeated = f"IF({name('Left Size')} > 1 OR {name('Right Size')} > 1, 1, 0)"
    unsure = sheet.add("Unsure", f"COALESCE({name('Rivals')}, {repeated})")
    partners = Partners(rows, cents, nearest, f"{unsure} = 1")
    if plan.days:
        _try_order(plan, sheet, nearest)
        # In a step of their own, the windows that follow share one sort.
        rows = plan.add(sheet.step(), _with_dates_in_order(plan, rows, right), part="try date order")
        reordered, chosen = _prefer_order(plan, sheet := plan.sheet(), nearest)
        partners = Partners(rows, cents, chosen, f"{unsure} = 1 OR {reordered} = 1", reordered)
    # Each window sorts every column that lives on, so the spent ones go here.
    wanted = {*left.schema.names, cents, unsure, partners.place, partners.reordered}
    spent = [column for column in (*rows.schema.names, *sheet.added) if column not in wanted]
    return partners._replace(rows=plan.add(sheet.step(drop=spent), rows, part="name partners"))


def _with_dates_in_order(plan: Plan, rows: Stream, right: Stream) -> Stream:
    """Adds the day and place of the right row that stands as far from the start, and as far from the end."""
    name = plan.name
    for end, counted in (("First", "Place"), ("Last", "From End")):
        facts = {"Day": name("Day")} | ({"Place": name("Right Place")} if end == "Last" else {})
        aggregates = tuple(
            Aggregate(str(name(end, fact)), "MAX", str(column)) for fact, column in facts.items()
        )
        step = Summarize(plain_names((*plan.amount(), name("Right", counted))), aggregates)
        dates = plan.add(step, right, part=f"dates from the {end.lower()}")
        on = (*alike(plan.amount()), match(name("Left", counted), name("Right", counted)))
        rows = plan.add(Blend(on, "left"), rows, dates, part=f"line up from the {end.lower()}")
    return rows


def _try_order(plan: Plan, sheet: Worksheet, nearest: Name) -> None:
    """Nearest first can strand rows: a daily fee booked two days late pairs with the wrong day's entry.

    So try first with first for as long as the dates allow, and the rest last with last. That finds every
    pair when one side lacks no entry, or one run of entries.
    """
    name, place, last_place = plan.name, plan.name("Left Place"), plan.name("Last Place")
    # A row's place, counted on the shorter side.
    index = sheet.add("Index", smaller(f"{place}", f"{last_place}"))
    too_far = [
        f"IF(ABS({name('Day')} - {name(end, 'Day')}) > {plan.days}, 1, 0)" for end in ("First", "Last")
    ]
    sheet.add("Reach", f"{name('Left Repeats')} + {too_far[0]} * ({place} - 1 - {name('Left Repeats')})")
    sheet.add("Needs", f"{too_far[1]} * {index}")
    sheet.add("Has Partner", f"IF({nearest} > 0, 1, 0)")


def _prefer_order(plan: Plan, sheet: Worksheet, nearest: Name) -> tuple[Name, Name]:
    """Date order is used only where it pairs all of the shorter side, and nearest first does not."""
    name, place, repeats = plan.name, plan.name("Left Place"), plan.amount()
    index, last_place = name("Index"), name("Last Place")
    from_first = sheet.window("From First", "MIN", name("Reach"), repeats)
    needed = sheet.window("Needed", "MAX", name("Needs"), repeats)
    shorter = sheet.window("Shorter", "COUNT", name("First Day"), repeats)
    found = sheet.window("Found", "SUM", name("Has Partner"), repeats)

    # Beside another amount within tolerance, pairing afresh could take or free a row that matters there.
    alone = f" AND {name('Crowded')} = 0" if plan.cents else ""
    reordered = sheet.add("Reordered", f"IF({needed} <= {from_first} AND {found} < {shorter}{alone}, 1, 0)")
    early = f"IF({place} <= {from_first}, 1, 0) * {place}"
    late = f"IF({index} > {from_first}, 1, 0) * COALESCE({last_place}, 0)"
    return reordered, sheet.add("Chosen", f"{nearest} + {reordered} * ({early} + {late} - {nearest})")
