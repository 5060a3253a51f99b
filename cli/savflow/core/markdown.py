"""Users' text in Markdown that we write, where it must stay text."""

import re

from savflow.core.control_characters import harmless


def text(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&|~#]", r"\\\g<0>", harmless(" ".join(words.split())))


def code(words: str) -> str:
    words = harmless(" ".join(words.splitlines()))
    if "`" not in words:
        return f"`{words}`"
    fence = max(re.findall("`+", words), key=len) + "`"
    return f"{fence} {words} {fence}"


def fenced(words: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", words))])
    return f"{fence}{language}\n{words}\n{fence}"
