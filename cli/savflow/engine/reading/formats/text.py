"""Opens text files, and names the encoding of one that is not what its source says."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from savflow.core.diagnostics import SavflowError, failure

BLOCK = 1 << 20
# The commonest first.
_LIKELY_ENCODINGS = (
    "cp1252",
    "cp1250",
    "cp1251",
    "cp932",
    "gb18030",
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
)


def encoding_of(path: Path, declared: str) -> str:
    """UTF-8 wins, since it would decode as Windows text without complaint, and with every accent wrong."""
    return declared if declared == "utf-8" or _first_non_utf8_block(path) else "utf-8"


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    with path.open(encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="") as file:
        try:
            if _is_wide(file.read(4096)):
                raise wrong_encoding(path, encoding)
            file.seek(0)
            yield file
        except UnicodeError:
            raise wrong_encoding(path, encoding) from None


def likely_encoding(path: Path) -> str | None:
    """A guess, for a draft or a message to show; None for a file that is not text."""
    block = _first_non_utf8_block(path)
    if block is None:
        return "utf-8"
    from charset_normalizer import from_bytes

    matches = from_bytes(block, cp_isolation=list(_LIKELY_ENCODINGS))
    best = matches.best()
    if best is None:
        return None
    tied = {name for match in matches if match.chaos <= best.chaos for name in match.could_be_from_charset}
    name = next((name for name in _LIKELY_ENCODINGS if name in tied), best.encoding)
    return name.replace("cp125", "windows-125").replace("_", "-")


def wrong_encoding(path: Path, encoding: str) -> SavflowError:
    likely = likely_encoding(path)
    if likely in (None, encoding):
        help = "if it is a workbook, end its name in `.xlsx`; otherwise save it again as CSV in UTF-8"
    else:
        help = f"it looks like {likely}: set `encoding: {likely}` in the source, or save the file as UTF-8"
    return failure("data-encoding", f"`{path.name}` is not text in the encoding {encoding}", help)


def blocks(path: Path) -> Iterator[bytes]:
    """The file in pieces that end where a line does."""
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            yield block + file.readline()


def unfinished_line(path: Path) -> bytes:
    """The end of a last line that has no line break after it."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4096))
        return re.split(rb"[\r\n\x1a]", file.read().rstrip(b"\0"))[-1]


def _first_non_utf8_block(path: Path) -> bytes | None:
    for block in blocks(path):
        try:
            foreign = _is_wide(block.decode())
        except UnicodeDecodeError:
            foreign = True
        if foreign:
            return block[: len(block) - len(block) % 4] if b"\0" in block[:100] else block  # whole characters
    return None


def _is_wide(text: str) -> bool:
    """UTF-16 decodes as most other encodings do, with a NUL beside each letter."""
    return text.count("\0") * 5 > len(text)
