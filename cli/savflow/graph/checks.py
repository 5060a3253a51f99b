"""Mistakes that lie between steps, which no step can see by itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from savflow.core.diagnostics import Finding
from savflow.graph.model import Compiled


def findings_between(nodes: Sequence[Compiled]) -> Iterator[tuple[Compiled, Finding]]:
    yield from _repeated_titles(nodes)


def _repeated_titles(nodes: Sequence[Compiled]) -> Iterator[tuple[Compiled, Finding]]:
    titled: set[str] = set()
    for compiled in nodes:
        title = compiled.node.spec.get("title")
        if title in titled:
            help = "give each its own: after an import, Savant's steps can be told apart only by title"
            message = f"another node also has the title `{title}`"
            yield compiled, Finding("warning", "duplicate-title", message, help, ("title",), None)
        elif title:
            titled.add(title)
