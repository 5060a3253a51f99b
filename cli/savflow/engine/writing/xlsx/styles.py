"""Adds the styles that new cells need to a workbook's own."""

import re
from copy import deepcopy
from functools import cache

from lxml import etree

from savflow.engine.writing.xlsx.package import Element, Package, add_child, child

_BUILT_IN = {
    **dict.fromkeys((*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59)), "a date"),
    0: "General",
    1: "0",
    2: "0.00",
    49: "@",
}
_FIRST_CUSTOM = 164
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')


class Styles:
    def __init__(self, package: Package, part: str) -> None:
        self._package, self._part = package, part
        self._root = package.tree(part)
        self._styles, self._fonts = child(self._root, "cellXfs"), child(self._root, "fonts")
        self._formats = _BUILT_IN | {
            int(entry.attrib["numFmtId"]): entry.attrib["formatCode"]
            for entry in self._root.iterfind("{*}numFmts/{*}numFmt")
        }
        self.bold, self.formatted = cache(self._bold), cache(self._formatted)  # asked for with every cell

    def _bold(self, base: int) -> int:
        style = deepcopy(self._styles[base])
        font = deepcopy(self._fonts[int(style.get("fontId", 0))])
        etree.strip_elements(font, "{*}b")
        font.insert(0, add_child(font, "b"))
        style.attrib.update({"fontId": str(self._index(self._fonts, font)), "applyFont": "1"})
        return self._index(self._styles, style)

    def _formatted(self, base: int, number_format: str) -> int:
        """The style `base` with this format, unless it has one of its own that suits such values."""
        style = deepcopy(self._styles[base])
        own = self._formats.get(int(style.get("numFmtId", 0)), "0")
        suits = own.lower() not in ("general", "@") and _is_date(own) == _is_date(number_format)
        if suits or own.lower() == number_format.lower():
            return base
        style.attrib.update({"numFmtId": self._format_id(number_format), "applyNumberFormat": "1"})
        return self._index(self._styles, style)

    def _format_id(self, code: str) -> str:
        known = next((number for number, other in self._formats.items() if other == code), None)
        if known is not None:
            return str(known)
        # Conditional formats take their ids from the same series.
        taken = (int(entry.attrib["numFmtId"]) for entry in self._root.iter("{*}numFmt"))
        number = max([_FIRST_CUSTOM - 1, *taken]) + 1
        self._formats[number] = code
        if self._root.find("{*}numFmts") is None:
            self._root.insert(0, add_child(self._root, "numFmts"))
        formats = child(self._root, "numFmts")
        self._index(formats, add_child(formats, "numFmt", numFmtId=str(number), formatCode=code))
        return str(number)

    def _index(self, entries: Element, entry: Element) -> int:
        """The place of an equal entry, so that the list does not grow with each run; or else a new one."""
        wanted = _contents(entry)
        for index, other in enumerate(entries):
            if other is not entry and _contents(other) == wanted:
                return index
        self._package.edit(self._part)
        entries.append(entry)
        entries.set("count", str(len(entries)))
        return len(entries) - 1


def _is_date(number_format: str) -> bool:
    return bool(re.search("[dmyhs]", _LITERALS.sub("", number_format), re.IGNORECASE))


def _contents(entry: Element) -> list[tuple[object, dict[str, str]]]:
    return [(element.tag, dict(element.attrib)) for element in entry.iter()]
