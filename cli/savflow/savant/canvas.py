"""`seeknal/canvas.json`: the positions, ids, frames and notes that an import keeps."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from savflow.core.diagnostics import SavflowError, failure
from savflow.core.registry import Json
from savflow.graph.model import CANVAS_FILE

FORMAT_VERSION = 1
_FARTHEST = 1e9
_START_AFRESH = "restore it from git or `savflow history`, or delete it to have the canvas laid out afresh"


class SavedPosition(NamedTuple):
    """Where a step or a branch marker was. The position is relative to `group`'s frame, if it has one."""

    id: str | None = None
    x: float | None = None
    y: float | None = None
    group: str | None = None


class Note(NamedTuple):
    """A free text or a sticky note, as the workflow file had it."""

    node: Json
    group: str | None = None


class Canvas(NamedTuple):
    steps: Mapping[str, SavedPosition] = {}  # by step key, or by `branch_key`
    groups: Mapping[str, Json] = {}  # each frame's node, by the group's key
    headers: Mapping[str, Json] = {}  # each frame's text node, by the group's key
    notes: Mapping[str, Note] = {}  # by id

    def renamed(self, old: str, new: str) -> Canvas:
        """With the entries of one node under its new id."""
        steps = self.without(new).steps
        moved = {new + key[len(old) :] if _node_of(key) == old else key: spot for key, spot in steps.items()}
        return self._replace(steps=moved)

    def without(self, node_id: str) -> Canvas:
        return self._replace(steps={key: at for key, at in self.steps.items() if _node_of(key) != node_id})


def branch_key(step: str, branch: str) -> str:
    """The key of the marker that one branch of a splitting step leaves through."""
    return f"{step}|{branch or 'main'}"


def _node_of(key: str) -> str:
    return key.partition("|")[0].partition("/")[0]


def parent_of(node: Json) -> str | None:
    """The id of the frame that a node of a workflow file sits in."""
    config = node.get("canvasConfig")
    parent = config.get("parentId") if isinstance(config, dict) else None
    return parent if isinstance(parent, str) else None


def position_of(node: Json) -> tuple[float, float] | None:
    position = node.get("position")
    if isinstance(position, dict) and _is_number(position.get("x")) and _is_number(position.get("y")):
        return position["x"], position["y"]
    return None


def size_of(node: Json) -> tuple[float, float] | None:
    config = node.get("config")
    sides: list[Any] = [config.get("width"), config.get("height")] if isinstance(config, dict) else [None]
    return (sides[0], sides[1]) if all(_is_number(side) and side > 0 for side in sides) else None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _FARTHEST


def keep_canvas(nodes: Iterable[Json], step_keys: Mapping[str, str], group_keys: Mapping[str, str]) -> Canvas:
    """What a workflow file's nodes say about the canvas. Both mappings go from Savant's ids to our keys."""
    from savflow.savant.headers import header_among

    by_id = {node["id"]: node for node in nodes}
    steps: dict[str, SavedPosition] = {}
    groups: dict[str, Json] = {}
    notes: dict[str, Note] = {}
    texts: dict[str, list[Json]] = {}
    for node_id, node in by_id.items():
        group = group_keys.get(parent_of(node) or "")
        if node_id in step_keys:
            x, y = position_of(node) or (None, None)
            steps[step_keys[node_id]] = SavedPosition(node_id, x, y, group)
        elif node_id in group_keys:
            groups[group_keys[node_id]] = _unnested(node, by_id)
        elif node.get("type") in ("text", "notes"):
            notes[node_id] = Note(node, group)
            if group:
                texts.setdefault(group, []).append(node)
    headers = {group: header for group, among in texts.items() if (header := header_among(among))}
    for header in headers.values():
        del notes[header["id"]]
    return Canvas(steps, groups, headers, notes)


