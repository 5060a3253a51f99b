"""The canvas as SVG, drawn from the same nodes that Savant imports."""

import html
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from savflow.graph.ids import NodeId
from savflow.savant.canvas import parent_of, position_of, size_of, step_of
from savflow.savant.file_format import NodeDict
from savflow.savant.headers import header_lines
from savflow.savant.layout.geometry import COLUMN, ROW, STEP_HEIGHT, STEP_WIDTH, Point, Rect
from savflow.savant.writer import BuiltWorkflow

_BODY, _MARKER, _MARGIN = 96, 48, 60
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PLAIN_COLOR = re.compile(r"#?\w+|(?:rgb|hsl)a?\([\d\s.,%/]+\)")
# By step type: its colour, and its icon as a path on a 24 x 24 grid.
_ICONS = {
    "source": ("#0f766e", "M4 6c0-4 16-4 16 0s-16 4-16 0v12c0 4 16 4 16 0V6M4 12c0 4 16 4 16 0"),
    "adapter": ("#0f766e", "M3 7h18M3 17h18M9 3v8M15 13v8"),
    "edit": ("#1d4ed8", "M4 20l1-5L16 4l4 4L9 19zM13 7l4 4"),
    "filter": ("#1d4ed8", "M3 4h18l-7 9v6l-4 2v-8z"),
    "blend": (
        "#7e22ce",
        "M2 12a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M9 12a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0",
    ),
    "multi_stack": ("#7e22ce", "M12 3l9 5-9 5-9-5zM3 12l9 5 9-5M3 16l9 5 9-5"),
    "summarize": ("#b45309", "M18 7V4H6l7 8-7 8h12v-3"),
    "gen_ai": ("#be185d", "M12 3l2.5 6.5L21 12l-6.5 2.5L12 21l-2.5-6.5L3 12l6.5-2.5z"),
    "destination": ("#15803d", "M12 3v12M7 10l5 5 5-5M4 16v4h16v-4"),
    "other": ("#475569", "M4 4h16v16H4zM4 10h16M10 4v16"),
}
_LOOKS_LIKE = {
    **dict.fromkeys(("pdfilter", "deduplicate", "sample"), "filter"),
    **dict.fromkeys(("fuzzy_match", "explode", "reconcile"), "blend"),
    **dict.fromkeys(("rollup", "hierarchy", "pivot"), "summarize"),
    **dict.fromkeys(("format", "transform"), "edit"),
    "vision": "gen_ai",
}
_STYLE = """\
svg.flow{font-family:system-ui,-apple-system,"Segoe UI",Helvetica,Arial,sans-serif}
.flow text{fill:#1e293b;font-size:14px;text-anchor:middle}
.flow .heading{font-size:22px;font-weight:650}
.flow .minor{fill:#526072;font-size:11px}
.flow .link{fill:none;stroke:#7c8ba1;stroke-width:2}
.flow .body{fill:#fff;stroke:currentColor;stroke-width:2}
.flow use{fill:none;stroke:currentColor;stroke-width:1.6;stroke-linecap:round;stroke-linejoin:round}
.flow .apart .body{stroke-dasharray:6 4}
.flow .added .body{fill:#bbf7d0;stroke:#15803d;stroke-width:4}
.flow .modified .body,.flow .renamed .body{fill:#fde68a;stroke:#b45309;stroke-width:4}
.flow .removed .body{fill:#fecaca;stroke:#b91c1c;stroke-width:4}
.flow .affected .body{fill:#fef9c3}"""


class OffCanvasNode(NamedTuple):
    """A node that is not on Savant's canvas, drawn under it."""

    node: NodeId
    title: str
    kind: str


