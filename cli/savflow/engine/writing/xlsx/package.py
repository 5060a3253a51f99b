"""An `.xlsx` file as a zip of parts. A part that is not edited is saved byte for byte."""

import posixpath
import shutil
import zlib
from collections.abc import Iterable
from io import BytesIO
from itertools import count
from lzma import LZMAError
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from lxml import etree

Element = etree._Element

_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
_CONTENT_TYPES = "[Content_Types].xml"


class Relationship(NamedTuple):
    """A link from one part to another."""

    id: str
    kind: str  # such as `worksheet` or `table`
    part: str


class Package:
    """Raises ValueError, KeyError or XMLSyntaxError where the file is damaged."""

    def __init__(self, content: bytes) -> None:
        try:
            with ZipFile(BytesIO(content)) as archive:
                self._parts: dict[str, bytes | Path] = {
                    name: archive.read(name) for name in archive.namelist()
                }
        except (BadZipFile, EOFError, LZMAError, OSError, RuntimeError, zlib.error) as error:
            raise ValueError(error) from None
        self._names = {name.lower(): name for name in self._parts}  # links ignore case
        self._trees: dict[str, Element] = {}
        self._edited: set[str] = set()

    def read(self, part: str) -> bytes:
        content = self._parts[part]
        return content.read_bytes() if isinstance(content, Path) else content

    def tree(self, part: str) -> Element:
        if part not in self._trees:
            self._trees[part] = parse(self.read(part))
        return self._trees[part]

    def edit(self, part: str) -> Element:
        """The part's tree, which will be saved with its changes."""
        self._edited.add(part)
        return self.tree(part)

    def replace(self, part: str, content: Path) -> None:
        self._parts[part] = content

    def relationships(self, source: str, kind: str | None = None) -> list[Relationship]:
        """The parts that `source` links to. The package itself is the source with no name."""
        if _links_of(source) not in self._parts:
            return []
        found = []
        for link in self.tree(_links_of(source)):
            target = posixpath.join("/", posixpath.dirname(source), unquote(link.attrib["Target"]))
            part = posixpath.normpath(target).lstrip("/")
            link_kind = posixpath.basename(link.attrib["Type"])
            if kind in (None, link_kind):
                found.append(Relationship(link.attrib["Id"], link_kind, self._names.get(part.lower(), part)))
        return found

    def add(self, source: str, kind: str, targets: Iterable[str], content: str) -> Relationship:
        """A new part, linked from the workbook part `source`, at the first of `targets` that is free."""
        folder = posixpath.dirname(source)
        free = (name for name in targets if posixpath.join(folder, name).lower() not in self._names)
        if (target := next(free, None)) is None:
            raise ValueError(f"a {kind} part has no link to it")
        part = posixpath.join(folder, target)
        self._parts[part], self._names[part.lower()] = content.encode(), part
        content_type = f"application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"
        add_child(self.edit(_CONTENT_TYPES), "Override", PartName=f"/{part}", ContentType=content_type)
        links = self.edit(_links_of(source))
        taken = {link.get("Id") for link in links}
        link_id = next(name for number in count(len(links) + 1) if (name := f"rId{number}") not in taken)
        # Strict workbooks have their own prefix for the types of links.
        prefix = next(link.attrib["Type"] for link in links if link.attrib["Type"].endswith("sheet"))
        link_type = f"{posixpath.dirname(prefix)}/{kind}"
        add_child(links, "Relationship", Id=link_id, Type=link_type, Target=target)
        return Relationship(link_id, kind, part)

    def remove(self, source: str, relationship: Relationship) -> None:
        self._parts.pop(relationship.part, None)
        for part, key, value in (
            (_links_of(source), "Id", relationship.id),
            (_CONTENT_TYPES, "PartName", f"/{relationship.part}"),
        ):
            root = self.edit(part)
            root[:] = [entry for entry in root if entry.get(key) != value]

    def save(self, path: Path) -> None:
        with ZipFile(path, "w") as archive:
            for name, content in self._parts.items():
                entry = ZipInfo(name)  # its date is fixed, so the same parts give the same bytes
                entry.compress_type, entry.create_system = ZIP_DEFLATED, 0
                if isinstance(content, Path):
                    entry.file_size = content.stat().st_size  # decides whether it needs ZIP64
                    with content.open("rb") as source, archive.open(entry, "w") as target:
                        shutil.copyfileobj(source, target, 1 << 20)
                else:
                    archive.writestr(entry, serialize(self._trees[name]) if name in self._edited else content)


def parse(xml: bytes) -> Element:
    root = etree.fromstring(xml, _PARSER)
    if root.getroottree().docinfo.doctype:
        raise ValueError("a workbook has no DTD")
    return root


def serialize(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)


def child(parent: Element, name: str) -> Element:
    """A child that the format requires."""
    found = parent.find(f"{{*}}{name}")
    if found is None:
        raise KeyError(name)
    return found


def add_child(parent: Element, tag: str, /, **attributes: str) -> Element:
    """A new last child, in its parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def is_on(element: Element, attribute: str) -> bool:
    return element.get(attribute) in ("1", "true")


def _links_of(source: str) -> str:
    return posixpath.join(posixpath.dirname(source), "_rels", f"{posixpath.basename(source)}.rels")