def _unnested(frame: Json, by_id: Mapping[str, Json]) -> Json:
    """A frame inside another stays where it was drawn, but stands on its own."""
    position, outer, seen = position_of(frame), frame, {frame["id"]}
    while position and (parent := parent_of(outer) or "") in by_id and parent not in seen:
        outer = by_id[parent]
        seen.add(parent)
        x, y = position_of(outer) or (0, 0)
        position = position[0] + x, position[1] + y
        frame = frame | {"position": {"x": position[0], "y": position[1]}, "canvasConfig": {}}
    return frame


def write_canvas(canvas: Canvas) -> bytes:
    """For git's merges: one entry a line, sorted, and the version last, so that all entries end alike."""

    def given(entry: SavedPosition | Note) -> Json:
        return {key: value for key, value in entry._asdict().items() if value is not None}

    entries = {
        **{f"step {key}": given(spot) for key, spot in canvas.steps.items()},
        **{f"group {key}": node for key, node in canvas.groups.items()},
        **{f"header {key}": node for key, node in canvas.headers.items()},
        **{f"note {key}": given(note) for key, note in canvas.notes.items()},
    }
    lines = [f"  {_json(key)}: {_json(entries[key])},\n" for key in sorted(entries)]
    return f'{{\n{"".join(lines)}  "version": {FORMAT_VERSION}\n}}\n'.encode(errors="backslashreplace")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def read_canvas(content: bytes | None) -> Canvas:
    """Raises a `SavflowError` for a damaged file. No file is an empty canvas."""
    if content is None:
        return Canvas()
    text, entries = _parsed(content)
    steps: dict[str, SavedPosition] = {}
    nodes: dict[str, dict[str, Json]] = {"group": {}, "header": {}}
    notes: dict[str, Note] = {}
    for name, entry in entries.items():
        section, _, key = name.partition(" ")
        if section == "step" and _is_spot(entry):
            steps[key] = SavedPosition(**entry)
        elif section in nodes and _is_node(entry, "group" if section == "group" else "text"):
            nodes[section][key] = entry
        elif section == "note" and _is_note(entry):
            notes[key] = Note(**entry)
        elif name != "version":
            line = text.count("\n", 0, max(text.find(_json(name)), 0)) + 1
            raise _damaged(f"the entry `{name}` is not a valid step, group, header or note", line)
    return Canvas(steps, nodes["group"], nodes["header"], notes)


def _parsed(content: bytes) -> tuple[str, Json]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        help = "save the file again with the encoding UTF-8"
        raise failure("file-encoding", "the file is not UTF-8", help, file=CANVAS_FILE) from None
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        if text.startswith("<<<<<<<", error.pos):
            help = "keep one side's line for each entry, and delete the markers"
            message = "the file holds git's conflict markers"
            raise failure("merge-conflict", message, help, file=CANVAS_FILE, line=error.lineno) from None
        raise _damaged(f"the file is not valid JSON: {error.msg}", error.lineno) from None
    except (ValueError, RecursionError):
        raise _damaged("the file holds a value that is too long or too deeply nested") from None
    version = entries.get("version") if isinstance(entries, dict) else None
    if type(version) is not int:
        raise _damaged("the file has no whole number as its `version`")
    if version > FORMAT_VERSION:
        message = f"the file has format version {version}, and this savflow reads up to {FORMAT_VERSION}"
        raise failure("invalid-canvas", message, "upgrade savflow", file=CANVAS_FILE)
    return text, entries


def _is_spot(entry: Any) -> bool:
    return isinstance(entry, dict) and all(
        _is_number(value) if key in ("x", "y") else key in SavedPosition._fields and isinstance(value, str)
        for key, value in entry.items()
    )


def _is_node(entry: Any, *types: str) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("id"), str) and entry.get("type") in types


def _is_note(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and entry.keys() <= set(Note._fields)
        and _is_node(entry.get("node"), "text", "notes")
        and isinstance(entry.get("group", ""), str)
    )


def _damaged(message: str, line: int | None = None) -> SavflowError:
    return failure("invalid-canvas", message, _START_AFRESH, file=CANVAS_FILE, line=line)
