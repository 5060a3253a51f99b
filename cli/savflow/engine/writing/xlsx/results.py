"""Removes the saved results that new rows have made wrong, so that no reader takes them for right."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from lxml import etree

from savflow.engine.writing.partitions import folded
from savflow.engine.writing.xlsx.book import Book
from savflow.engine.writing.xlsx.ranges import WHOLE_TAB, CellRange, References, references
from savflow.engine.writing.xlsx.sheet import CellFormula, Sheet, cells_of

# These reach beyond the cells that they name, but stay on the same tabs.
_REACH_FURTHER = frozenset(("offset", "sumif", "averageif", ":"))

TabRanges = list[tuple[str, CellRange]]  # each range with its folded name


def remove_stale_results(book: Book, written: Mapping[str, CellRange]) -> None:
    """`written` has the cells that change, by folded name. In doubt, a result counts as stale."""
    pending = [(sheet, formula) for sheet in book.sheets for formula in sheet.formulas]
    if not pending or not written:
        return
    book.recalculate_on_opening()
    resolver = _Resolver(book)
    # Staleness spreads by whole columns, so a running balance takes one pass rather than one for each row.
    stale_columns: dict[str, int] = defaultdict(int)
    stale: dict[Sheet, list[CellFormula]] = defaultdict(list)
    remaining = [(sheet, formula, resolver.reads(formula.reads, sheet)) for sheet, formula in pending]
    while True:
        before, checking, remaining = dict(stale_columns), remaining, []
        for sheet, formula, reads in checking:
            if any(
                (tab in written and written[tab].overlaps(cells))
                or (tab in stale_columns and stale_columns[tab] & _column_bits(cells))
                for tab, cells in reads
            ):
                stale[sheet].append(formula)
                stale_columns[folded(sheet.name)] |= _column_bits(formula.results)
            else:
                remaining.append((sheet, formula, reads))
        if stale_columns == before:
            break
    for sheet, formulas in stale.items():
        _remove_results(sheet, formulas)


class _Resolver:
    """Turns references into ranges on named tabs."""

    def __init__(self, book: Book) -> None:
        self._everything = [(tab, WHOLE_TAB) for tab in book.tabs]
        self._names: dict[str, TabRanges] = defaultdict(list, indirect=self._everything)
        for sheet in book.sheets:
            for table in book.parts_of(sheet, "table").values():
                self._names[table.attrib["displayName"].casefold()].append((folded(sheet.name), WHOLE_TAB))
        self._defined: dict[str, list[str]] = defaultdict(list)  # each tab may define the same name
        for entry in book.root.iterfind("{*}definedNames/*"):
            self._defined[entry.attrib["name"].casefold()].append(entry.text or "")
        self._resolved: dict[str, TabRanges] = {}

    def reads(self, found: References, sheet: Sheet) -> TabRanges:
        reads = [read for tab, cells in found.ranges for read in self._on(tab or sheet.name, cells)]
        if "[" in found.names and self._names.keys().isdisjoint(found.names):
            reads += self._on(sheet.name, WHOLE_TAB)  # a column of the table that the formula is in
        if not _REACH_FURTHER.isdisjoint(found.names):
            reads = [(tab, WHOLE_TAB) for tab, _ in reads]
        for name in found.names:
            if name not in self._resolved:
                self._resolved[name] = list(set(self._named(name)))
            reads += self._resolved[name]
        return reads

    def _named(self, name: str) -> Iterator[tuple[str, CellRange]]:
        """Whole tabs, since a name can be relative to the cell that uses it, and a table can grow."""
        names = [name]
        for current in names:
            yield from self._names.get(current, ())
            for found in map(references, self._defined.get(current, ())):
                names += set(found.names).difference(names)
                for tab, _ in found.ranges:
                    yield from self._on(tab, WHOLE_TAB)

    def _on(self, tab: str, cells: CellRange) -> TabRanges:
        """`Jan:Dec!B2`, and a defined name's `!B2`, can be on any tab."""
        return [(folded(tab), cells)] if tab and ":" not in tab else self._everything


def _column_bits(cells: CellRange) -> int:
    """A set of columns, with a bit for each."""
    return (2 << max(cells.right, 0)) - (1 << max(cells.left, 0))


def _remove_results(sheet: Sheet, formulas: list[CellFormula]) -> None:
    columns: dict[int, int] = defaultdict(int)
    for formula in formulas:
        for number in formula.results.rows:
            if number in sheet.rows:
                columns[number] |= _column_bits(formula.results)
    results = {etree.QName(sheet.namespace, name).text for name in ("v", "is")}
    for number, row in sheet.edit(columns):
        for column, cell in cells_of(row).items():
            if columns[number] >> column & 1:
                cell[:] = [element for element in cell if element.tag not in results]
                cell.attrib.pop("t", None)
                cell.attrib.pop("vm", None)
