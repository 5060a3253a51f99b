"""Works back from the result to the columns that it needs, and to the names that they end up with."""

from collections import Counter
from collections.abc import Iterable, Iterator

from savflow.relational.relations import Compute, GroupBy, Projection, Relation, Union
from savflow.relational.values import Slot, Value


class Usage:
    def __init__(self, result: Relation) -> None:
        self.order = list(_inputs_first(result, set()))
        self.readers = Counter(source for rows in self.order for source in rows.inputs)
        self.needed: dict[Relation, set[Slot]] = {rows: set() for rows in self.order}
        self.needed[result].update(result.columns)
        # The best name for a column where it is made, if that is not its own.
        self.names: dict[Slot, str] = {slot: slot.name for slot in result.columns}
        for rows in reversed(self.order):
            reads = set(self._reads(rows, self.needed[rows]))
            for source in rows.inputs:
                self.needed[source].update(reads & source.columns.keys())

    def _reads(self, rows: Relation, needed: set[Slot]) -> Iterable[Slot]:
        match rows:
            case Projection():
                return [self._becomes(old, new) for new, old in rows.shown.items() if new in needed]
            case Union():
                if not needed:
                    needed.add(rows.slots[0])  # a stack needs a column to keep its rows
                pairs = (pair for each in rows.inputs for pair in zip(each.columns, rows.slots, strict=True))
                return [self._becomes(old, new) for old, new in pairs if new in needed]
            case GroupBy():
                calcs = (calc for slot, calc in rows.measures if slot in needed)
                return [*rows.keys, *(slot for calc in calcs for slot in calc.slots)]
            case Compute():
                for slot, definition in reversed(rows.made):
                    if slot in needed:
                        needed.update(definition.slots)
                        if isinstance(definition, Value) and definition.slot:
                            self._becomes(definition.slot, slot)
                return needed
        return needed | rows.reads()

    def _becomes(self, old: Slot, new: Slot) -> Slot:
        self.names.setdefault(old, self.names.get(new, new.name))
        return old


def _inputs_first(rows: Relation, seen: set[Relation]) -> Iterator[Relation]:
    if rows not in seen:
        seen.add(rows)
        for source in rows.inputs:
            yield from _inputs_first(source, seen)
        yield rows
