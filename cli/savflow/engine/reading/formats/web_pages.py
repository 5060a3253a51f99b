"""The tables of a web page, which many systems export under the ending `.xls`."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from lxml import etree, html

from savflow.engine.database import Database
from savflow.engine.reading.formats.packages import Area
from savflow.engine.reading.formats.row_grid import RowGrid
from savflow.engine.reading.formats.text import encoding_of, open_text
from savflow.engine.reading.grid import Record
from savflow.steps.source import Source

_WIDEST_SPAN = 1000  # as in browsers


class WebPage(RowGrid):
    """As Excel opens it: the rows of all its tables, one below the other."""

    def __init__(self, path: Path, source: Source, database: Database) -> None:
        super().__init__(path, database)
        with open_text(path, encoding_of(path, source.file.encoding)) as file:
            text = file.read()
        if len(re.findall(r"(?i)<table\b", text)) > len(re.findall(r"(?i)</table\b", text)):
            raise self.unreadable("its HTML table never ends: the file seems cut off", "download it again")
        self._rows: list[dict[int, str]] = []
        self._merged: list[Area] = []
        page = etree.fromstring(text.encode(), html.HTMLParser(encoding="utf-8", huge_tree=True))
        if page is not None:
            self._read(page)
        if not self._rows:
            raise self.unreadable(
                "it is a web page (HTML) with no table", "open it in Excel, and save it as `.xlsx`"
            )
        self._width = max(max(row, default=0) for row in self._rows) + 1
        self.find_table(source)

    def all_rows(self) -> Iterator[Record]:
        for number, row in enumerate(self._rows, 1):
            yield number, [row.get(at, "") for at in range(self._width)]

    def merged_ranges(self) -> list[Area]:
        return self._merged

    def unlike_savant(self, positions: Collection[int]) -> Iterator[str]:
        yield "it is a web page (HTML)"

    def _read(self, page: etree._Element) -> None:
        etree.strip_elements(page, "script", "style", with_tail=False)
        for line_break in page.iter("br", "p", "div"):
            line_break.tail = " " + (line_break.tail or "")
        covered: dict[int, int] = {}  # for each column, the last row that a cell reaches down to
        for row in page.iter("tr"):
            cells, number, at = {}, len(self._rows) + 1, 0
            for cell in row.iterchildren("td", "th"):
                while covered.get(at, 0) >= number:
                    at += 1
                if cell.find(".//table") is not None:
                    continue  # it only frames a table, whose rows follow
                down, across = (_span(cell.get(key, "")) for key in ("rowspan", "colspan"))
                cells[at] = " ".join("".join(cell.itertext()).split())
                if down * across > 1:
                    self._merged.append(Area(number, number + down - 1, at, at + across - 1))
                    covered |= dict.fromkeys(range(at, at + across), number + down - 1)
                at += across
            self._rows.append(cells)


def _span(written: str) -> int:
    return min(max(int(written), 1), _WIDEST_SPAN) if written.isdecimal() else 1
