"""The names and ids that new columns get beside those already there."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count

from savflow.core.columns import field_id, name_key
from savflow.formula.printer import plain_name, show


def plain_column(name: str) -> str:
    """A column as a person would write it in a formula: in backticks only where it needs them."""
    return show(plain_name(name))


def column_names(cells: Sequence[str]) -> list[str]:
    """As Savant names them: `Column`, `Column_1` for blank headers, and `_2`, `_3` after a repeat."""
    taken: set[str] = set()
    spelt_out = {name_key(cell) for cell in cells}
    names = []
    for cell in cells:
        name = stem = cell.strip() or "Column"
        numbers = count(2 if cell.strip() else 1)
        while name_key(name) in taken or (name != cell.strip() and name_key(name) in spelt_out):
            name = f"{stem}_{next(numbers)}"
        taken.add(name_key(name))
        names.append(name)
    return names


def right_names(left: Iterable[str], right: Iterable[str]) -> list[str]:
    """What a join calls each right column: a clashing `X` becomes `X (rhs)`, then `X (rhs 2)`."""
    taken = {name_key(name) for name in left}
    names = []
    for name in right:
        free, clashes = name, 0
        while name_key(free) in taken:
            clashes += 1
            free = f"{name} (rhs)" if clashes == 1 else f"{name} (rhs {clashes})"
        taken.add(name_key(free))
        names.append(free)
    return names


@lru_cache(maxsize=4096)  # each Transform asks again for all the columns that reach it
def _id_and_key(name: str) -> tuple[str, str]:
    return field_id(name), name_key(name)


class FieldIds:
    """Hands out ids that no other column has. Savant takes `备注` and `金额`, both `__`, for one column."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._owners = dict(map(_id_and_key, names))

    def claim(self, name: str) -> str:
        derived, owner, numbers = field_id(name), name_key(name), count(2)
        candidate = derived
        while self._owners.setdefault(candidate, owner) != owner:
            candidate = f"{derived}_{next(numbers)}"
        return candidate

    def release(self, name: str) -> None:
        if self._owners.get(field_id(name)) == name_key(name):
            del self._owners[field_id(name)]
