"""Turns planned relations into steps. Computed columns wait until a step needs them, and go in together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from savflow.core.columns import Column, Schema, name_key
from savflow.core.diagnostics import counted
from savflow.graph.model import Stream
from savflow.relational import relations
from savflow.relational.editing import Editor, Pending, free_name, sort_of
from savflow.relational.relations import Calc, Relation
from savflow.relational.repeats import without_repeats
from savflow.relational.usage import Usage
from savflow.relational.values import Slot, all_of, as_formula, form
from savflow.steps.base import MAIN, Step
from savflow.steps.blend import LEFT_UNMATCHED, Blend, JoinCondition
from savflow.steps.deduplicate import Deduplicate
from savflow.steps.edit import Edit
from savflow.steps.explode import Explode
from savflow.steps.filter import Filter
from savflow.steps.sample import Sample
from savflow.steps.stack import Stack
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import SEPARATOR, Aggregate
from savflow.steps.support.naming import right_names


class Outlet(NamedTuple):
    step: int  # its place among the emitted steps
    branch: str = MAIN


class Emitted(NamedTuple):
    step: Step
    inputs: tuple[Stream | Outlet, ...]
    title: str
    quiet: bool


class _Frame(NamedTuple):
    """Rows as a step gives them, and the columns that are still to be computed on them."""

    source: Stream | Outlet
    header: Sequence[str]
    names: Mapping[Slot, str]
    label: str
    pending: tuple[Pending, ...] = ()


def emit(result: Relation) -> tuple[list[Emitted], Outlet]:
    """The steps, each after its inputs, and where the result comes out of the last."""
    emitter = _Emitter(Usage(result))
    frame = emitter.arranged(emitter.frames[result], [(slot.name, slot) for slot in result.columns])
    if isinstance(frame.source, Outlet):
        return emitter.steps, frame.source
    return [Emitted(Edit(), (frame.source,), "", False)], Outlet(0)


def _few(names: Sequence[str]) -> str:
    return " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more"


class _Emitter:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self.steps: list[Emitted] = []
        self.frames: dict[Relation, _Frame] = {}
        for rows in usage.order:
            frame = self._frame(rows, [self.frames[source] for source in rows.inputs])
            self.frames[rows] = self._computed(frame) if usage.readers[rows] > 1 else frame

    def arranged(self, frame: _Frame, outputs: Sequence[tuple[str, Slot]]) -> _Frame:
        editor = Editor(frame.header, frame.names, frame.pending)
        return self._edited(frame, editor, editor.arrange(outputs))

    def _computed(self, frame: _Frame, avoid: Iterable[str] = ()) -> _Frame:
        if not frame.pending:
            return frame
        editor = Editor(frame.header, frame.names, frame.pending)
        return self._edited(frame, editor, editor.compute(self.usage.names, avoid))

    def _edited(self, frame: _Frame, editor: Editor, step: Edit | None) -> _Frame:
        source = frame.source
        if step:
            title = f"prepare {frame.label}" if step.edits else f"choose columns of {frame.label}"
            source = self._add(step, [frame], title, editor.quiet)
        return _Frame(source, editor.header, editor.names, frame.label)

    def _add(self, step: Step, inputs: Sequence[_Frame], title: str, quiet: bool = False) -> Outlet:
        self.steps.append(Emitted(step, tuple(frame.source for frame in inputs), title, quiet))
        return Outlet(len(self.steps) - 1)

    def _frame(self, rows: Relation, inputs: list[_Frame]) -> _Frame:
        match rows:
            case relations.Scan():
                names = {slot: slot.name for slot in rows.columns}
                return _Frame(rows.stream, list(names.values()), names, rows.label)
            case relations.Compute():
                return self._waiting(rows, inputs[0], rows.made)
            case relations.Projection():
                aliases = [(new, old.value) for new, old in rows.shown.items() if new is not old]
                return self._waiting(rows, inputs[0], aliases)._replace(label=rows.label or inputs[0].label)
            case relations.Selection():
                return self._filter(rows, inputs[0])
            case relations.Limit():
                return self._top(rows, self._computed(inputs[0]))
            case relations.Distinct():
                frame = self.arranged(inputs[0], self._named(rows.columns))
                return frame._replace(source=self._add(Deduplicate(), [frame], f"distinct {frame.label}"))
            case relations.Union():
                return self._union(rows, inputs)
            case relations.GroupBy():
                return self._aggregate(rows, inputs[0])
        assert isinstance(rows, relations.BlendJoin)
        return self._match(rows, self._computed(inputs[0]), inputs[1])

    def _waiting(self, rows: Relation, frame: _Frame, made: Iterable[Pending]) -> _Frame:
        pending = list(frame.pending)
        for slot, definition in made:
            if slot in self.usage.needed[rows]:
                pending += (
                    [(slot, definition)]
                    if isinstance(definition, Calc)
                    else without_repeats(slot, definition)
                )
        return frame._replace(pending=tuple(pending))

    def _filter(self, rows: relations.Selection, frame: _Frame) -> _Frame:
        *parts, (_, condition) = without_repeats(Slot("condition", "boolean"), all_of(rows.conditions))
        frame = self._computed(frame._replace(pending=(*frame.pending, *parts)))
        step = Filter(as_formula(condition, frame.names.__getitem__))
        return frame._replace(source=self._add(step, [frame], f"filter {frame.label}"))

    def _named(self, slots: Iterable[Slot], taken: Iterable[str] = ()) -> list[tuple[str, Slot]]:
        keys, named = set(map(name_key, taken)), []
        for slot in slots:
            named.append((free_name(self.usage.names.get(slot, slot.name), keys), slot))
            keys.add(name_key(named[-1][0]))
        return named

    def _copied(self, frame: _Frame, slots: Iterable[Slot]) -> tuple[_Frame, dict[Slot, Slot]]:
        copies = {slot: slot.twin(f"{slot.name} copy") for slot in slots}
        made = ((copy, form("{0}", slot.type, slot.value)) for slot, copy in copies.items())
        return frame._replace(pending=(*frame.pending, *made)), copies

    def _preview(self, frame: _Frame) -> Mapping[Slot, str]:
        """The names that columns will have once the pending ones are computed."""
        editor = Editor(frame.header, frame.names, frame.pending)
        editor.compute(self.usage.names)
        return editor.names

    def _top(self, rows: relations.Limit, frame: _Frame) -> _Frame:
        groups = tuple(dict.fromkeys(frame.names[slot] for slot in rows.partition))
        step = Sample(rows.rows, groups, sort_of(rows.order, frame.names))
        title = f"first {counted(rows.rows, 'row')}" + (f" per {_few(groups)}" if groups else "")
        return frame._replace(source=self._add(step, [frame], title))

    def _union(self, rows: relations.Union, inputs: Sequence[_Frame]) -> _Frame:
        positions = [at for at, slot in enumerate(rows.slots) if slot in self.usage.needed[rows]]
        named = self._named(rows.slots[at] for at in positions)
        parts: list[_Frame] = []
        for source, frame in zip(rows.inputs, inputs, strict=True):
            columns = list(source.columns)
            part = self.arranged(
                frame, [(name, columns[at]) for (name, _), at in zip(named, positions, strict=True)]
            )
            if any(part.source == other.source for other in parts):
                # Two connectors cannot join the same two points on a canvas.
                part = part._replace(source=self._add(Edit(), [part], f"repeat {part.label}"))
            parts.append(part)
        outlet = self._add(Stack(), parts, f"stack {_few(list(dict.fromkeys(part.label for part in parts)))}")
        return _Frame(
            outlet, [name for name, _ in named], {slot: name for name, slot in named}, "stacked rows"
        )

    def _aggregate(self, rows: relations.GroupBy, frame: _Frame) -> _Frame:
        measures = {slot: calc for slot, calc in rows.measures if slot in self.usage.needed[rows]}
        measures = measures or {Slot("rows", "integer"): Calc("COUNT")}
        names = self._preview(frame)
        grouped = {names[key] for key in rows.keys}
        # Savant's canvas erases a summary that aggregates one of its own keys.
        arguments = (calc.argument for calc in measures.values() if calc.argument)
        frame, copies = self._copied(frame, [slot for slot in arguments if names[slot] in grouped])
        frame = self._computed(frame)
        keys = tuple(dict.fromkeys(frame.names[key] for key in rows.keys))
        named = self._named(measures, keys)
        aggregates = []
        for name, slot in named:
            calc, argument, _, _, separator, _ = measures[slot]
            column = frame.names[copies.get(argument, argument)] if argument else None
            aggregates.append(
                Aggregate(name, calc, column, separator if isinstance(separator, str) else SEPARATOR)
            )
        title = f"group {frame.label} by {_few(keys)}" if keys else f"summarize {frame.label}"
        outlet = self._add(Summarize(keys, tuple(aggregates)), [frame], title)
        names = {key: frame.names[key] for key in rows.keys} | {slot: name for name, slot in named}
        return _Frame(outlet, [*keys, *(name for name, _ in named)], names, "groups" if keys else "totals")

    def _match(self, rows: relations.BlendJoin, left: _Frame, right: _Frame) -> _Frame:
        # An inner join drops a right key whose name the left has, which loses it unless the two are equal.
        names, taken = self._preview(right), set(map(name_key, left.header))
        inexact = (
            key for _, op, key in rows.tests if rows.kind == "inner" and (op, rows.joiner) != ("=", "and")
        )
        right, copies = self._copied(right, [key for key in inexact if name_key(names[key]) in taken])
        right = self._computed(right, avoid=left.header)
        on = [
            JoinCondition(
                left.names[one],
                right.names[other if (op, rows.joiner) == ("=", "and") else copies.get(other, other)],
                op,
            )
            for one, op, other in rows.tests
        ]
        blend = Blend(tuple(dict.fromkeys(on)), "inner" if rows.kind == "anti" else rows.kind, rows.joiner)
        if rows.kind == "anti":
            outlet = self._add(blend, [left, right], f"{left.label} not in {right.label}", quiet=True)
            return left._replace(source=outlet._replace(branch=LEFT_UNMATCHED))
        if on:
            schemas = (Schema(Column(name, "unknown") for name in side.header) for side in (left, right))
            kept = {column.name: name for name, column in blend.right_columns(*schemas).items()}
        else:
            kept = dict(zip(right.header, right_names(left.header, right.header), strict=True))
        outlet = self._add(blend if on else Explode(), [left, right], f"join {right.label}", quiet=True)
        joined = {match.right: match.left for match in on} | kept
        names = {slot: name for slot, name in left.names.items() if slot in rows.inputs[0].columns}
        names |= {slot: joined[name] for slot, name in right.names.items() if slot in rows.inputs[1].columns}
        return _Frame(outlet, [*left.header, *kept.values()], names, "joined rows")
