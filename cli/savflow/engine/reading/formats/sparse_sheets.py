"""Closes the gaps in a sheet whose few cells lie far apart.

calamine stores the whole rectangle around a sheet's cells, which takes gigabytes for one space in `XFD9000`.
So it is given a copy with the cells moved together.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from savflow.steps.support.dataset import cell_position

_MOST_CELLS = 1_000_000  # a rectangle of fewer is cheap, however empty
_EMPTIEST = 20  # places in the rectangle for each value
_WIDEST_GAP = 10  # empty columns that are kept, since they count in the names of unnamed columns


class ClosedSheet(NamedTuple):
    xml: bytes
    rows: Sequence[int]  # the number that each row had
    columns: Sequence[int]  # and the index that each column had


def closed_up(xml: bytes) -> ClosedSheet | None:
    """None for a sheet that is best read as it is."""
    if not _is_sparse(xml):
        return None
    from lxml import etree
    from xlsxwriter.utility import xl_rowcol_to_cell

    sheet = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, recover=False))
    cells = {}
    for row in sheet.findall("{*}sheetData/{*}row"):
        for cell in row.findall("{*}c"):
            if not cell.get("r"):
                return None  # its place depends on the cells before it
            if len(cell):
                cells[cell] = cell_position(cell.get("r", ""))
            else:
                row.remove(cell)
        row.attrib.clear()
    rows = sorted({row for row, _ in cells.values()})
    used = {column for _, column in cells.values()}
    columns = sorted({near for each in used for near in range(max(0, each - _WIDEST_GAP), each + 1)})
    new_row, new_column = ({old: new for new, old in enumerate(each)} for each in (rows, columns))
    for cell, (row_index, column) in cells.items():
        cell.set("r", xl_rowcol_to_cell(new_row[row_index], new_column[column]))
    etree.strip_elements(sheet, "{*}dimension")
    return ClosedSheet(etree.tostring(sheet), [row + 1 for row in rows], columns)


def _is_sparse(xml: bytes) -> bool:
    """By the cells themselves, since the size that a sheet states is often wrong."""
    letters = set(re.findall(rb' r="([A-Z]{1,3})[0-9]', xml))
    last = re.match(rb' r="[A-Z]*([0-9]+)', xml[xml.rfind(b' r="') :])
    if not letters or not last:
        return False
    width = max(cell_position(f"{each.decode()}1")[1] for each in letters) + 1
    places = width * int(last[1])
    return places > _MOST_CELLS and places > _EMPTIEST * (xml.count(b"v>") + xml.count(b"is>")) / 2
