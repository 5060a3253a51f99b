"""Descriptions on the canvas: the user's text, then a generated paragraph that an import removes."""

import re
from collections.abc import Sequence

from savflow.core.diagnostics import counted

_MARKER = "**Settings** (written by savflow): "
_GENERATED = re.compile(rf"(?:\A|(?:\r?\n){{2}}){re.escape(_MARKER)}[^\r\n]*")
_MIN_LENGTH = 40  # Savant's validator requires this many characters in a step's description

# Savant's validator refuses a file in which any text contains the name of a function that it rejects.
REJECTED_WORDS = re.compile(
    "to_decimal|first_not_empty|geo_(?:area|buffer|centroid|difference|intersection|isvalid|perimeter|point"
    "|spatial_distance|trade_area|type|union)"
)
HTML_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def full_description(words: str, readout: str) -> str:
    generated = _MARKER + acceptable(readout)
    if len(generated) < _MIN_LENGTH:
        generated += " It has no other settings."
    words = user_text(words)
    return f"{words}\n\n{generated}" if words else generated


def user_text(description: str) -> str:
    """A step's or a workflow's description without what `full_description` added to it."""
    return (_GENERATED.sub("", description) if _MARKER in description else description).strip()


def readout_in(description: str) -> str:
    """What `full_description` added to a description, if that is still there."""
    found = _GENERATED.search(description)
    return found[0].strip() if found else ""


def acceptable(text: str) -> str:
    """Puts generated text on one line, and breaks up anything that looks like HTML or a rejected function."""
    text = " ".join(text.split())
    if "<" in text:
        text = re.sub(r"<(?=[/!A-Za-z])", "< ", text)
    if "_" in text and REJECTED_WORDS.search(text.lower()):
        text = re.sub(REJECTED_WORDS.pattern, lambda word: word[0].replace("_", " "), text, flags=re.I)
    return text


def workflow_readout(sources: Sequence[str], destinations: Sequence[str], steps: int) -> str:
    reads = f"Reads {some_of(sources)}" if sources else "Reads no dataset"
    writes = f"delivers {some_of(destinations)}" if destinations else "delivers nothing yet"
    return f"{reads} and {writes}, in {counted(steps, 'step')}. Each step describes its own settings."


def some_of(titles: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(titles) - most:,} more" if len(titles) > most else ""
    return ", ".join(titles[:most]) + rest
