"""Reads XML from a cell. No DTD is loaded and no entity expanded, so text can make it fetch nothing."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

from lxml import etree

_PARSER = etree.XMLParser(
    resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
)
_DECLARATION = re.compile(r"\A[\ufeff\s]*(<\?xml\s.*?\?>)?", re.DOTALL)


def path_problem(path: str) -> str | None:
    try:
        etree.XPath(path)
    except (etree.XPathSyntaxError, ValueError) as error:
        return str(error).lower()
    return None


def select(text: str, path: str, unwrap: bool, namespaces: bool) -> list[str]:
    """What `path` matches. With `namespaces`, it names elements as the document spells them."""
    root = _parse(_DECLARATION.sub("", text))
    if root is None:
        return []
    prefixes: dict[str, str] = {}
    for element in root.iter() if namespaces else ():
        prefixes = {prefix: uri for prefix, uri in element.nsmap.items() if prefix} | prefixes
        if not element.prefix:
            element.tag = etree.QName(element).localname
    try:
        matches = root.getroottree().xpath(path, namespaces=prefixes)
    except etree.XPathEvalError:  # a prefix that this document does not declare
        return []
    return [_fragment(match, unwrap) for match in (matches if isinstance(matches, list) else [matches])]


def record(text: str) -> dict[str, Any] | None:
    """The elements at the top of a document or fragment, by name. None unless it is well formed."""
    body = _DECLARATION.sub("", text)
    root = _parse(body)
    elements = _parse(f"<fragment>{body}</fragment>") if root is None else [root]
    return None if elements is None else _by_name(elements) or None


def _parse(text: str) -> etree._Element | None:
    try:
        root = etree.fromstring(text, _PARSER)
    except (etree.XMLSyntaxError, ValueError):
        return None
    # Reading around an entity would lose its text unseen.
    return root if next(root.iter(etree.Entity), None) is None else None


def _fragment(match: Any, unwrap: bool) -> str:
    if not etree.iselement(match):
        return str(match)
    if not unwrap:
        return etree.tostring(match, encoding="unicode", with_tail=False)
    if len(match) == 0:
        return match.text or ""
    inside = "".join(etree.tostring(child, encoding="unicode") for child in match)
    return (escape(match.text or "", quote=False) + inside).strip()


def _by_name(elements: Iterable[etree._Element]) -> dict[str, Any]:
    named: dict[str, list[Any]] = {}
    for element in elements:
        named.setdefault(etree.QName(element).localname, []).append(_value(element))
    return {name: values[0] if len(values) == 1 else values for name, values in named.items()}


def _value(element: etree._Element) -> Any:
    text = "".join([element.text or "", *(child.tail or "" for child in element)]).strip() or None
    inner = {f"@{etree.QName(name).localname}": value for name, value in element.items()} | _by_name(element)
    return inner | ({"#text": text} if text else {}) if inner else text
