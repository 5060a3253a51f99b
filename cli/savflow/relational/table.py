"""A table and the operations on it. Every generated step is made here."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from savflow.core.columns import UNKNOWN, Column, Schema, name_key
from savflow.core.diagnostics import counted
from savflow.formula import Formula, show
from savflow.formula.tree import Expr, Name
from savflow.graph.model import Stream
from savflow.relational.builder import Source, StepBuilder
from savflow.relational.editing import Editor, Pending, free_name, sort_of
from savflow.relational.values import Calc, Order, Slot, as_formula, slots_in
from savflow.steps.base import MAIN, Step
from savflow.steps.blend import LEFT_UNMATCHED, RIGHT_UNMATCHED, Blend, JoinCondition
from savflow.steps.deduplicate import Deduplicate
from savflow.steps.edit import Edit
from savflow.steps.explode import Explode
from savflow.steps.filter import FALSE, Filter
from savflow.steps.sample import Sample
from savflow.steps.stack import Stack
from savflow.steps.summarize import Summarize
from savflow.steps.support.aggregates import SEPARATOR, Aggregate
from savflow.steps.support.naming import right_names
from savflow.steps.unpivot import Unpivot

JoinTest = tuple[Name, str, Name]  # a left column, an operator and a right column


def equal(left: Iterable[Name], right: Iterable[Name]) -> list[JoinTest]:
    return [(one, "=", other) for one, other in zip(left, right, strict=True)]


class Table(NamedTuple):
    """Each operation returns a new table. Its `step` argument is the key and title of the step that it adds.

    A column is a `Slot`, known by identity, or a plain `Name` of one of the input's columns. An operation
    first computes the helper columns that it reads.
    """

    builder: StepBuilder
    source: Source
    header: Sequence[str]  # the names of the columns in `source`
    names: Mapping[Slot, str]
    label: str  # what titles call these rows
    helpers: frozenset[str] = frozenset()  # the names of the helper columns
    pending: tuple[Pending, ...] = ()  # columns that no step computes yet
    branches: Mapping[str, Table] = {}  # the other outputs of the filter or join that gave it

    @staticmethod
    def read(builder: StepBuilder, rows: Stream, label: str = "rows") -> Table:
        builder.reserved += rows.schema.names
        return Table(builder, rows, rows.schema.names, {}, label)

    def name(self, column: Name) -> str:
        return self.names[column] if isinstance(column, Slot) else column.name

    def mutate(self, *columns: Name, step: str | None = None) -> Table:
        """Adds columns and the helpers that they read, in the order in which they were defined.

        Without `step`, they wait for the next operation, so that several calls share one Transform.
        """
        known = {slot for slot, _ in self.pending}
        new: list[Pending] = []
        waiting = list(columns)
        while waiting:
            slot = waiting.pop()
            if isinstance(slot, Slot) and slot.definition and slot not in known and slot not in self.names:
                known.add(slot)
                new.append((slot, slot.definition))
                waiting += slots_in(slot.definition) - self.builder.computed
        self.builder.computed.update(slot for slot, _ in new)
        table = self.with_pending(sorted(new, key=lambda each: each[0].serial)) if new else self
        return table if step is None else table.computed(step=step)

    def with_pending(self, columns: Iterable[Pending]) -> Table:
        return self._replace(pending=(*self.pending, *columns))

    def computed(self, avoid: Iterable[str] = (), *, step: str | None = None) -> Table:
        """Adds the Transform for the pending columns, if there are any. No helper takes a name in `avoid`."""
        if not self.pending:
            return self
        editor = self._editor(avoid)
        return self._edited(editor, Edit(editor.entries) if editor.entries else None, step)

    def select(self, *columns: Name, step: str | None = None) -> Table:
        """Keeps only these columns, in this order."""
        editor = self._reading(*columns)._editor()
        return self._edited(editor, editor.keep(columns), step)

    def drop_helpers(
        self, *, keep: Collection[Name] = (), first: Sequence[Name] = (), step: str | None = None
    ) -> Table:
        """Drops every helper column but those in `keep`, and moves the columns in `first` to the front."""
        editor = self._reading(*keep, *first)._editor()
        spent = (self.helpers | editor.helpers) - set(map(editor.name, keep))
        return self._edited(editor, editor.drop(spent, first), step)

    def project(self, outputs: Sequence[tuple[str, Slot]]) -> Table:
        """Ends with exactly these names and columns, in as few edits as possible. It may need no step."""
        editor = Editor(self.header, self.names, self.pending)
        return self._edited(editor, editor.arrange(outputs), None)._replace(helpers=frozenset())

    def filter(self, condition: Expr, *, step: str | None = None) -> Table:
        """The other rows are in `branches[FALSE]`."""
        table = self._reading(*slots_in(condition)).computed()
        kept = table._then(Filter(as_formula(condition, table.name)), step, f"filter {self.label}")
        return kept._with_branches({FALSE: table})

    def distinct(self, *, step: str | None = None) -> Table:
        return self.computed()._then(Deduplicate(), step, f"distinct {self.label}")

    def limit(
        self, rows: int, per: Sequence[Name] = (), order: Order = (), *, step: str | None = None
    ) -> Table:
        """The first rows of each group."""
        table = self._reading(*per, *(column for column, _ in order)).computed()
        groups = table._distinct_names(per)
        summary = f"first {counted(rows, 'row')}" + (f" per {_few(groups)}" if groups else "")
        return table._then(Sample(rows, groups, sort_of(order, table.name)), step, summary)

    def unpivot(self, columns: Sequence[Name], name: Slot, value: Slot, *, step: str | None = None) -> Table:
        """Turns each of `columns` into a row, with its name and its value."""
        table = self._reading(*columns).computed()
        turned, new = table._distinct_names(columns), table.free_names([name, value], table.header)
        table = table._then(Unpivot(turned, False, new[name], new[value]), step, f"unpivot {self.label}")
        return table._with_columns([each for each in table.header if each not in turned], new)

    def union(self, others: Iterable[Table], *, step: str | None = None) -> Table:
        """Stacks the tables, matching columns by name."""
        parts = [self.computed()]
        for other in others:
            other = other.computed()
            if any(other.source == part.source for part in parts):
                # Two connectors cannot join the same two points on a canvas.
                other = other._then(Edit(), None, f"repeat {other.label}")
            parts.append(other)
        if len(parts) == 1:
            return parts[0]
        summary = f"stack {_few(list(dict.fromkeys(part.label for part in parts)))}"
        source = self.builder.add(Stack(), [part.source for part in parts], step, summary)
        header = list(dict.fromkeys(name for part in parts for name in part.header))
        names = {slot: name for part in parts for slot, name in part.names.items()}
        helpers = frozenset(name for part in parts for name in part.helpers)
        return Table(self.builder, source, header, names, "stacked rows", helpers)

    def aggregate(
        self, by: Sequence[Name], measures: Mapping[Slot, Calc], order: Order = (), *, step: str | None = None
    ) -> Table:
        """One row for each group, with the columns of `by` and `measures`."""
        arguments = [calc.argument for calc in measures.values() if calc.argument]
        table = self._reading(*by, *arguments)
        # Savant's canvas erases a summary that aggregates one of its own keys.
        name_of = table._editor().name
        grouped = set(map(name_of, by))
        table, copies = table._with_copies(each for each in arguments if name_of(each) in grouped)
        table = table.computed()
        keys = table._distinct_names(by)
        new, aggregates = table.free_names(measures, keys), []
        for slot, (calc, argument, _, _, option, _) in measures.items():
            column = table.name(copies.get(argument, argument)) if argument else None
            aggregates.append(
                Aggregate(new[slot], calc, column, option if isinstance(option, str) else SEPARATOR)
            )
        groups = table._with_columns(keys, new)._replace(label="groups" if keys else "totals")
        summary = f"group {self.label} by {_few(keys)}" if keys else f"summarize {self.label}"
        return groups._then(Summarize(keys, tuple(aggregates), sort_of(order, groups.name)), step, summary)

    def join(
        self,
        right: Table,
        on: Sequence[JoinTest],
        how: str = "inner",
        joiner: str = "and",
        *,
        step: str | None = None,
        sql_condition: Expr | None = None,
    ) -> Table:
        """`how` is `inner`, `left`, `right`, `full` or `anti`. With no tests, all rows are paired.

        A column that both sides have is the left one. Each side's unmatched rows are in `branches`.
        A run warns of repeated rows only for a join that the user wrote, which has a `sql_condition`.
        """
        left = self._reading(*(one for one, _, _ in on)).computed()
        right = right._reading(*(other for _, _, other in on))
        # An inner join drops a right key whose name the left has, which loses it unless the two are equal.
        name_of, taken = right._editor().name, set(map(name_key, left.header))
        inexact = [(op, key) for _, op, key in on if how == "inner" and (op, joiner) != ("=", "and")]
        right, copies = right._with_copies(key for _, key in inexact if name_key(name_of(key)) in taken)
        right = right.computed(avoid=left.header)
        tests = [
            JoinCondition(
                left.name(one), right.name(copies.get(key, key) if (op, key) in inexact else key), op
            )
            for one, op, key in on
        ]
        blend = Blend(tuple(dict.fromkeys(tests)), "inner" if how == "anti" else how, joiner)
        if on:
            schemas = (Schema(Column(name, UNKNOWN) for name in side.header) for side in (left, right))
            kept = {column.name: name for name, column in blend.right_columns(*schemas).items()}
        else:
            kept = dict(zip(right.header, right_names(left.header, right.header), strict=True))
        summary = f"{left.label} not in {right.label}" if how == "anti" else f"join {right.label}"
        moved = {name_key(test.right): test.left for test in tests}
        moved |= {name_key(old): new for old, new in kept.items()}
        names = {slot: moved[name_key(name)] for slot, name in right.names.items()} | dict(left.names)
        if sql_condition:
            named = left._replace(names=names)
            blend.sql_condition = Formula(show(as_formula(sql_condition, named.name)))
        inputs = [left.source, right.source]
        source = self.builder.add(
            blend if on else Explode(),
            inputs,
            step,
            summary,
            not sql_condition,
            {**right.names, **left.names},
        )
        helpers = left.helpers.union(new for old, new in kept.items() if old in right.helpers)
        joined = Table(self.builder, source, [*left.header, *kept.values()], names, "joined rows", helpers)
        joined = joined._with_branches({LEFT_UNMATCHED: left, RIGHT_UNMATCHED: right})
        return joined.branches[LEFT_UNMATCHED] if how == "anti" else joined

    def finish(self, part: str = "", *, first: Sequence[Name] = ()) -> Stream:
        """Drops the helper columns and adds all steps to the node. The last is `part`, or the node itself."""
        tidy = not (self.pending or first or self.helpers)
        done = tidy and self.builder.rename_last(self.source, part)
        rows = (self if done else self.drop_helpers(first=first, step=part)).stream()
        self.builder.expansion.outputs = {MAIN: rows}
        return rows

    def stream(self) -> Stream:
        """Adds all steps so far to the node, and returns these rows."""
        return self.builder.stream(self.computed().source)

    def free_names(self, slots: Iterable[Slot], taken: Iterable[str] = ()) -> dict[Slot, str]:
        """Names for new columns, which differ from each other and from `taken`."""
        keys, names = set(map(name_key, taken)), {}
        for slot in slots:
            names[slot] = free_name(self.builder.helper_name(slot), keys) if slot.is_helper else slot.name
            keys.add(name_key(names[slot]))
        return names

    def _reading(self, *columns: Name) -> Table:
        # A window gives other values on other rows, so only `mutate` computes a column a second time.
        new = [each for each in columns if isinstance(each, Slot) and each.definition]
        return self.mutate(*(each for each in new if each not in self.builder.computed)) if new else self

    def _distinct_names(self, columns: Iterable[Name]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.name, columns)))

    def _editor(self, avoid: Iterable[str] = ()) -> Editor:
        editor = Editor(self.header, self.names, self.pending)
        editor.compute(self.builder.helper_name, avoid)
        return editor

    def _edited(self, editor: Editor, edit: Edit | None, step: str | None) -> Table:
        header, helpers = editor.header, self.helpers | editor.helpers
        table = Table(self.builder, self.source, header, editor.names, self.label, helpers & set(header))
        if edit is None:
            return table
        summary = f"prepare {self.label}" if edit.edits else f"choose columns of {self.label}"
        return table._then(edit, step, summary, editor.quiet)

    def _then(self, step: Step, name: str | None, summary: str, quiet: bool = False) -> Table:
        source = self.builder.add(step, [self.source], name, summary, quiet, self.names)
        return self._replace(source=source, branches={})

    def _with_columns(self, kept: Sequence[str], new: Mapping[Slot, str]) -> Table:
        present = set(kept)
        return self._replace(
            header=[*kept, *new.values()],
            names={slot: name for slot, name in self.names.items() if name in present} | dict(new),
            helpers=(self.helpers & present).union(name for slot, name in new.items() if slot.is_helper),
        )

    def _with_branches(self, tables: Mapping[str, Table]) -> Table:
        source = self.source
        branches = {
            branch: table._replace(source=source._replace(branch=branch), branches={})
            for branch, table in tables.items()
        }
        return self._replace(branches=branches)

    def _with_copies(self, columns: Iterable[Name]) -> tuple[Table, dict[Name, Name]]:
        copies = {column: Slot(f"{column.name} copy") for column in columns}
        return self.with_pending((copy, column) for column, copy in copies.items()), dict(copies)


def _few(names: Sequence[str]) -> str:
    return " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more"
