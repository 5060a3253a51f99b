"""What is known of a `number` column: how far arithmetic may have spoiled it, and where it was declared."""

from collections.abc import Iterable, Mapping
from enum import IntFlag
from typing import NamedTuple

_MOST_SOURCES = 3


class Noise(IntFlag):
    """The ways in which a float can differ from the exact result."""

    NONE = 0
    LAST_DIGIT = 1  # 19.99 * 100 is 1998.9999999999998
    CANCELS = 2  # large terms spoil many digits of a small result: 1000000.1 - 1000000 is 0.09999999997671694
    RESIDUE = 4  # what should be zero may not be. One difference of two clean values is free of this.
    DRIFTS = 8  # it is on the scale of amounts, and its bits no longer show how large its terms were
    RATIO = 16  # it was divided by data, so decimals would not make it exact
    UNTRACED = 32  # code that savflow cannot follow made it, so only a run looks at it
    PRODUCT = 64  # it may really have more places than the amounts that it was made from


class Float(NamedTuple):
    noise: Noise = Noise.NONE
    sources: tuple[tuple[str, str], ...] = ()  # the node and name of the source columns that it is made from


CLEAN = Float()
Floats = Mapping[str, Float]  # by the column's `name_key`
NO_FLOATS: Floats = {}


def merged(floats: Iterable[Float]) -> Float:
    """For a value that may come from any of these."""
    found = CLEAN
    for each in floats:
        if found is CLEAN:
            found = each
        elif each != found:
            sources = tuple(dict.fromkeys((*found.sources, *each.sources)))
            found = Float(found.noise | each.noise, sources[:_MOST_SOURCES])
    return found


def summed(noise: Noise) -> Noise:
    """The noise of a sum of many terms, given theirs."""
    drifts = Noise.NONE if Noise.RATIO in noise else Noise.DRIFTS
    return noise | Noise.LAST_DIGIT | Noise.CANCELS | Noise.RESIDUE | drifts
