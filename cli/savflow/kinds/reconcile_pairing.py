"""The steps that pair two numbered inputs.

Rows with the same keys, cents and day form a *batch*. Batches are matched, not rows, so a thousand equal
payments cost no more than one. Each candidate, a left and a right batch within tolerance, is allotted a
number of pairs (`reconcile_allotting`), and rows then find their partners by their place among the repeats.
"""

from __future__ import annotations

from typing import NamedTuple

from savflow.graph.model import Stream
from savflow.kinds.base import Expansion
from savflow.kinds.reconcile_allotting import Allotting, Batches, Tolerance
from savflow.kinds.worksheet import Name, Worksheet, ascending, plain_names
from savflow.steps.aggregates import Aggregate
from savflow.steps.base import Step
from savflow.steps.blend import LEFT_UNMATCHED, RIGHT_UNMATCHED, Blend, Match
from savflow.steps.summarize import Summarize
from savflow.steps.unpivot import Unpivot


class Side(NamedTuple):
    which: str
    rows: Stream
    keys: tuple[str, ...]
    cents: Name
    day: Name | None
    place: Name  # among the rows with its keys and cents, by date, from 1
    repeats: Name  # how many such rows there are

    @property
    def measures(self) -> tuple[Name, ...]:
        return (self.cents, self.day) if self.day else (self.cents,)


class Paired(NamedTuple):
    matched: Stream
    left_unmatched: Stream
    right_unmatched: Stream
    ambiguous: str  # a formula on `matched`
    reordered: Name | None = None


class Pairing(NamedTuple):
    expansion: Expansion
    prefix: str
    keys: tuple[Match, ...]
    tolerance: Tolerance

    def pair(self, left: Side, right: Side) -> Paired:
        if any(self.tolerance):
            return self._pair_within_tolerance(left, right)
        same = map(_match, (*left.measures, left.place), (*right.measures, right.place))
        matched = self._add(Blend((*self.keys, *same)), left.rows, right.rows, part="pair")
        unmatched = self.expansion.outputs
        ambiguous = f"{left.repeats} > 1 OR {right.repeats} > 1"
        return Paired(matched, unmatched[LEFT_UNMATCHED], unmatched[RIGHT_UNMATCHED], ambiguous)

    def _pair_within_tolerance(self, left: Side, right: Side) -> Paired:
        (left_stream, left_batches), (right_stream, right_batches) = (
            self._batches(left, left),
            self._batches(right, left),
        )
        candidates = self._candidates(left, right, left_stream, right_stream)
        allotted = Allotting(self._add, self.prefix, left_batches, right_batches, self.tolerance).allot(
            candidates
        )

        sheet = Worksheet(self.prefix)
        starts = []
        for side, batches in ((left, left_batches), (right, right_batches)):
            name = side.which.title()
            so_far = sheet.window(
                f"{name} Allotted", "CUM_SUM", allotted.pairs, batches.batch, ascending(allotted.distance)
            )
            starts.append(
                sheet.add(f"{name} After", f"{batches.last} - {batches.size} + {so_far} - {allotted.pairs}")
            )
        up_to = sheet.add("Left Up To", f"{starts[0]} + {allotted.pairs}")
        shift = sheet.add("Shift", f"{starts[1]} - {starts[0]}")
        partner_cents = sheet.add("Partner Cents", f"{right.cents}")
        partner = (partner_cents, sheet.add("Partner Day", f"{right.day}")) if right.day else (partner_cents,)
        flags = (allotted.doubt, *filter(None, [allotted.reordered]))
        kept = (*left_batches.batch, starts[0], up_to, shift, *partner, *flags)
        places = self._add(sheet.step(keep=kept), allotted.candidates, part="allot places")

        in_batch = [_match(name, name) for name in plain_names(left_batches.batch)]
        in_range = _match(left.place, starts[0], ">"), _match(left.place, up_to, "<=")
        seeking = self._add(Blend((*in_batch, *in_range)), left.rows, places, part="pick left rows")
        left_unmatched = self.expansion.outputs[LEFT_UNMATCHED]
        sheet = Worksheet(self.prefix)
        partner_place = sheet.add("Partner Place", f"{left.place} + {shift}")
        seeking = self._add(sheet.step(), seeking, part="name partners")
        same = map(_match, (*partner, partner_place), (*right.measures, right.place))
        matched = self._add(Blend((*self.keys, *same)), seeking, right.rows, part="pair")
        right_unmatched = self.expansion.outputs[RIGHT_UNMATCHED]
        return Paired(matched, left_unmatched, right_unmatched, f"{allotted.doubt} = 1", allotted.reordered)

    def _batches(self, side: Side, left: Side) -> tuple[Stream, Batches]:
        """A candidate's two sides have equal keys, so the left's names serve for both."""
        name = f"{self.prefix}{side.which.title()} "
        size, last, total = Name(name + "Size"), Name(name + "Last"), Name(name + "Total")
        aggregates = (
            Aggregate(str(size), "COUNT"),
            Aggregate(str(last), "MAX", str(side.place)),
            Aggregate(str(total), "MAX", str(side.repeats)),
        )
        step = Summarize(plain_names((*side.keys, *side.measures)), aggregates)
        stream = self._add(step, side.rows, part=f"batch {side.which} rows")
        return stream, Batches(left.keys, side.cents, side.day, size, last, total)

    def _candidates(self, left: Side, right: Side, left_batches: Stream, right_batches: Stream) -> Stream:
        """Joins on bands two tolerances wide, of which a left batch can reach just two.

        A join on ranges alone would compare every batch with every other.
        """
        left_sheet, right_sheet = Worksheet(self.prefix), Worksheet(self.prefix)
        on, spreads = list(self.keys), {}
        for name, reach, ours, theirs in zip(
            ("Amount", "Date"), self.tolerance, left.measures, right.measures, strict=False
        ):
            if not reach:
                on.append(_match(ours, theirs))
                continue
            low, high = (
                left_sheet.add(f"Least {name}", f"{ours} - {reach}"),
                left_sheet.add(f"Most {name}", f"{ours} + {reach}"),
            )
            bands = [
                left_sheet.add(f"{end} {name} Band", f"FLOOR({edge} / {2 * reach})")
                for end, edge in (("Low", low), ("High", high))
            ]
            band = f"{self.prefix}{name} Band"
            spreads[name] = Unpivot(plain_names(bands), False, f"{band} Side", band)
            own_band = right_sheet.add(f"Right {name} Band", f"FLOOR({theirs} / {2 * reach})")
            on += [_match(band, own_band), _match(low, theirs, "<="), _match(high, theirs, ">=")]
        left_batches = self._add(left_sheet.step(), left_batches, part="band left batches")
        for name, spread in spreads.items():
            left_batches = self._add(spread, left_batches, part=f"try both {name.lower()} bands")
        right_batches = self._add(right_sheet.step(), right_batches, part="band right batches")
        return self._add(Blend(tuple(on)), left_batches, right_batches, part="find candidates")

    def _add(self, step: Step, *inputs: Stream, part: str) -> Stream:
        return self.expansion.add(step, *inputs, part=part, quiet=True)


def _match(left: str, right: str, op: str = "=") -> Match:
    return Match(str(left), str(right), op)
