"""What an `.xlsx` file says about itself that its cells' values do not show."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, Self
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile, is_zipfile

from savflow.steps.support.dataset import cell_position

LAST_ROW = 1_048_576
_WORKBOOK = "xl/workbook.xml"
# A formula, in a cell that is not text, with an empty result or none.
_UNCALCULATED = (
    rb'<(?P<prefix>(?:\w+:)?)c(?![^>]* t="str")[^>]* r="(?P<cell>[A-Z]+[0-9]+)"[^>]*>'
    rb"<(?P=prefix)f(?:[^>]*/>|[^>]*>[^<]*</(?P=prefix)f>)"
    rb"(?:<(?P=prefix)v ?/>|<(?P=prefix)v></(?P=prefix)v>)?</(?P=prefix)c>"
)
_REFERENCE = re.compile(r"(?:'((?:[^']|'')+)'|([^'!,(]+))!([$A-Z0-9]+:[$A-Z0-9]+)")


class Area(NamedTuple):
    """A block of cells, with both ends. Rows count from 1, as in Excel, and columns from 0."""

    first_row: int
    last_row: int
    first_column: int
    last_column: int

    @classmethod
    def parse(cls, reference: str) -> Self | None:
        """From `B4:F90`, or from `B4:F` or `B:F`, which have no last row."""
        found = re.fullmatch(r"([A-Z]{1,3})([0-9]*):([A-Z]{1,3})([0-9]*)", reference.replace("$", "").upper())
        if not found:
            return None
        left, right = (cell_position(f"{found[group]}1")[1] for group in (1, 3))
        return cls(int(found[2] or 1), int(found[4] or LAST_ROW), left, right)


class NamedRange(NamedTuple):
    """An Excel table, without its row of totals, or a defined name."""

    name: str
    sheet: str
    area: Area
    is_table: bool = False
    has_totals: bool = False


class WorkbookParts:
    """For a workbook in another format, every answer is empty."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def part(self, name: str) -> bytes:
        if not is_zipfile(self.path):
            return b""
        with ZipFile(self.path) as package:
            return package.read(name) if name in package.namelist() else b""

    def repacked(self, changed: Mapping[str, bytes]) -> BytesIO:
        """A copy in a new zip, with other contents for some parts."""
        packed = BytesIO()
        with ZipFile(self.path) as package, ZipFile(packed, "w") as copy:
            for name in dict.fromkeys(package.namelist()):
                copy.writestr(name, changed.get(name) or package.read(name))
        packed.seek(0)
        return packed

    @cached_property
    def sheet_parts(self) -> dict[str, str]:
        """The name of the part that has each sheet's cells."""
        links = self._links(_WORKBOOK)
        return {
            sheet.get("name", ""): links.get(value, "")
            for sheet in self._elements(_WORKBOOK, "sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }

    def counts_from_1904(self) -> bool:
        return bool(re.search(rb'date1904="(1|true)"', self.part(_WORKBOOK)))

    def uncalculated_cells(self, cells: bytes) -> Iterator[str]:
        """Cells such as `B4` whose formula has no saved result, as when a program wrote the workbook."""
        if b"fullCalcOnLoad" in self.part(_WORKBOOK) and (b"<f" in cells or b":f" in cells):
            yield from (match["cell"].decode() for match in re.finditer(_UNCALCULATED, cells))

    def number_formats(self) -> dict[int, str]:
        """The format of each cell style, but for most of Excel's own."""
        styles = fromstring(self.part("xl/styles.xml") or b"<none/>")
        codes: dict[str | None, str] = {"2": "0.00", **dict.fromkeys(("5", "6", "7", "8", "42", "44"), "$0")}
        codes |= {
            each.get("numFmtId"): each.get("formatCode", "")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        used = (style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return {index: codes[number] for index, number in enumerate(used) if number in codes}

    def named_ranges(self) -> Iterator[NamedRange]:
        for sheet, part in self.sheet_parts.items():
            for linked in self._links(part, "/table").values():
                table = fromstring(self.part(linked) or b"<none/>")
                if area := Area.parse(table.get("ref", "")):
                    totals = int(table.get("totalsRowCount", 0))
                    area = area._replace(last_row=area.last_row - totals)
                    yield NamedRange(table.get("displayName", ""), sheet, area, True, totals > 0)
        for defined in self._elements(_WORKBOOK, "definedName"):
            name, found = defined.get("name", ""), _REFERENCE.fullmatch(defined.text or "")
            # Excel's own names, such as the print area, start with `_xlnm`.
            if found and not name.startswith("_xlnm") and (area := Area.parse(found[3])):
                yield NamedRange(name, found[2] or found[1].replace("''", "'"), area)

    def _elements(self, part: str, tag: str) -> Iterator[Element]:
        return fromstring(self.part(part) or b"<none/>").iterfind(f".//{{*}}{tag}")

    def _links(self, part: str, kind: str = "") -> dict[str, str]:
        """The parts that one refers to, by their ids."""
        folder, name = posixpath.split(part)
        return {
            link.get("Id", ""): posixpath.normpath(posixpath.join("/", folder, link.get("Target", "")))[1:]
            for link in self._elements(f"{folder}/_rels/{name}.rels", "Relationship")
            if link.get("Type", "").endswith(kind)
        }


def merged_areas(cells: bytes) -> Iterator[Area]:
    """`cells` is a sheet's part, here and below."""
    for reference in re.findall(rb'mergeCell ref="([^"]+)"', cells):
        if area := Area.parse(reference.decode()):
            yield area


def hidden_rows(cells: bytes) -> Iterator[int]:
    for found in re.finditer(rb' hidden="(?:1|true)"', cells):
        tag = cells[cells.rfind(b"<", 0, found.start()) : cells.find(b">", found.end())]
        if row := re.match(rb'<(?:\w+:)?row\b.* r="([0-9]+)"', tag):
            yield int(row[1])


def styled_cells(cells: bytes, style: int) -> Iterator[tuple[int, int]]:
    """The row, from 1, and the column of each cell that has this style."""
    for found in re.finditer(b' s="%d"' % style, cells):
        tag = cells[cells.rfind(b"<", 0, found.start()) : cells.find(b">", found.end())]
        if cell := re.search(rb' r="([A-Z]+[0-9]+)"', tag):
            row, column = cell_position(cell[1].decode())
            yield row + 1, column
