"""Decides which rows an appended file gets, so that it gets each batch once.

A batch is a destination's rows, in any order, with the run's parameters.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from savflow.core.columns import DATETIME, name_key
from savflow.core.diagnostics import Diagnostic, counted, listed
from savflow.core.escaping import unescaped
from savflow.core.parameters import Parameter
from savflow.engine.database import Database
from savflow.engine.writing.earlier_rows import EarlierFile, comparable, roughly_comparable
from savflow.engine.writing.pieces import Piece
from savflow.engine.writing.printing import printed
from savflow.state.batches import AppendMemory, Batch, read_memory
from savflow.steps.support.query import SqlTable


class AppendPlan(NamedTuple):
    earlier: Path | None  # the file, unless it is missing or empty
    pieces: list[Piece]  # to write; none if the file stays as it is
    added: list[tuple[Piece, int]]  # each appending piece that has rows, with how many of them are added
    memory: AppendMemory  # once they are written
    replaces_edits: bool  # a tab that does not append was edited by hand
    warnings: list[Diagnostic]


class EarlierRun(NamedTuple):
    """What the folder's manifest says of the run that last wrote a file."""

    parameters: Mapping[str, str]
    had_same_inputs: bool


class AppendOptions(NamedTuple):
    parameters: Mapping[str, Parameter]
    defaults: Mapping[str, object]  # as savflow.yml declares them
    earlier_runs: Mapping[Path, EarlierRun]
    again: bool  # add the batch, even if the file has it
    already: bool  # the user says that the file has it, where that cannot be told


class Appender:
    def __init__(self, database: Database, digest: Callable[[Path], str], options: AppendOptions) -> None:
        self._database = database
        self._digest = digest
        self._options = options
        self._parameters = {name: value.text for name, value in options.parameters.items()}
        self._hashes: dict[str, str] = {}

    def plan(self, pieces: Sequence[Piece], path: Path) -> AppendPlan:
        memory = read_memory(path)
        file = EarlierFile(path, [*(piece.tab for piece in pieces), *memory.replaced_tabs])
        earlier = path if file.exists else None
        before = self._digest(path) if earlier else None
        lost = counted(sum(batch.row_count for batch in memory.batches), "row")
        absence = f"is gone, with the {lost} added to it" if memory.batches else "was not there"
        memory = memory.as_of(before) if before else AppendMemory()
        if earlier and not memory.batches and pieces[0].step.escape_formulas and path.suffix == ".csv":
            cells = (cell for row in file.rows(pieces[0]) for cell in row)
            memory = memory._replace(escaped=sum(cell != unescaped(cell) for cell in cells))
        plan = AppendPlan(
            earlier, [], [], memory, False, [] if earlier else [_started(f"`{pieces[0].path}` {absence}")]
        )
        batches, replaces_edits = list(memory.batches), False
        for piece in (*pieces, *_emptied_tabs(pieces, file, memory)):
            tab = name_key(piece.tab) if piece.step.layout.excel else ""
            if not piece.step.layout.append:
                plan.pieces.append(piece)
                replaces_edits |= _was_edited(file, piece, memory)
                continue
            held = sum(1 for _ in file.rows(piece))
            known = [batch for batch in batches if batch.tab == tab]
            if known and not held:
                batches, known = [batch for batch in batches if batch.tab != tab], []
                plan.warnings.append(_started(f"{piece.label} has lost its earlier rows"))
            batch = Batch(tab, self._hash(piece.table), self._row_count(piece), self._parameters, before)
            if not batch.row_count:
                plan.pieces.extend([] if earlier else [piece])
            elif self._options.again or not self._is_repeat(batch, known, held, piece, file):
                plan.pieces.append(piece)
                plan.added.append((piece, batch.row_count))
                plan.warnings.extend(self._same_rows_as_before(batch, known, piece))
                batches.append(batch.signed())
            else:
                plan.added.append((piece, 0))
                batches = self._with_repeat(batches, batch)
        return plan._replace(memory=memory._replace(batches=tuple(batches)), replaces_edits=replaces_edits)

    def _is_repeat(
        self, batch: Batch, known: Sequence[Batch], held: int, piece: Piece, file: EarlierFile
    ) -> bool:
        same = [other for other in known if self._is_same(other, batch)]
        if any(other.is_trusted for other in same):
            return True
        if same:
            doubt = "someone else's record says that it has this batch, but not all the rows are there"
            return self._share_found(piece, file, comparable) == 1 or self._ask(piece, doubt)
        # Rows that no known batch accounts for were pasted in, or their memory was lost.
        unexplained = held - sum(other.row_count for other in known if other.is_trusted)
        if unexplained <= 0 or any(other.rows == batch.rows for other in known):
            return False
        earlier_run = None if known else self._options.earlier_runs.get(file.path)
        differing = self._differing(earlier_run.parameters if earlier_run else {})
        if unexplained >= batch.row_count and self._share_found(piece, file, comparable) == 1:
            doubt = f"it has these rows, but perhaps from a run with another {listed(differing)}"
            return not differing or self._ask(piece, doubt)
        was_run = earlier_run and earlier_run.had_same_inputs and not differing
        if not known and (was_run or self._share_found(piece, file, roughly_comparable) >= 0.5):
            return self._ask(piece, "it has no list of batches, and may have this one in an edited form")
        return False

    def _ask(self, piece: Piece, doubt: str) -> bool:
        if self._options.already:
            return True
        help = "look at the file: pass `--already-appended` if it has the batch, or `--append-again` if not"
        raise piece.refusal("append-unsure", doubt, help)

    def _is_same(self, known: Batch, batch: Batch) -> bool:
        return (known.tab, known.rows) == (batch.tab, batch.rows) and not self._differing(known.parameters)

    def _differing(self, earlier: Mapping[str, str]) -> list[str]:
        """The parameters that had other values. One declared since counts as having had its default."""
        values = {**self._options.defaults, **earlier}
        return [
            name
            for name, now in self._options.parameters.items()
            if not now.has_value(str(values.get(name, now.text)))
        ]

    def _with_repeat(self, batches: Sequence[Batch], repeat: Batch) -> list[Batch]:
        """It is on record from now on as this user's, with the parameters that are declared now."""
        for index, known in enumerate(batches):
            if self._is_same(known, repeat):
                confirmed = known._replace(parameters={**repeat.parameters, **known.parameters})
                return [*batches[:index], confirmed.signed(), *batches[index + 1 :]]
        return [*batches, repeat._replace(before=None).signed()]

    def _same_rows_as_before(self, batch: Batch, known: Sequence[Batch], piece: Piece) -> list[Diagnostic]:
        earlier = [other for other in known if other.rows == batch.rows]
        if not earlier or not (names := self._differing(earlier[-1].parameters)):
            return []
        message = f"`{piece.path}` already had these rows, but got them again because {listed(names)} changed"
        return [
            Diagnostic("warning", "append-same-rows", message, "if that was not meant, delete the last rows")
        ]

    def _share_found(self, piece: Piece, file: EarlierFile, key: Callable[[list[str]], object]) -> float:
        """The part of the piece's rows that the file has, from 0 to 1."""
        cells = map(printed, piece.table.fields, piece.digits)
        rows = self._database.fetch(f"SELECT {', '.join(cells)} FROM {piece.table.name} WHERE {piece.where}")
        wanted = Counter(key([cell or "" for cell in row]) for row in rows)
        wanted.pop((), None)  # blank rows leave no trace in a workbook
        found = Counter(row for row in map(key, file.rows(piece)) if row in wanted)
        return (wanted & found).total() / wanted.total() if wanted else 0

    def _row_count(self, piece: Piece) -> int:
        [(rows,)] = self._database.fetch(f"SELECT count(*) FROM {piece.table.name} WHERE {piece.where}")
        return int(rows)

    def _hash(self, table: SqlTable) -> str:
        """The sum of the rows' hashes, which is the same in any order."""
        if table.name not in self._hashes:
            # A date is the same value as its midnight.
            texts = (
                f"replace({printed(field)}, ' 00:00:00', '')" if field.type == DATETIME else printed(field)
                for field in table.fields
            )
            cells = (f"coalesce(strlen({text}) || ':' || {text}, '-')" for text in texts)
            rows = f"SELECT concat({', '.join(cells)}) AS text FROM {table.name}"
            sums = f"SELECT count(*), sum(md5_number_upper(text)), sum(md5_number_lower(text)) FROM ({rows})"
            self._hashes[table.name] = _hash_of(self._database.fetch(sums))
        return self._hashes[table.name]


