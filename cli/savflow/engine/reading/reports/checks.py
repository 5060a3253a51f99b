"""What a run says about a file's rows: totals that nobody declared or that do not add up, and lost lines."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

from savflow.core.columns import STRING
from savflow.core.diagnostics import Diagnostic, counted
from savflow.core.yaml_write import inline
from savflow.engine.database import read_parquet
from savflow.engine.reading.headers import positions_of
from savflow.engine.reading.reports import words
from savflow.engine.reading.reports.cells import kind_of
from savflow.engine.reading.reports.gaps import has_odd_gaps
from savflow.engine.reading.reports.lines import SourceGrid
from savflow.engine.reading.reports.recognizing import Recognized, section_names
from savflow.engine.reading.reports.roles import BALANCE, BLANK, TOTAL, Mismatch, Roles
from savflow.engine.reading.reports.shapes import ShapedRow

_ENDS = 12  # how many rows of a long file's end are looked at
_NARROW = 4  # columns
_NOTHING = Recognized(None)


def findings(lines: SourceGrid, part: Path, count: int) -> Iterator[Diagnostic]:
    """`part` has the `count` rows that were kept. An error is a stop that the source may allow."""
    yield from _data_above(lines)
    yield from _hidden(lines)
    if declared := lines.declared_roles:
        yield from _under_report(lines, declared)
    else:
        yield from _without_report(lines, recognized(lines, part, count))


def recognized(lines: SourceGrid, part: Path, count: int) -> Recognized:
    """Judging every row is slow, so a long file has to look like a report at an end, or by its gaps."""
    is_likely = lines.laid_out and (lines.is_short or lines.glance.roles or lines.glance.outline)
    if is_likely or lines.source.file.drop_rows or _has_odd_ends(lines, part, count):
        return lines.recognized
    return lines.recognized if lines.laid_out and has_odd_gaps(lines.database, part, count) else _NOTHING


def _has_odd_ends(lines: SourceGrid, part: Path, count: int) -> bool:
    """Whether the first row or one of the last lacks cells that others all have, or has a total's label."""
    table, cells = read_parquet(part, option="file_row_number"), "COLUMNS(* EXCLUDE file_row_number)"
    first, *usual = lines.database.fetch(f"SELECT {cells} IS NULL FROM {table} LIMIT 200") or [()]
    last = f"SELECT CAST({cells} AS VARCHAR) FROM {table} WHERE file_row_number >= {count - _ENDS}"
    ends = lines.database.fetch(last)
    always = [at for at in range(len(first)) if not any(row[at] for row in usual[: count - 2])]
    # In a wider table one gap is no sign: recent lines often lack a date of payment.
    gaps = [sum(first[at] for at in always), *(sum(row[at] is None for at in always) for row in ends)]
    labels = [cell for row in ends for cell in row if cell and words.has_a_word(cell)]
    is_last = any(label in ends[-1] for label in labels)
    return max(gaps) > (len(always) > _NARROW) or is_last or any(map(words.names_nobody, labels))


def misread_rows(lines: SourceGrid) -> list[Diagnostic]:
    """After a value did not fit its column: the better explanation, if it stands in a row that is no line."""
    if declared := lines.declared_roles:
        return [found for found in _under_report(lines, declared) if found.code == "unexplained-row"]
    found = lines.recognized.roles
    located = positions_of([column.header for column in lines.source.columns], lines.grid.names)
    typed = [
        at[0]
        for column, at in zip(lines.source.columns, located, strict=True)
        if at and column.type != STRING
    ]
    for row, reason in sorted(found.reasons.items(), key=lambda pair: pair[0].number) if found else ():
        if (
            found
            and not lines.is_dropped(row.cells)
            and any(kind_of(row.cells[at]) == "text" for at in typed)
        ):
            message = f"{_place(lines, [row])} is a {reason}, not a line of data"
            return [Diagnostic("error", "bad-value", message, _declare(lines, found))]
    return []


