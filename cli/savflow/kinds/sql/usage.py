"""Works back from the result to the columns that it needs, and to the names that they end up with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from savflow.kinds.sql.relations import Aggregate, Compute, Project, Relation, Union
from savflow.kinds.sql.values import COLUMN, Slot, Value


class Usage:
    def __init__(self, result: Relation) -> None:
        self.order = list(_inputs_first(result, set()))
        self.readers = Counter(source for rows in self.order for source in rows.inputs)
        # Each column that is needed, with the best name for it where it is made.
        self.names: dict[Slot, str] = {slot: slot.name for slot in result.columns}
        self._shown = set(result.columns)
        for rows in reversed(self.order):
            self._visit(rows)

    def positions(self, union: Union) -> list[int]:
        """Those that a stack must carry: one at least, to keep its rows."""
        return [at for at, slot in enumerate(union.slots) if slot in self.names] or [0]

    def _visit(self, rows: Relation) -> None:
        match rows:
            case Project():
                for new, old in rows.shown.items():
                    self._becomes(old, new)
            case Union():
                positions = self.positions(rows)
                self._need(rows.slots[at] for at in positions)
                for source in rows.inputs:
                    columns = list(source.columns)
                    for at in positions:
                        self._becomes(columns[at], rows.slots[at])
            case Compute(made=made) | Aggregate(measures=made):
                self._need(rows.keys if isinstance(rows, Aggregate) else ())
                for slot, definition in reversed(made):
                    if isinstance(definition, Value) and definition.form == COLUMN:
                        self._becomes(definition.data, slot)
                    elif slot in self.names:
                        self._need(definition.slots)
            case _:
                self._need(rows.reads())

    def _need(self, slots: Iterable[Slot]) -> None:
        for slot in slots:
            self.names.setdefault(slot, slot.name)

    def _becomes(self, old: Slot, new: Slot) -> None:
        if new in self.names and old not in self._shown:
            self.names[old] = self.names[new]
            self._shown.add(old)


def _inputs_first(rows: Relation, seen: set[Relation]) -> Iterator[Relation]:
    if rows not in seen:
        seen.add(rows)
        for source in rows.inputs:
            yield from _inputs_first(source, seen)
        yield rows