def memory_after(plan: AppendPlan, written: Path, escaped: int) -> AppendMemory:
    replaced = [piece.tab for piece in plan.pieces if not piece.step.layout.append]
    file = EarlierFile(written, replaced)
    hashes = {name_key(tab): _hash_of(file.tab(tab)) for tab in replaced}
    memory = plan.memory
    return memory._replace(escaped=memory.escaped + escaped, replaced_tabs={**memory.replaced_tabs, **hashes})


def _emptied_tabs(pieces: Sequence[Piece], file: EarlierFile, memory: AppendMemory) -> list[Piece]:
    """A tab that is written anew for each value must not keep the rows of a value that has gone."""
    per_value = (piece for piece in pieces if piece.step.tab.per_value and not piece.step.layout.append)
    gone = sorted(memory.replaced_tabs.keys() - {name_key(piece.tab) for piece in pieces})
    if not (model := next(per_value, None)):
        return []
    return [model._replace(tab=tab, where="false", stands_in=False) for tab in gone if file.tab(tab)]


def _was_edited(file: EarlierFile, piece: Piece, memory: AppendMemory) -> bool:
    cells = file.tab(piece.tab)
    return bool(cells) and memory.replaced_tabs.get(name_key(piece.tab)) != _hash_of(cells)


def _hash_of(rows: object) -> str:
    return sha256(json.dumps(rows).encode()).hexdigest()[:32]


def _started(problem: str) -> Diagnostic:
    message = f"{problem}, so this run starts a new history"
    help = "if it should go on from earlier rows, put the earlier file in its place and run again"
    return Diagnostic("warning", "append-new-file", message, help)
