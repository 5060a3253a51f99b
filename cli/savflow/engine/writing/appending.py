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

from savflow.core.columns import name_key
from savflow.core.diagnostics import Diagnostic, counted, listed
from savflow.core.escaping import unescaped
from savflow.engine.database import Database
from savflow.engine.writing.earlier_rows import EarlierFile, comparable
from savflow.engine.writing.pieces import Piece
from savflow.engine.writing.printing import printed
from savflow.state.batches import AppendMemory, Batch, read_memory
from savflow.steps.support.query import Table


class AppendPlan(NamedTuple):
    earlier: Path | None  # the file, unless it is missing or empty
    pieces: list[Piece]  # to write; none if the file stays as it is
    added: list[tuple[Piece, int]]  # each appending piece that has rows, with how many of them are added
    memory: AppendMemory  # once they are written
    replaces_edits: bool  # a tab that does not append was edited by hand
    warnings: list[Diagnostic]


class Appender:
    def __init__(
        self, database: Database, digest: Callable[[Path], str], parameters: Mapping[str, str], again: bool
    ) -> None:
        """With `again`, a batch is added even if the file already has it."""
        self._database = database
        self._digest = digest
        self._parameters = parameters
        self._again = again
        self._hashes: dict[str, str] = {}

    def plan(self, pieces: Sequence[Piece], path: Path) -> AppendPlan:
        memory = read_memory(path)
        file = EarlierFile(path, [*(piece.tab for piece in pieces), *memory.replaced_tabs])
        earlier = path if file.exists else None
        before = self._digest(path) if earlier else None
        memory = memory.as_of(before) if before else AppendMemory()
        if earlier and not memory.batches and pieces[0].step.escape_formulas and path.suffix == ".csv":
            cells = (cell for row in file.rows(pieces[0]) for cell in row)
            memory = memory._replace(escaped=sum(cell != unescaped(cell) for cell in cells))
        plan = AppendPlan(earlier, [], [], memory, False, [] if earlier else [_started(pieces[0], path)])
        batches, replaces_edits = list(memory.batches), False
        for piece in (*pieces, *_emptied_tabs(pieces, file, memory)):
            tab = name_key(piece.tab) if piece.step.layout.excel else ""
            if not piece.step.layout.append:
                plan.pieces.append(piece)
                replaces_edits |= _was_edited(file, piece, memory)
                continue
            held = sum(1 for _ in file.rows(piece))
            if not held:  # a file or tab that was emptied starts afresh
                batches = [batch for batch in batches if batch.tab != tab]
            known = [batch for batch in batches if batch.tab == tab]
            batch = Batch(tab, self._hash(piece.table), self._row_count(piece), self._parameters, before)
            if not batch.row_count:
                plan.pieces.extend([] if earlier else [piece])
            elif self._again or not self._is_repeat(batch, known, held, piece, file):
                plan.pieces.append(piece)
                plan.added.append((piece, batch.row_count))
                plan.warnings.extend(_same_rows_as_before(batch, known, piece))
                batches.append(batch.signed())
            else:
                plan.added.append((piece, 0))
                if not any(other.rows == batch.rows for other in known):
                    batches.append(batch._replace(before=None).signed())
        return plan._replace(memory=memory._replace(batches=tuple(batches)), replaces_edits=replaces_edits)

    def _is_repeat(
        self, batch: Batch, known: Sequence[Batch], held: int, piece: Piece, file: EarlierFile
    ) -> bool:
        same_rows = [other for other in known if other.rows == batch.rows]
        same = [other for other in same_rows if not other.differing_parameters(batch.parameters)]
        if any(other.is_trusted for other in same):
            return True
        if same and not self._file_holds(piece, file):
            problem = "someone else's record says that it has this batch, but not all the rows are there"
            help = "look at the file; to add the batch, run with `--append-again`"
            raise piece.refusal("append-unsure", problem, help)
        # Rows that no known batch accounts for were pasted in, or their memory was lost.
        unexplained = held - sum(other.row_count for other in known if other.is_trusted)
        if same_rows:
            return bool(same)
        return unexplained >= batch.row_count and self._file_holds(piece, file)

    def _file_holds(self, piece: Piece, file: EarlierFile) -> bool:
        cells = map(printed, piece.table.fields, piece.digits)
        rows = self._database.fetch(f"SELECT {', '.join(cells)} FROM {piece.table.name} WHERE {piece.where}")
        missing = Counter(comparable([cell or "" for cell in row]) for row in rows)
        missing.pop((), None)  # blank rows leave no trace in a workbook
        for row in map(comparable, file.rows(piece)):
            if row in missing:
                missing[row] -= 1
        return not +missing

    def _row_count(self, piece: Piece) -> int:
        [(rows,)] = self._database.fetch(f"SELECT count(*) FROM {piece.table.name} WHERE {piece.where}")
        return int(rows)

    def _hash(self, table: Table) -> str:
        """The sum of the rows' hashes, which is the same in any order."""
        if table.name not in self._hashes:
            cells = (f"coalesce(strlen({cell}) || ':' || {cell}, '-')" for cell in map(printed, table.fields))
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


def _started(piece: Piece, path: Path) -> Diagnostic:
    lost = sum(batch.row_count for batch in read_memory(path).batches)
    what = f"is gone, with the {counted(lost, 'row')} added to it" if lost else "was not there"
    message = f"`{piece.path}` {what}, so this run starts a new history"
    help = "if it should go on from earlier rows, put the earlier file in its place and run again"
    return Diagnostic("warning", "append-new-file", message, help)


def _same_rows_as_before(batch: Batch, known: Sequence[Batch], piece: Piece) -> list[Diagnostic]:
    earlier = [other for other in known if other.rows == batch.rows]
    if not earlier or not (names := earlier[-1].differing_parameters(batch.parameters)):
        return []
    message = f"`{piece.path}` already had these rows, but got them again because {listed(names)} changed"
    return [Diagnostic("warning", "append-same-rows", message, "if that was not meant, delete the last rows")]
