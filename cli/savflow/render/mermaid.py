"""Mermaid flowcharts."""

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

V = TypeVar("V", bound=Hashable)

_FILLS = {
    "added": "#d1f4d9",
    "removed": "#ffd7d5",
    "modified": "#fff1b8",
    "renamed": "#d6e6ff",
    "start": "#d6e6ff",
}


def flowchart(labels: Mapping[V, str], links: Iterable[tuple[V, V]], classes: Mapping[V, str]) -> str:
    ids = {vertex: f"n{index}" for index, vertex in enumerate(labels)}
    lines = ["flowchart LR"]
    for vertex, label in labels.items():
        lines.append(
            f'  {ids[vertex]}["{_escaped(label)}"]' + (f":::{classes[vertex]}" if vertex in classes else "")
        )
    lines += [f"  {ids[source]} --> {ids[target]}" for source, target in links]
    lines += [f"  classDef {name} fill:{_FILLS[name]},color:#111" for name in dict.fromkeys(classes.values())]
    return "\n".join(lines)


def _escaped(label: str) -> str:
    return re.sub(r"[^\w .,()-]", lambda match: f"#{ord(match[0])};", label)
