"""What an export changes outside the node files: the workflow's own settings, groups, bindings and canvas."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from savflow.core.registry import Json
from savflow.core.yaml_edit import delete_value, set_value
from savflow.graph.model import CANVAS_FILE, SETTINGS_FILE, default_title
from savflow.importing.export_diff import ExportDiff
from savflow.importing.new_project import NodeNamer, canvas_of, read_groups, workflow_settings
from savflow.savant.canvas import Canvas, Note, position_of, read_canvas, write_canvas


class WorkflowEdits:
    def __init__(self, sides: ExportDiff) -> None:
        self.sides, self.workflow = sides, sides.workflow
        self.declared = self.workflow.settings.spec["groups"]
        self.changes: dict[tuple[str, ...], Any] = {}
        self.group_keys: dict[str, str] = {}
        names, ours = NodeNamer(self.declared), read_groups(sides.build.file)
        # A group is missing from the build while all of its nodes have mistakes.
        unbuilt = {
            group.get("title") or default_title(key): key
            for key, group in self.declared.items()
            if key not in sides.group_keys.values()
        }
        for frame, group in read_groups(sides.export.file).items():
            if frame not in sides.frames and group["title"] in unbuilt:
                self.group_keys[frame] = unbuilt.pop(group["title"])
                continue
            if frame not in sides.frames:
                key = self.group_keys[frame] = names.claim(group["title"], "group")
                self.changes["groups", key] = group
                continue
            key = self.group_keys[frame] = sides.group_keys[sides.frames[frame]]
            if key in self.declared:
                own = ours[sides.frames[frame]]
                # With no header its title is the frame's name, which the canvas never shows.
                has_text = any(
                    node.parent == frame for node in sides.export.file.nodes if node.type == "text"
                )
                self._compare(("groups", key), own, group if has_text else group | {"title": own["title"]})
        self._compare((), workflow_settings(sides.build.file), workflow_settings(sides.export.file))
        self._compare(("savant",), sides.build.file.other_keys, self._their_other_keys())

    def group_of(self, theirs: str) -> str | None:
        """The `group` of a step in the export. A frame that a build adds by itself is none."""
        key = self.group_keys.get(self.sides.export.wiring.steps[theirs].node.parent or "")
        return key if key in self.declared or ("groups", key) in self.changes else None

    def group_in_build(self, ours: str) -> str | None:
        key = self.sides.group_keys.get(self.sides.build.wiring.steps[ours].node.parent or "")
        return key if key in self.declared else None

    def bind(self, name: str, binding: Any) -> None:
        settings = self.workflow.settings
        if binding != settings.bindings.get(name):
            self.changes["environments", settings.environment, "bindings", name] = binding

    def files(self, step_keys: Mapping[str, str]) -> dict[str, bytes]:
        """Those of the two files that differ. `step_keys` goes from the export's ids to our keys."""
        text = self.workflow.files[SETTINGS_FILE].decode()
        for path, value in self.changes.items():
            text = delete_value(text, path) if value in (None, "", []) else set_value(text, path, value)
        return {SETTINGS_FILE: text.encode(), **self._canvas(step_keys)}

    def _their_other_keys(self) -> Json:
        """A live copy carries keys of its own, such as dates, which nobody changed on the canvas."""
        known = (*self.sides.build.file.other_keys, "parameters")
        return {key: value for key, value in self.sides.export.file.other_keys.items() if key in known}

    def _compare(self, path: tuple[str, ...], ours: Json, theirs: Json) -> None:
        for key in ours | theirs:
            if ours.get(key) != theirs.get(key):
                self.changes[(*path, key)] = theirs.get(key)

    def _canvas(self, step_keys: Mapping[str, str]) -> dict[str, bytes]:
        sides = self.sides
        keys = {ours: key for ours, key in sides.keys.items() if ours in sides.build.wiring.steps}
        ours, theirs = (
            canvas_of(sides.build, keys, sides.group_keys),
            canvas_of(sides.export, step_keys, self.group_keys),
        )
        theirs = _with_our_ids(theirs, ours)
        kept = read_canvas(self.workflow.files.get(CANVAS_FILE))
        # A deletion alone is no reason to pin down a layout that is otherwise ours to make.
        moved = any(ours.steps.get(key) != spot for key, spot in theirs.steps.items())
        if not moved and ours[1:] == theirs[1:]:
            return {}
        # Until a node that they deleted is removed here too, it stays where it was.
        steps = {**kept.steps, **ours.steps, **theirs.steps}
        return {CANVAS_FILE: write_canvas(theirs._replace(steps=steps))}


def _with_our_ids(theirs: Canvas, ours: Canvas) -> Canvas:
    """Savant renews every id, which is no change. What has not moved or changed stays exactly ours."""

    def same(new: Json, old: Json | None) -> Json:
        if old is None:
            return new
        unchanged = (position_of(new), new.get("config")) == (position_of(old), old.get("config"))
        return old if unchanged else new | {key: old[key] for key in ("id", "canvasConfig") if key in old}

    steps = {
        key: spot._replace(id=ours.steps[key].id) if key in ours.steps else spot
        for key, spot in theirs.steps.items()
    }
    unclaimed, notes = dict(ours.notes), {}
    for new, group in theirs.notes.values():
        alike = (
            key
            for read in (lambda node: node.get("config"), position_of)
            for key, note in unclaimed.items()
            if read(note.node) == read(new) and note.group == group
        )
        key = next(alike, None)
        notes[key or new["id"]] = Note(same(new, unclaimed.pop(key).node if key else None), group)
    groups = {key: same(node, ours.groups.get(key)) for key, node in theirs.groups.items()}
    headers = {key: same(node, ours.headers.get(key)) for key, node in theirs.headers.items()}
    return Canvas(steps, groups, headers, notes)
