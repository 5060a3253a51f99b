"""The keys that a draft gives a report: its header's rows, its `report`, `fill_down` and `hidden_rows`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from savflow.core.diagnostics import counted
from savflow.core.yaml_write import inline
from savflow.engine.reading.drafting.first_row import is_data
from savflow.engine.reading.drafting.guessing import Note
from savflow.engine.reading.reports import checks
from savflow.engine.reading.reports.header_rows import header_span
from savflow.engine.reading.reports.lines import SourceGrid
from savflow.engine.reading.reports.recognizing import Recognized, fill_columns, section_names
from savflow.engine.reading.reports.roles import BLANK, Roles, Rule
from savflow.engine.reading.reports.shapes import ShapedRow
from savflow.steps.support.dataset import DataFile, ReportLayout

_FEWEST_GROUPS = 3
_REMARK = re.compile(r"(?i)status|flag|note|comment|remark|memo")


def with_header(layout: DataFile, first: SourceGrid) -> tuple[DataFile, list[Note]]:
    """For a file whose columns are not known yet."""
    merged = {
        area.first_row - 1 for area in first.grid.merged_ranges() if area.last_column > area.first_column
    }
    span = header_span(first.head, first.header_index, merged)
    if len(span) > 1:
        advice = f"The header is taken to have {len(span)} rows, whose cells are joined."
        return layout._replace(skip_rows=span.start, header_rows=len(span)), [Note(advice)]
    if span.start == first.header_index and is_data(first.head[span.start :]):
        advice = "The first row looks like data, not a header. Name the columns with `from`."
        return layout._replace(header=False, skip_rows=span.start), [Note(advice)]
    return layout if span.start == first.header_index else layout._replace(skip_rows=span.start), []


def skipped_rows(first: SourceGrid, stated: int | None) -> tuple[int | None, list[Note]]:
    """`skip_rows` would tell a run that all above the header is titles, so data there goes without."""
    count = len(first.titles)
    if count != stated and (numbers := checks.data_above(first)):
        advice = (
            f"Row {numbers[0]} looks like data, but stands above the header, so a run stops. "
            f"If it is a title, set `skip_rows: {count}`."
        )
        return None, [Note(advice)]
    is_new = count and count != stated
    return count or None, [Note(f"The table is taken to start in row {count + 1}, under titles.")] * bool(
        is_new
    )


def with_report(
    layout: DataFile, seen: Sequence[tuple[SourceGrid, Recognized]]
) -> tuple[DataFile, list[Note]]:
    """One layout for all of a source's files."""
    notes = [note for lines, found in seen for note in _doubts(lines, found, len(seen) > 1)]
    reports = [(lines, found.roles) for lines, found in seen if found.roles]
    if layout.report is None and (reports := [each for each in reports if _is_undeclared(*each)]):
        layout = layout._replace(report=_common([_layout(*each) for each in reports]))
        notes += _left_out(*reports[0])
    lines, found = seen[0]
    if not layout.fill_down and not lines.source.columns:
        shown, likely = _filled_down(lines, found)
        layout = layout._replace(fill_down=shown)
        notes += _about_filling(shown, likely)
    hidden = [number for lines, _ in seen for number in checks.hidden_lines(lines)]
    if hidden and layout.hidden_rows is None:
        layout = layout._replace(hidden_rows="keep")
        advice = (
            f"The sheet has {counted(len(hidden), 'hidden row')}, first row {hidden[0]}. Hidden rows count"
        )
        notes.append(Note(f"{advice}, as in Excel's SUM, unless you write `hidden_rows: drop`."))
    return layout, notes


def _is_undeclared(lines: SourceGrid, found: Roles) -> bool:
    return any(reason != BLANK and not lines.is_dropped(row.cells) for row, reason in found.reasons.items())


def _layout(lines: SourceGrid, found: Roles) -> ReportLayout:
    return lines.layout_for(found.rule, section_names(found, lines.names))


