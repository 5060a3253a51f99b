"""Writes a workflow as the file that Savant imports. The same workflow gives the same bytes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import md5
from typing import NamedTuple

import orjson

from savflow.core.registry import Json
from savflow.graph.model import CANVAS_FILE, Workflow
from savflow.graph.passthrough import MISPLACED_KEYS, NODE_KEYS, overlay
from savflow.savant import headers
from savflow.savant.canvas import Canvas, branch_key, position_of, read_canvas, size_of
from savflow.savant.descriptions import described, workflow_readout
from savflow.savant.drawing import Drawing, DrawnStep, draw, is_build_tag, meaning_tag, serialized
from savflow.savant.layout.geometry import Box, CanvasLayout, Point
from savflow.savant.layout.saved_positions import lay_out

_BLEND_MARKERS = {
    "useLeftUnmatch": "\u274c\ufe0f Left Unmatched",
    "useRightUnmatch": "\u274c\ufe0f Right Unmatched",
}
_OUR_NODE_KEYS = ("id", "type", "inlets", "outlets", "config", "position", *MISPLACED_KEYS)


class BuiltWorkflow(NamedTuple):
    document: Json
    drawing: Drawing
    boxes: Sequence[Box]  # the document's first nodes, one for one
    layout: CanvasLayout
    tag: str

    @property
    def content(self) -> bytes:
        """With references in place of secrets."""
        return serialized(self.document, orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


class Writer:
    """Keep one for as long as you can: it reuses each unchanged step, and an unchanged layout."""

    def __init__(self) -> None:
        self._canvas: tuple[bytes | None, Canvas] = None, Canvas()
        self._drawing: Drawing | None = None
        self._layout: tuple[object, CanvasLayout] | None = None

    def build(self, workflow: Workflow) -> BuiltWorkflow:
        """The workflow must have no errors."""
        kept = workflow.files.get(CANVAS_FILE)
        if kept != self._canvas[0]:
            self._canvas = kept, read_canvas(kept)
        canvas = self._canvas[1]
        self._drawing = drawing = draw(workflow, canvas, self._drawing)
        ids = _Ids(canvas)
        nodes, boxes = _wired(drawing, ids.of_steps(drawing.steps))
        headings = _headings(drawing)
        given = boxes, list(headings.items()), kept
        if self._layout is None or self._layout[0] != given:
            self._layout = given, lay_out(boxes, headings, canvas)
        layout = self._layout[1]
        frames = dict(_frames(drawing, layout, canvas, ids))
        for node, position, parent in zip(nodes, layout.positions, layout.parents, strict=True):
            _place(node, position, frames[parent] if parent else None)
        for group, frame in frames.items():
            nodes += [frame, *_header(group, frame, headings[group], canvas, ids)]
        nodes += _notes(canvas, frames, ids)
        tag = meaning_tag(workflow, drawing)
        return BuiltWorkflow(_document(workflow, drawing, nodes, tag), drawing, boxes, layout, tag)


def write_workflow(workflow: Workflow) -> bytes:
    return Writer().build(workflow).content


def build_tag(workflow: Workflow) -> str:
    """The tag that a build of this workflow carries."""
    return meaning_tag(workflow, draw(workflow, read_canvas(workflow.files.get(CANVAS_FILE))))


def find_build_tag(tags: Iterable[object]) -> str | None:
    return next((str(tag) for tag in tags if is_build_tag(tag)), None)


def made_id(savant_type: str, title: str) -> str:
    digest = md5(title.encode(errors="replace"), usedforsecurity=False).hexdigest()
    # `apiService` becomes `api_service`: Savant's validator wants lower-case words.
    words = "_".join(re.findall("[A-Z]?[a-z]+", savant_type)).lower() or "step"
    return f"{words}_{digest[:6]}"


class _Ids:
    """Gives each node the id that was kept for it, or else one made from its title, and none twice."""

    def __init__(self, canvas: Canvas) -> None:
        self._spots = canvas.steps
        decorations = [*canvas.groups.values(), *canvas.headers.values()]
        decorations += [note.node for note in canvas.notes.values()]
        self._kept = {spot.id for spot in canvas.steps.values()} | {node["id"] for node in decorations}
        self._given: set[str] = set()
        self._repeats: dict[tuple[str, str], int] = {}

    def of_steps(self, steps: Sequence[DrawnStep]) -> dict[str, str]:
        ids = {}
        for step in steps:
            spot = self._spots.get(step.step_node.key)
            ids[step.step_node.key] = self.take(
                step.step_node.step.type, step.title, spot.id if spot else None
            )
        return ids

    def take(self, savant_type: str, title: str, kept: str | None) -> str:
        node_id = kept if kept and "|" not in kept and kept not in self._given else None
        while node_id is None:
            repeat = self._repeats[savant_type, title] = self._repeats.get((savant_type, title), -1) + 1
            made = made_id(savant_type, f"{title}\0{repeat}" if repeat else title)
            node_id = None if made in self._given or made in self._kept else made
        self._given.add(node_id)
        return node_id


def _wired(drawing: Drawing, ids: Mapping[str, str]) -> tuple[list[Json], list[Box]]:
    """Each step, followed by its branch markers, with both halves of every connector."""
    nodes: list[Json] = []
    boxes: list[Box] = []
    leaving: dict[tuple[str, str], int] = {}

    def add(key: str, group: str | None, node: Json, sources: list[int], multisource: bool = False) -> None:
        ends = [{"source": nodes[source]["id"], "sourceOutlet": "out_0"} for source in sources]
        if multisource:
            node["inlets"] = [{"id": "in_0", "type": "multisource", "sources": ends}]
        else:
            node["inlets"] = [{"id": f"in_{at}", **end, "sources": []} for at, end in enumerate(ends)]
        for at, source in enumerate(sources):
            target = {"target": node["id"], "targetInlet": "in_0" if multisource else f"in_{at}"}
            nodes[source]["outlets"][0]["targets"].append(target)
        nodes.append(node)
        boxes.append(Box(key, tuple(sources), group, len(str(node["name"])), node["type"]))

    for step in drawing.steps:
        step_node, at = step.step_node, len(nodes)
        key, group = step_node.key, drawing.group_of.get(step_node.key)
        node = _node(
            ids[key], step.title, step_node.step.type, {"description": step.description}, step.config
        )
        extra = step_node.passthrough.get(NODE_KEYS)
        if isinstance(extra, dict) and step_node.step.type != "source":
            node = overlay(node, {name: value for name, value in extra.items() if name not in _OUR_NODE_KEYS})
        add(
            key,
            group,
            node,
            [leaving[stream[:2]] for stream in step_node.inputs],
            step_node.step.inlets is None,
        )
        leaving[key, ""] = at
        for index, branch in enumerate(step.branches):
            leaving[key, branch] = len(nodes)
            name, config = _marker_name(step, index), {"outlet": f"out|{index}"}
            add(
                branch_key(key, branch), group, _node(f"{ids[key]}|{index}", name, "outlet", {}, config), [at]
            )
    return nodes, boxes


def _node(node_id: str, name: str, savant_type: str, wording: Json, config: Json) -> Json:
    return {
        "id": node_id,
        "name": name,
        "type": savant_type,
        "inlets": [],
        "outlets": [] if savant_type == "destination" else [{"id": "out_0", "targets": []}],
        **wording,
        "config": config,
        "canvasConfig": {},
    }


def _marker_name(step: DrawnStep, index: int) -> str:
    flags = step.step_node.step.branch_flags
    if not flags:
        return f"Output {index + 1}"
    if "useFalsePath" in flags.values():
        return "False" if index else "True"
    return _BLEND_MARKERS[flags[step.branches[index]]] if index else "Blended"


def _place(node: Json, position: Point, frame: Json | None) -> None:
    config = node.get("canvasConfig")
    own = (
        {key: config[key] for key in config if key not in MISPLACED_KEYS} if isinstance(config, dict) else {}
    )
    node["canvasConfig"] = (own | {"extent": "parent", "parentId": frame["id"]}) if frame else own
    node["position"] = {"x": position[0], "y": position[1]}


def _headings(drawing: Drawing) -> dict[str, list[str]]:
    members: dict[str, list[str]] = {key: [] for key in drawing.groups}
    for step in drawing.steps:
        if step.step_node.key in drawing.group_of:
            members[drawing.group_of[step.step_node.key]].append(step.title)
    return {
        key: headers.heading(group.title, group.description, members[key])
        for key, group in drawing.groups.items()
    }


def _kept(node: Json, node_id: str) -> Json:
    kept = {key: value for key, value in node.items() if key not in MISPLACED_KEYS} | {"id": node_id}
    return kept if isinstance(kept.get("config"), dict) else kept | {"config": {}}


def _frames(drawing: Drawing, layout: CanvasLayout, canvas: Canvas, ids: _Ids) -> Iterator[tuple[str, Json]]:
    for place, (key, group) in enumerate(drawing.groups.items()):
        kept, rect = canvas.groups.get(key), layout.frames[key]
        node_id = ids.take("group", group.title, kept["id"] if kept else None)
        frame = _kept(kept, node_id) if kept else headers.frame_node(node_id, group.title)
        color = group.color or headers.group_settings(frame, []).get("color") or headers.default_color(place)
        frame = overlay(frame, {"config": {"color": color, "width": rect.width, "height": rect.height}})
        _place(frame, (rect.x, rect.y), None)
        yield key, frame


def _header(group: str, frame: Json, lines: Sequence[str], canvas: Canvas, ids: _Ids) -> Iterator[Json]:
    kept, width = canvas.headers.get(group), frame["config"]["width"]
    untitled = group in canvas.groups and not kept
    if untitled and headers.own_lines(lines) == [headers.group_settings(frame, [])["title"]]:
        return
    node_id = ids.take("text", lines[0], kept["id"] if kept else None)
    if kept and headers.still_says(kept, lines):
        header = headers.completed(_kept(kept, node_id))
        if (size_of(canvas.groups.get(group, {})) or (0,))[0] != width:
            header["config"]["width"] = width
    else:
        header = headers.header_node(node_id, lines, width)
    _place(header, position_of(header) or (0, 0), frame)
    yield header


def _notes(canvas: Canvas, frames: Mapping[str, Json], ids: _Ids) -> Iterator[Json]:
    for _, (kept, group) in sorted(canvas.notes.items(), key=lambda entry: entry[0]):
        note = _kept(kept, ids.take(kept["type"], kept["id"], kept["id"]))
        x, y = position_of(note) or (0, 0)
        frame = frames.get(group or "")
        if frame and note["type"] == "text":
            note = headers.completed(note)
        elif group and not frame:
            left, top = position_of(canvas.groups.get(group, {})) or (0, 0)
            x, y = x + left, y + top
        _place(note, (x, y), frame)
        yield note


def _document(workflow: Workflow, drawing: Drawing, nodes: list[Json], tag: str) -> Json:
    def titles(savant_type: str) -> list[str]:
        return [step.title for step in drawing.steps if step.step_node.step.type == savant_type]

    spec = workflow.settings.spec
    readout = workflow_readout(titles("source"), titles("destination"), len(drawing.steps))
    document = {
        "name": spec["name"],
        "description": described(spec.get("description", ""), readout),
        "tags": [*(own for own in spec["tags"] if not is_build_tag(own)), tag],
        "nodes": nodes,
    }
    return document | {key: value for key, value in spec.get("savant", {}).items() if key not in document}
