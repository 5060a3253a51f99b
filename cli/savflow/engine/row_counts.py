"""How many rows a source read, and what became of them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypedDict


class RowCounts(TypedDict):
    """`read` is `kept` plus all of `left_out`. The header and a text file's empty lines are not counted."""

    read: int
    kept: int
    left_out: dict[str, int]  # by reason


def row_counts(kept: int, left_out: Mapping[str, int]) -> RowCounts:
    return {"read": kept + sum(left_out.values()), "kept": kept, "left_out": dict(left_out)}


def added_up(counts: Iterable[RowCounts]) -> RowCounts:
    kept, left_out = 0, Counter[str]()
    for each in counts:
        kept += each["kept"]
        left_out.update(each["left_out"])
    return row_counts(kept, left_out)