def data_above(lines: SourceGrid) -> list[int]:
    """The numbers of the rows above the header that have what the lines under it have."""
    if not any(map(any, lines.titles)):
        return []
    shape = lines.shape
    below = [row for row in lines.first_rows if (row.amounts or not shape.amounts) and any(row.cells)]
    fewest = max(2, min((len(row.filled) for row in below if not row.is_worded), default=shape.width))
    always = shape.dates.intersection(*(row.has for row in below if not row.is_worded))
    found = []
    for number, cells in enumerate(lines.titles, 1):
        row = shape.row(number, cells)
        fits = all(at in row.has or at in row.amounts or at in row.balances for at in row.filled)
        has_values = row.amounts or shape.has_date(row) or shape.has_id(row)
        if not below:
            fits, has_values = True, any(kind_of(cell) in ("date", "number") for cell in row.cells)
        is_label = any(cell.endswith(":") for cell in row.cells) or row.is_worded
        is_apart = fewest == 2 and not all(map(any, lines.titles[number:]))
        is_full = len(row.filled) >= fewest and row.has >= always and (row.amounts or not shape.amounts)
        if fits and has_values and is_full and not (is_label or is_apart):
            found.append(number)
    return found


def _data_above(lines: SourceGrid) -> Iterator[Diagnostic]:
    if lines.source.file.skip_rows != len(lines.titles) and (numbers := data_above(lines)):
        rows = counted(len(numbers), "row")
        message = f"{lines.label} has {rows} of data above its header, from row {numbers[0]}"
        help = f"move the header to the top; or if they are titles, set `skip_rows: {len(lines.titles)}`"
        yield Diagnostic("error", "rows-above-header", message, help)


def _hidden(lines: SourceGrid) -> Iterator[Diagnostic]:
    if lines.source.file.hidden_rows is None and (numbers := hidden_lines(lines)):
        message = f"{lines.label} has {counted(len(numbers), 'hidden row')}, first row {numbers[0]}"
        help = "say whether they count, with `hidden_rows: keep` or `hidden_rows: drop`"
        yield Diagnostic("error", "hidden-rows", message, help)


def hidden_lines(lines: SourceGrid) -> list[int]:
    """The hidden rows that hold something."""
    records = lines.grid.records() if lines.hidden else ()
    return [
        number for number, cells in records if number in lines.hidden and any(cell != "" for cell in cells)
    ]


def _under_report(lines: SourceGrid, found: Roles) -> Iterator[Diagnostic]:
    def asked(rows: Sequence[ShapedRow]) -> list[ShapedRow]:
        return [row for row in rows if not lines.is_dropped(row.cells)]

    if not found.rule.totals and (totals := asked(found.having(TOTAL))):
        summed = (
            dict.fromkeys(at for total in found.totals.values() for at in total.agrees) or totals[0].amounts
        )
        help = f"leave it out with `totals: {inline([*map(lines.name_at, summed)])}` under `report`"
        yield Diagnostic("error", "total-row", f"{_place(lines, totals)} is a total", help)
    if found.mismatches:
        help = (
            "a line may be missing or changed, so export the file again; if the row is itself a line, "
            "fill in what it lacks"
        )
        yield Diagnostic("error", "total-mismatch", _mismatch(lines, found.mismatches), help)
    if rows := asked(found.unexplained):
        lacked = " or ".join(f"`{lines.name_at(at)}`" for at in found.rule.lines_have)
        message = f"{_place(lines, rows)} has an amount but no {lacked}, and is no total of the lines"
        help = f"if it is a line, fill that in; if not, {leaving_out(lines, rows, 'unexplained-row')}"
        yield Diagnostic("error", "unexplained-row", message, help)
    yield from _dropped_lines(lines, found)
    yield from _doubts(lines, asked(found.doubtful))


