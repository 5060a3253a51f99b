"""What an `.xlsx` file says about itself that its cells' values do not show."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile, is_zipfile

_WORKBOOK = "xl/workbook.xml"
# A formula, in a cell that is not text, with an empty result or none.
_UNCALCULATED = (
    rb'<(?P<prefix>(?:\w+:)?)c(?![^>]* t="str")[^>]* r="(?P<cell>[A-Z]+[0-9]+)"[^>]*>'
    rb"<(?P=prefix)f(?:[^>]*/>|[^>]*>[^<]*</(?P=prefix)f>)"
    rb"(?:<(?P=prefix)v ?/>|<(?P=prefix)v></(?P=prefix)v>)?</(?P=prefix)c>"
)


def counts_from_1904(path: Path) -> bool:
    return bool(re.search(rb'date1904="(1|true)"', _part(path, _WORKBOOK)))


def uncalculated_cells(path: Path, sheet: str) -> Iterator[str]:
    """Cells such as `B4` whose formula has no saved result, as when a program wrote the workbook."""
    workbook = _part(path, _WORKBOOK)
    if b"fullCalcOnLoad" not in workbook:
        return
    entry = next(
        entry for entry in fromstring(workbook).iterfind(".//{*}sheet") if entry.get("name") == sheet
    )
    for link in fromstring(_part(path, "xl/_rels/workbook.xml.rels")):
        if any(key.endswith("}id") and value == link.get("Id") for key, value in entry.items()):
            cells = _part(path, "xl/" + link.get("Target", "").removeprefix("/xl/"))
            if b"<f" in cells or b":f" in cells:
                yield from (match["cell"].decode() for match in re.finditer(_UNCALCULATED, cells))


def _part(path: Path, name: str) -> bytes:
    if not is_zipfile(path):
        return b""
    with ZipFile(path) as package:
        return package.read(name) if name in package.namelist() else b""
