"""Counts both sides' batches, pairs the equal ones, and finds candidates for the rest."""

from __future__ import annotations

from savflow.graph.model import Stream
from savflow.kinds.reconcile.plan import SIDES, Plan, alike, match
from savflow.kinds.support.worksheet import Worksheet, ascending, plain_names, smaller
from savflow.steps.blend import Blend
from savflow.steps.filter import Filter
from savflow.steps.stack import Stack
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import Aggregate
from savflow.steps.unpivot import Unpivot


def count_batches(plan: Plan, left: Stream, right: Stream) -> Stream:
    """One row for each batch, with each side's `Size` and `Last` place, and how many pair as `Exact`."""
    name, batch = plan.name, plain_names(plan.batch())
    counted = []
    for side, rows in zip(SIDES, (left, right), strict=True):
        last = Aggregate(str(name(side, "End")), "MAX", str(name(side, "Place")))
        step = Summarize(batch, (Aggregate(str(name(side, "Rows")), "COUNT"), last))
        counted.append(plan.add(step, rows, part=f"batch {side.lower()} rows"))
    stream = plan.add(Stack(), *counted, part="gather batches")
    either = [
        Aggregate(str(name(side, f"{fact} Seen")), "MAX", str(name(side, fact)))
        for side in SIDES
        for fact in ("Rows", "End")
    ]
    stream = plan.add(Summarize(batch, tuple(either)), stream, part="align batches")

    sheet = plan.sheet()
    sizes = [sheet.add(f"{side} Size", f"COALESCE({name(side, 'Rows Seen')}, 0)") for side in SIDES]
    for side in SIDES:
        sheet.add(f"{side} Last", f"COALESCE({name(side, 'End Seen')}, 0)")
    sheet.add("Exact", smaller(f"{sizes[0]}", f"{sizes[1]}"))
    if plan.cents and plan.days:
        _mark_crowded(plan, sheet)
    return plan.add(sheet.step(), stream, part="take exact matches")


def _mark_crowded(plan: Plan, sheet: Worksheet) -> None:
    """`Crowded` is 1 for an amount that has another one within tolerance."""
    cents, in_order = plan.name("Cents"), ascending(*plan.batch()[-2:])
    neighbours = [
        sheet.window(f"{calc.title()} Cents", calc, cents, plan.keys, in_order) for calc in ("LAG", "LEAD")
    ]
    near = " OR ".join(
        f"({other} != {cents} AND ABS({other} - {cents}) <= {plan.cents})" for other in neighbours
    )
    sheet.window("Crowded", "MAX", sheet.add("Near", f"IF({near}, 1, 0)"), plan.amount())


def find_candidates(plan: Plan, batches: Stream) -> Stream:
    """Each left batch with rows to spare, beside each such right batch within tolerance.

    A join on ranges alone would compare every batch with every other. So this joins on bands two tolerances
    wide, of which a left batch reaches just two.
    """
    name = plan.name
    reaches = {"Cents": plan.cents, "Day": plan.days} if plan.days else {"Cents": plan.cents}
    sheets = {side: plan.sheet() for side in SIDES}
    for side, sheet in sheets.items():
        for measure in reaches:
            sheet.add(f"{side} {measure}", f"{name(measure)}")
        free = sheet.add(f"{side} Free", f"{name(side, 'Size')} - {name('Exact')}")
        sheet.add(f"{side} Before", f"{name(side, 'Last')} - {free}")

    on, spreads = list(alike(plan.keys)), []
    for measure, reach in reaches.items():
        ours, theirs = name("Left", measure), name("Right", measure)
        if not reach:
            on.append(match(ours, theirs))
            continue
        edges = {"Least": f"{ours} - {reach}", "Most": f"{ours} + {reach}"}
        least, most = (sheets["Left"].add(f"{end} {measure}", edge) for end, edge in edges.items())
        bands = [
            sheets["Left"].add(f"{end} {measure} Band", f"FLOOR(({edge}) / {2 * reach})")
            for end, edge in edges.items()
        ]
        band = name(measure, "Band")
        spreads.append((measure, Unpivot(plain_names(bands), False, f"{band!s} Side", str(band))))
        own_band = sheets["Right"].add(f"Right {measure} Band", f"FLOOR({theirs} / {2 * reach})")
        on += [match(band, own_band), match(least, theirs, "<="), match(most, theirs, ">=")]

    spare = {}
    for side, sheet in sheets.items():
        stream = plan.add(
            Filter(f"{name(side, 'Size')} > {name('Exact')}"), batches, part=f"spare {side.lower()} batches"
        )
        step = sheet.step(keep=[*plan.keys, name(side, "Size"), *sheet.added])
        spare[side] = plan.add(step, stream, part=f"band {side.lower()} batches")
    for measure, spread in spreads:
        spare["Left"] = plan.add(spread, spare["Left"], part=f"try both {measure.lower()} bands")
    return plan.add(Blend(tuple(on)), *spare.values(), part="find candidates")
