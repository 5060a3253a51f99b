"""What a file is, where its ending does not say."""

import codecs
import re
from pathlib import Path

from savflow.core.diagnostics import failure
from savflow.steps.support.dataset import file_type

_WORKBOOK = (b"PK", b"\xd0\xcf\x11\xe0")
_DATABASE = re.compile(rb"SQLite format 3\0|.{8}DUCK.\0|\0\x01\0\0Standard (Jet|ACE) DB", re.DOTALL)
_SAVE_AGAIN = "open it in Excel, and save it as `.xlsx`"


def content_type(path: Path) -> str:
    """As `file_type`, but like Excel it takes a `.xls` file for what it is: a workbook, `html` or `csv`."""
    kind = file_type(path.name)
    if kind not in ("csv", "excel"):
        return kind
    with path.open("rb") as file:
        start = file.read(2048)
    if _DATABASE.match(start):
        message = f"`{path.name}` is a database, and databases are not read"
        raise failure("unreadable-data", message, "export the table as CSV, or query it in a Python source")
    if path.suffix.lower() in (".html", ".htm"):
        return "html"
    if path.suffix.lower() != ".xls" or not start or start.startswith(_WORKBOOK):
        return kind
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = start.decode("utf-16" if is_wide else "utf-8-sig", "replace").lstrip()
    if re.search(r"<(\w+:)?Workbook\b", text) and not re.search(r"(?i)<html", text):
        raise failure(
            "unreadable-data", f"`{path.name}` is an XML Spreadsheet 2003, which is not read", _SAVE_AGAIN
        )
    if text.startswith("MIME-Version:"):
        raise failure(
            "unreadable-data", f"`{path.name}` is a web archive (MHTML), which is not read", _SAVE_AGAIN
        )
    return kind if "\0" in text else "html" if text.startswith("<") else "csv"