def picture(
    built: BuiltWorkflow, shelves: Mapping[str, Sequence[OffCanvasNode]], marks: Mapping[NodeId, str]
) -> str:
    """`shelves` are rows of extra nodes under the canvas, by caption. `marks` say how each node changed."""
    owners = {step.step_node.key: step.step_node.node for step in built.drawing.steps}
    nodes = built.document["nodes"]
    owner_of = [owners[step_of(box.key)] for box in built.boxes]
    places = [built.layout.absolute(at) for at in range(len(built.boxes))]
    decorations = list(_decorations(nodes[len(places) :]))
    extents = [Rect(x, y, STEP_WIDTH, STEP_HEIGHT) for x, y in places] + [rect for rect, _ in decorations]
    parts = [drawn for _, drawn in decorations]
    parts += _connectors(built, places, owner_of)
    for node, place, owner in zip(nodes, places, owner_of, strict=False):
        parts.append(_box(place, node["type"], str(node["name"]), owner, marks.get(owner, "")))

    bounds = _around(extents)
    across, y = max(int(bounds.width // COLUMN), 4), bounds.bottom
    for caption, shelf in shelves.items():
        for index, (node_id, title, kind) in enumerate(shelf):
            if index == 0:
                y += 90
                words = f'style="text-anchor:start" x="{bounds.x:.0f}" y="{y - 24:.0f}"'
                parts.append(f'<text class="heading" {words}>{_escaped(caption)}</text>')
                extents.append(Rect(bounds.x, y, 14 * len(caption), 1))
            place = bounds.x + index % across * COLUMN, y + index // across * ROW
            parts.append(_box(place, kind, title, node_id, f"apart {marks.get(node_id, '')}"))
            extents.append(Rect(*place, STEP_WIDTH, STEP_HEIGHT))
        y = extents[-1].bottom if shelf else y

    x, y, width, height = _around(extents)
    x, y, width, height = x - _MARGIN, y - _MARGIN, width + 2 * _MARGIN, height + 2 * _MARGIN
    size = f'width="{width:.0f}" height="{height:.0f}"'
    icons = "".join(f'<path id="icon-{name}" d="{path}"/>' for name, (_, path) in _ICONS.items())
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="flow" {size} '
            f'viewBox="{x:.0f} {y:.0f} {width:.0f} {height:.0f}" '
            f'aria-label="{_escaped(built.document["name"])}">',
            f"<style>{_STYLE}</style><defs>{icons}</defs>",
            f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="#f8fafc"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _around(rects: Sequence[Rect]) -> Rect:
    if not rects:
        return Rect(0, 0, 1, 1)
    left, top = min(rect.x for rect in rects), min(rect.y for rect in rects)
    right, bottom = max(rect.right for rect in rects), max(rect.bottom for rect in rects)
    return Rect(left, top, right - left, bottom - top)


def _decorations(nodes: Sequence[NodeDict]) -> Iterator[tuple[Rect, str]]:
    """Frames, texts and notes. A text is drawn from its plain words, never from its HTML."""
    corners = {node["id"]: position_of(node) for node in nodes if node["type"] == "group"}
    for node in nodes:
        (x, y), (left, top) = position_of(node) or (0, 0), corners.get(parent_of(node) or "") or (0, 0)
        rect = Rect(left + x, top + y, *(size_of(node) or (174, 69)))
        shape = '<rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}" rx="14"'.format(*rect)
        if node["type"] == "group":
            color = node["config"]["color"] if _PLAIN_COLOR.fullmatch(node["config"]["color"]) else "#cbd5e1"
            yield rect, f'{shape} fill="{color}" fill-opacity=".4" stroke="{color}" stroke-width="2"/>'
            continue
        lines, middle, y = header_lines(node), rect.x + rect.width / 2, rect.y + 10
        drawn = f'{shape} fill="#fef9c3" stroke="#eab308"/>' if node["type"] == "notes" else ""
        for index, line in enumerate(lines):
            style, per_letter, height = (
                ("heading", 13, 30) if index == 0 and node["type"] == "text" else ("", 7.8, 19)
            )
            for row in textwrap.wrap(line, max(int(rect.width / per_letter), 8)):
                y += height
                drawn += f'<text class="{style}" x="{middle:.0f}" y="{y:.0f}">{_escaped(row)}</text>'
        yield rect._replace(height=max(rect.height, y - rect.y)), drawn


def _connectors(built: BuiltWorkflow, places: Sequence[Point], owner_of: Sequence[str]) -> Iterator[str]:
    inset = (STEP_WIDTH - _BODY) / 2
    for at, box in enumerate(built.boxes):
        for inlet, source in enumerate(box.inputs):
            (x0, y0), (x1, y1) = places[source], places[at]
            x0, y0 = (x0 + _MARKER, y0 + 24) if built.boxes[source].marker else (x0 + inset + _BODY, y0 + 48)
            spread = len(box.inputs) > 1 and box.type != "multi_stack"
            port = 32 + 32 * inlet / (len(box.inputs) - 1) if spread else 48
            x1, y1 = (x1, y1 + 24) if box.marker else (x1 + inset, y1 + port)
            pull = min(max((x1 - x0) / 2, 40), 256)
            curve = f"M{x0:.0f} {y0:.0f}C{x0 + pull:.0f} {y0:.0f} {x1 - pull:.0f} {y1:.0f} {x1:.0f} {y1:.0f}"
            ends = f'data-from="{_escaped(owner_of[source])}" data-to="{_escaped(owner_of[at])}"'
            yield f'<path class="link" {ends} d="{curve}m-8-5 8 5-8 5"/>'


def _box(place: Point, step_type: str, title: str, node_id: str, mark: str) -> str:
    moved = f'data-node="{_escaped(node_id)}" transform="translate({place[0]:.0f} {place[1]:.0f})"'
    if step_type == "outlet":
        label = _escaped(title.lstrip("\u274c\ufe0f "))
        body = f'<circle class="body" cx="24" cy="24" r="23"/><text x="24" y="66">{label}</text>'
        return f'<g class="box" {moved} color="#7c8ba1">{body}</g>'
    icon = step_type if step_type in _ICONS else _LOOKS_LIKE.get(step_type, "other")
    rows = [title] if len(title) <= 24 else textwrap.wrap(title, 24, max_lines=3, placeholder="…")
    label = "".join(f'<text x="65" y="{116 + 17 * at}">{_escaped(row)}</text>' for at, row in enumerate(rows))
    return (
        f'<g class="box step {mark}" {moved} color="{_ICONS[icon][0]}"><title>{_escaped(node_id)}</title>'
        f'<rect class="body" x="17" width="{_BODY}" height="{_BODY}" rx="16"/>'
        f'<use href="#icon-{icon}" transform="translate(44 18) scale(1.75)"/>'
        f'<text class="minor" x="65" y="82">{_escaped(step_type[:16])}</text>{label}</g>'
    )


def _escaped(text: str) -> str:
    return html.escape(_NOT_IN_XML.sub("\ufffd", text))
