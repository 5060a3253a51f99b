"""Writes and reads a group's frame and its header text."""

import html
import math
import re
from collections.abc import Mapping, Sequence
from typing import TypedDict

from savflow.savant.canvas import position_of
from savflow.savant.descriptions import acceptable, some_of
from savflow.savant.file_format import NodeDict, TextConfig, mapping, new_node

SHORTEST_HEADER = 116
# Savant's validator wants a second line, so a group with no description lists its steps after this text.
_GENERATED = "Steps in this stage: "
_PARAGRAPH = (
    '<p style="margin: 0px; padding: 0px; text-align: center;">'
    '<span class="text-style" style="font-size: {size};">{content}</span></p>'
)
_STYLE: TextConfig = {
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


class GroupSettings(TypedDict, total=False):
    """An entry of `groups` in `savflow.yml`."""

    title: str
    description: str
    color: str


def default_color(place: int) -> str:
    """Pastels whose hues are a golden angle apart, so that neighbours never look alike."""
    return f"hsl({(207 + place * 137) % 360}, 44%, 80%)"


def heading(title: str, description: str, steps: Sequence[str]) -> list[str]:
    """A header's lines."""
    return [" ".join(title.split()), *(_lines(description) or [_GENERATED + acceptable(some_of(steps, 3))])]


def header_height(lines: Sequence[str], width: float) -> int:
    title_rows = math.ceil(len(lines[0]) * 14 / width)
    other_rows = sum(math.ceil(len(line) * 7.8 / width) for line in lines[1:])
    return max(SHORTEST_HEADER, 18 + 30 * title_rows + 19 * other_rows)


def frame_node(node_id: str, title: str) -> NodeDict:
    return _decoration(node_id, title, "group", {})


def header_node(node_id: str, lines: Sequence[str], width: float) -> NodeDict:
    title, *others = map(html.escape, lines)
    drawn = _PARAGRAPH.format(size="1.5rem", content=f"<strong>{title}</strong>")
    drawn += "".join(_PARAGRAPH.format(size="0.875rem", content=line) for line in others)
    height = header_height(lines, width)
    words: TextConfig = {"inputText": "\n".join(lines), "text": drawn}
    sizes: TextConfig = {"width": width, "height": height, "currentHeight": height}
    return _decoration(node_id, "Text", "text", words | sizes | _STYLE)


def with_required_keys(text: NodeDict) -> NodeDict:
    """Fills in the keys that Savant needs on a text in a group. Without them it may delete the text."""
    config = mapping(text.get("config"))
    whole = header_node("", header_lines(text) or [""], 174)["config"]
    missing = {key: value for key, value in whole.items() if config.get(key) in (None, "")}
    return text | {"config": config | missing | {"isInitialized": True}}


def _decoration(node_id: str, name: str, savant_type: str, config: TextConfig) -> NodeDict:
    node = new_node(node_id, name, savant_type, dict(config), inlets=0)
    node.update({"position": {"x": 0, "y": 0}, "canvasConfig": {}})
    return node | {"isPristine": True, "isComputing": False, "isConfigured": True}


def header_among(nodes: Sequence[NodeDict]) -> NodeDict | None:
    """A group's title text: the top-left text that is not empty."""
    texts = [node for node in nodes if node.get("type") == "text" and header_lines(node)]
    return min(texts, key=lambda node: (position_of(node) or (0, 0))[::-1], default=None)


def group_settings(frame: NodeDict, texts: Sequence[NodeDict]) -> GroupSettings:
    """A group's settings, read from its frame and the texts in it."""
    header = header_among(texts)
    title, *others = header_lines(header) if header else [str(frame.get("name") or "").strip() or "Group"]
    color = mapping(frame.get("config")).get("color")
    settings: GroupSettings = {"title": title}
    if description := "\n".join(user_lines(others)):
        settings["description"] = description
    if isinstance(color, str) and color.strip():
        settings["color"] = color.strip()
    return settings


def has_lines(header: NodeDict, lines: Sequence[str]) -> bool:
    """Whether a saved header already has these lines, both as plain text and as HTML."""
    kept = header_lines(header)
    drawn = "".join(_drawn(header).split())
    return kept in (lines, user_lines(lines)) and all("".join(line.split()) in drawn for line in kept)


def user_lines(lines: Sequence[str]) -> list[str]:
    """Without the line that a build generates."""
    return [line for line in lines if not line.startswith(_GENERATED)]


def header_lines(text: Mapping[str, object]) -> list[str]:
    plain = mapping(text.get("config")).get("inputText")
    return _lines(plain if isinstance(plain, str) and plain.strip() else _drawn(text))


def _drawn(text: Mapping[str, object]) -> str:
    drawn = mapping(text.get("config")).get("text")
    broken = re.sub(r"</p>|<br\s*/?>", "\n", drawn if isinstance(drawn, str) else "")
    return html.unescape(re.sub(r"<[^<>]*>", "", broken))


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]
