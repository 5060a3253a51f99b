"""A group's frame and the text that heads it, both ways."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Sequence

from savflow.core.registry import Json
from savflow.savant.canvas import position_of
from savflow.savant.descriptions import acceptable, some_of
from savflow.savant.reading import mapping

SHORTEST_HEADER = 116
# Savant's validator wants a second line, so a group with no description lists its steps behind this.
_GENERATED = "Steps in this stage: "
_EDITOR_STATE = {"isPristine": True, "isComputing": False, "isConfigured": True}
_PARAGRAPH = (
    '<p style="margin: 0px; padding: 0px; text-align: center;">'
    '<span class="text-style" style="font-size: {size};">{content}</span></p>'
)
_STYLE = {
    "bold": True,
    "color": "#000000",
    "italic": False,
    "fontSize": "1.5rem",
    "minWidth": 150,
    "minHeight": 69,
    "underline": False,
    "borderColor": "#999999",
    "isInitialized": True,
    "strikethrough": False,
    "backgroundColor": "transparent",
}


def default_color(place: int) -> str:
    """Pastels whose hues lie a golden angle apart, so that neighbours never look alike."""
    return f"hsl({(207 + place * 137) % 360}, 44%, 80%)"


def heading(title: str, description: str, steps: Sequence[str]) -> list[str]:
    """A header's lines."""
    return [" ".join(title.split()), *(_lines(description) or [_GENERATED + acceptable(some_of(steps, 3))])]


def header_height(lines: Sequence[str], width: float) -> int:
    title_rows = math.ceil(len(lines[0]) * 14 / width)
    other_rows = sum(math.ceil(len(line) * 7.8 / width) for line in lines[1:])
    return max(SHORTEST_HEADER, 18 + 30 * title_rows + 19 * other_rows)


def frame_node(node_id: str, title: str) -> Json:
    return _decoration(node_id, title, "group", {})


def header_node(node_id: str, lines: Sequence[str], width: float) -> Json:
    title, *others = map(html.escape, lines)
    drawn = _PARAGRAPH.format(size="1.5rem", content=f"<strong>{title}</strong>")
    drawn += "".join(_PARAGRAPH.format(size="0.875rem", content=line) for line in others)
    height = header_height(lines, width)
    sizes = {"width": width, "height": height, "currentHeight": height}
    return _decoration(
        node_id, "Text", "text", {"inputText": "\n".join(lines), "text": drawn} | sizes | _STYLE
    )


def completed(text: Json) -> Json:
    """A kept text with every key that Savant needs in a group, or else it may prune the text later."""
    config = mapping(text.get("config"))
    plain = _plain(text)
    whole = header_node("", _lines(plain) or [""], 174)["config"]
    missing = {key: value for key, value in whole.items() if config.get(key) in (None, "")}
    return text | {"config": config | missing | {"isInitialized": True}}


def _decoration(node_id: str, name: str, type_: str, config: Json) -> Json:
    ports: Json = {"inlets": [], "outlets": []}
    place = {"position": {"x": 0, "y": 0}, "canvasConfig": {}}
    return {"id": node_id, "name": name, "type": type_} | ports | {"config": config} | place | _EDITOR_STATE


def header_among(nodes: Sequence[Json]) -> Json | None:
    """The text that titles a group: of those with words in them, the top-left one."""
    texts = [node for node in nodes if node.get("type") == "text" and _lines(_plain(node))]
    return min(texts, key=lambda node: (position_of(node) or (0, 0))[::-1], default=None)


def group_settings(frame: Json, texts: Sequence[Json]) -> Json:
    """What `savflow.yml` says of a group, from its frame and the texts in it."""
    header = header_among(texts)
    title, *others = header_lines(header) if header else [str(frame.get("name") or "").strip() or "Group"]
    color = mapping(frame.get("config")).get("color")
    settings = {
        "title": title,
        "description": "\n".join(own_lines(others)),
        "color": color.strip() if isinstance(color, str) else "",
    }
    return {key: value for key, value in settings.items() if value}


def still_says(header: Json, lines: Sequence[str]) -> bool:
    """Whether a kept header can stay as it is: it has these words, and draws each of its lines."""
    kept = header_lines(header)
    drawn = "".join(_drawn(header).split())
    return kept in (lines, own_lines(lines)) and all("".join(line.split()) in drawn for line in kept)


def own_lines(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if not line.startswith(_GENERATED)]


def header_lines(text: Json) -> list[str]:
    return _lines(_plain(text))


def _plain(text: Json) -> str:
    plain = mapping(text.get("config")).get("inputText")
    return plain if isinstance(plain, str) and plain.strip() else _drawn(text)


def _drawn(text: Json) -> str:
    drawn = mapping(text.get("config")).get("text")
    broken = re.sub(r"</p>|<br\s*/?>", "\n", drawn if isinstance(drawn, str) else "")
    return html.unescape(re.sub(r"<[^<>]*>", "", broken))


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]