def _without_report(lines: SourceGrid, seen: Recognized) -> Iterator[Diagnostic]:
    found = seen.roles
    counted_twice = [row for row in found.having(TOTAL, BALANCE) if row.amounts] if found else []
    if found and (rows := [row for row in counted_twice if not lines.is_dropped(row.cells)]):
        message = f"{_place(lines, rows)} is a {found.reasons[rows[0]]}, so sums would be wrong"
        yield Diagnostic("error", "total-row", message, _declare(lines, found))
    if found and (wrong := [each for each in found.mismatches if lines.is_dropped(each.row.cells)]):
        help = "a line may be missing or changed, so export the file again"
        yield Diagnostic("warning", "total-mismatch", _mismatch(lines, wrong), help)
    if lines.source.file.drop_rows:
        yield from _dropped_lines(lines, found or lines.plain_roles())
    if seen.outline and seen.doubtful:
        message = f"{_place(lines, seen.doubtful)} adds up the rows under it, so sums may count twice"
        help = f"keep only the lowest level with `report: {inline(lines.layout_for(seen.outline).stated())}`"
        yield Diagnostic("warning", "total-row", message, help)
    else:
        yield from _doubts(lines, [row for row in seen.doubtful if not lines.is_dropped(row.cells)])


def _dropped_lines(lines: SourceGrid, found: Roles) -> Iterator[Diagnostic]:
    """Another label, such as `Void`, may be meant to take lines. The run counts those."""
    shape = found.shape
    taken = [row for row in found.lines() if row.amounts and row.says_total and lines.is_dropped(row.cells)]
    if rows := [
        row for row in taken if row in found.proven_lines or shape.has_id(row) or shape.has_date(row)
    ]:
        message = f"{_place(lines, rows)} is a line of data, not a total, but `drop_rows` would leave it out"
        fix = _declare(lines, found) if found.rule.totals else "leave out totals with `report`"
        yield Diagnostic("error", "line-dropped", message, f"remove `drop_rows`, and {fix}")
    elif taken:
        message = f"{_place(lines, taken)} is left out by `drop_rows`, but the kept rows do not add up to it"
        yield Diagnostic(
            "warning", "total-mismatch", message, "check that it is a total, and that no line is missing"
        )


def _doubts(lines: SourceGrid, rows: Sequence[ShapedRow]) -> Iterator[Diagnostic]:
    if rows:
        message = f"{_place(lines, rows)} may be a total or a balance, and is read as data"
        yield Diagnostic("warning", "total-row", message, f"if it is one, {leaving_out(lines, rows)}")


def leaving_out(lines: SourceGrid, rows: Sequence[ShapedRow], stop: str = "") -> str:
    """How to be rid of the first of these rows, and of no line. It may quote a cell."""
    at = rows[0].filled[0]
    first = rows[0].cells[at]
    # A line may start with any date, number or name next month, even if none does now.
    is_label = at in lines.shape.dates or (words.has_a_word(first) and words.names_nobody(first))
    if is_label and kind_of(first) == "text" and at not in rows[0].has & lines.shape.dates:
        numbers = {row.number for row in rows}
        others = (lines.shape.texts(cells) for number, cells in lines.grid.records() if number not in numbers)
        if not any(next(filter(None, texts), "").lower() == first.lower() for texts in others):
            return f"leave it out with `drop_rows: {inline([first])}`"
    allow = f"allow `{stop}` and " if stop else ""
    return f"delete the row from the file, or {allow}filter it out in a later node"


def _declare(lines: SourceGrid, found: Roles) -> str:
    layout = lines.layout_for(found.rule, section_names(found, lines.names))
    reasons = dict.fromkeys(reason for reason in found.reasons.values() if reason != BLANK)
    return f"leave out each {' and '.join(reasons)} with `report: {inline(layout.stated())}`"


def _mismatch(lines: SourceGrid, mismatches: Sequence[Mismatch]) -> str:
    _, at, stated, computed = min(mismatches, key=lambda each: each.row.number)
    rows = sorted((each.row for each in mismatches), key=lambda row: row.number)
    return (
        f"{_place(lines, rows)} gives {_shown(stated)} for `{lines.name_at(at)}`, "
        f"but the lines come to {_shown(computed)}"
    )


def _shown(amount: Decimal) -> str:
    return f"{amount:,.{max(2, -int(amount.normalize().as_tuple().exponent))}f}"


def _place(lines: SourceGrid, rows: Sequence[ShapedRow]) -> str:
    label = f" (`{rows[0].label[:40]}`)" if rows[0].label else ""
    more = f", the first of {len(rows):,} such rows," if len(rows) > 1 else ""
    return f"{lines.label}, row {rows[0].number}{label}{more}"