def _common(layouts: Sequence[ReportLayout]) -> ReportLayout:
    fullest = max(layouts, key=lambda each: (len(each.totals), len(each.lines_have)))
    return fullest._replace(sections=max((each.sections for each in layouts), key=len))


def _left_out(lines: SourceGrid, found: Roles) -> Iterator[Note]:
    rows = [row for row in found.rows if found.reasons.get(row, BLANK) != BLANK]
    counts = Counter(found.reasons[row] for row in rows)
    what = ", ".join(counted(count, reason) for reason, count in counts.items())
    checked = " Each run checks the totals against the lines." if found.rule.totals else ""
    yield Note(
        f"`report` leaves out the rows that are not data: {what}, from row {rows[0].number}.{checked}",
        "`savflow inspect --left-out` shows them.",
    )
    if found.rule.sections:
        yield Note("Each line gets the heading above it, in the column that `sections` names.")
    for row in [each.row for each in found.mismatches][:1]:
        yield Note(f"The lines do not add up to the total or balance in row {row.number}, so a run stops.")
    for row in found.unexplained[:1]:
        yield Note(f"Row {row.number} has an amount, but is neither a line nor a total, so a run stops.")


def _doubts(lines: SourceGrid, found: Recognized, names_file: bool) -> Iterator[Note]:
    for row in [row for row in found.doubtful if not lines.is_dropped(row.cells)][:1]:
        where = f"Row {row.number}{f' of {lines.label}' if names_file else ''}"
        if isinstance(found.outline, Rule):
            rule = inline(lines.layout_for(found.outline).stated())
            advice = f"{where} and others add up the rows under them, so a sum counts money twice."
            yield Note(f"{advice} `report: {rule}` keeps only the lowest level.")
        else:
            fix = f"If it is one, {checks.leaving_out(lines, [row])}."
            yield Note(f"{where} may be a total or a balance.", fix)


def _filled_down(lines: SourceGrid, found: Recognized) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The columns that surely name groups, and those whose blanks may as well mean no value."""
    if not lines.laid_out or found.outline:
        return (), ()
    rows = found.roles.lines() if found.roles else lines.first_rows
    # A row that a total counts among its lines, as a tax under an invoice's, is of no group above it.
    rows = [row for row in rows if not (found.roles and row in found.roles.proven_lines)]
    is_grouped = bool(found.roles and len(found.roles.totals) > 1)
    likely = set(fill_columns(rows, lines.shape, is_grouped))
    is_report = bool(found.roles and found.roles.totals)
    shown = {
        at
        for at in likely
        if is_grouped or ((is_report or _has_clear_groups(rows, at)) and not _REMARK.search(lines.names[at]))
    }
    for at in {at for each in lines.merged_labels.values() for at in each}:
        blanks = (row for row in rows if not row.is_run and any(row.cells) and not row.cells[at])
        if all(at in lines.merged_labels.get(row.number, ()) for row in blanks):
            shown.add(at)
    names = lines.names
    return tuple(names[at] for at in sorted(shown)), tuple(names[at] for at in sorted(likely - shown))


def _has_clear_groups(rows: Sequence[ShapedRow], at: int) -> bool:
    """There are several, or an empty row stands before each."""
    starts = [row.number for row in rows if row.cells and row.cells[at]]
    numbers = {row.number for row in rows if any(row.cells)}
    return len(starts) >= _FEWEST_GROUPS or numbers.isdisjoint(start - 1 for start in starts)


def _about_filling(shown: Sequence[str], likely: Sequence[str]) -> Iterator[Note]:
    if shown:
        advice = "`fill_down` repeats labels that are merged, or given only on a group's first line."
        yield Note(f"{advice} Remove it if a blank means no value.")
    if likely:
        key = f"fill_down: {inline([*shown, *likely])}"
        yield Note(f"`{likely[0]}` may name a group on its first line only. To repeat it below, set `{key}`.")
