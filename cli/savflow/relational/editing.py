"""Gathers computed columns, renames and the final column order into one Transform step."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count

from savflow.core.columns import name_key
from savflow.relational.relations import Calc, Order
from savflow.relational.values import COLUMN, Slot, Value, as_formula
from savflow.steps.edit import Calculate, Edit, Entry, Rename
from savflow.steps.support.sorting import Sort, SortKey
from savflow.steps.support.windows import Window

Pending = tuple[Slot, Value | Calc]


def free_name(wanted: str, taken: Collection[str]) -> str:
    """A name that a formula can hold, and whose `name_key` is not taken."""
    name = wanted.replace("`", "'").strip() or "value"
    candidates = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if name_key(candidate) not in taken)


def sort_of(order: Order, names: Mapping[Slot, str]) -> Sort:
    keys: dict[str, SortKey] = {}
    for slot, descending in order:
        keys.setdefault(names[slot], SortKey(names[slot], descending))
    return tuple(keys.values())


class Editor:
    """Several slots can be one real column, so real columns go by number: their `cell`."""

    def __init__(self, header: Sequence[str], names: Mapping[Slot, str], pending: Sequence[Pending]) -> None:
        self._names = dict(enumerate(header))
        self._order = list(self._names)
        self._holders = {name_key(name): cell for cell, name in self._names.items()}
        self._reserved = set(self._holders)
        self._cells = {slot: self._holders[name_key(name)] for slot, name in names.items()}
        self._made: list[Pending] = []
        self._entries: list[Entry] = []
        self._numbers = count(len(header))
        for slot, definition in pending:
            if isinstance(definition, Value) and definition.form == COLUMN:
                self._cells[slot] = self._cells[definition.data]
            else:
                self._cells[slot] = next(self._numbers)
                self._made.append((slot, definition))

    @property
    def header(self) -> list[str]:
        return [self._names[cell] for cell in self._order]

    @property
    def names(self) -> dict[Slot, str]:
        return {slot: self._names[cell] for slot, cell in self._cells.items() if cell in self._names}

    @property
    def quiet(self) -> bool:
        """Whether all of its windows are ours, built so that no tie changes the result."""
        calcs = [each for _, each in self._made if isinstance(each, Calc)]
        return bool(calcs) and not any(calc.ties_matter for calc in calcs)

    def compute(self, wishes: Mapping[Slot, str], avoid: Iterable[str] = ()) -> Edit | None:
        """Adds the pending columns beside all the others."""
        self._reserved.update(map(name_key, avoid))
        for slot, definition in self._made:
            self._make(slot, definition, self._free(wishes.get(slot, slot.name)))
        return Edit(tuple(self._entries)) if self._entries else None

    def arrange(self, outputs: Sequence[tuple[str, Slot]]) -> Edit | None:
        """Ends with exactly these columns, under these names and in this order."""
        wanted: dict[int, str] = {}
        for name, slot in outputs:
            if self._cells[slot] not in wanted or self._names.get(self._cells[slot]) == name:
                wanted[self._cells[slot]] = name
        self._reserved.update(name_key(name) for name, _ in outputs)
        self._make_all(wanted)
        kept = [self._deliver(name, slot, wanted) for name, slot in outputs]
        shown = set(kept)
        drop = tuple(self._names.pop(cell) for cell in self._order if cell not in shown)
        in_order = [cell for cell in self._order if cell in shown] == kept
        self._order = kept
        self._cells = {slot: cell for (_, slot), cell in zip(outputs, kept, strict=True)}
        if not self._entries and not drop and in_order:
            return None
        return Edit(tuple(self._entries), drop, () if in_order else tuple(self.header))

    def _make_all(self, wanted: Mapping[int, str]) -> None:
        last_read = {self._cells[read]: at for at, (_, each) in enumerate(self._made) for read in each.slots}
        for at, (slot, definition) in enumerate(self._made):
            name = wanted.get(self._cells[slot])
            holder = self._holders.get(name_key(name or ""))
            if name and holder is None:
                self._make(slot, definition, name)
            elif name and holder is not None and holder not in wanted and last_read.get(holder, at) <= at:
                self._make(slot, definition, name, holder)
            else:
                self._make(slot, definition, self._free(slot.name))

    def _deliver(self, name: str, slot: Slot, wanted: Mapping[int, str]) -> int:
        cell = self._cells[slot]
        holder = self._holders.get(name_key(name), cell)
        if holder != cell:
            self._rename(holder, self._free(self._names[holder]))
        if wanted[cell] == name:
            self._rename(cell, name)
            return cell
        copy = slot.twin()
        self._cells[copy] = next(self._numbers)
        self._make(copy, slot.value, name)
        return self._cells[copy]

    def _free(self, wanted: str) -> str:
        name = free_name(wanted, self._reserved)
        self._reserved.add(name_key(name))
        return name

    def _rename(self, cell: int, name: str) -> None:
        if (old := self._names[cell]) != name:
            self._entries.append(Rename(old, name))
            del self._holders[name_key(old)]
            self._names[cell], self._holders[name_key(name)] = name, cell

    def _make(self, slot: Slot, definition: Value | Calc, name: str, instead_of: int | None = None) -> None:
        names = {read: self._names[self._cells[read]] for read in definition.slots}
        cell, replaces = self._cells[slot], None
        if instead_of is None:
            self._order.append(cell)
        else:
            self._order[self._order.index(instead_of)] = cell
            replaces = self._names.pop(instead_of)
        self._names[cell], self._holders[name_key(name)] = name, cell
        if isinstance(definition, Value):
            self._entries.append(Calculate(name, as_formula(definition, names.__getitem__), replaces))
            return
        calc, argument, partition, order, option, _ = definition
        keys = tuple(dict.fromkeys(names[key] for key in partition))
        window = Window(
            name, calc, names[argument] if argument else None, keys, sort_of(order, names), replaces=replaces
        )
        if option is not None:
            window = (
                window._replace(number=option)
                if isinstance(option, int)
                else window._replace(separator=option)
            )
        self._entries.append(window)
