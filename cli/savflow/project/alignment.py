"""An exported workflow as an edit of our own files: only what was changed on the canvas differs.

A changed node is first patched, which keeps its author's spelling. The result is compiled and held
against the export, and a node that does not match is rewritten more boldly, until every one does.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from savflow.compiler.imported import (
    Names,
    keys_of,
    node_spec,
    project_of,
    raw_notices,
    reference_to,
    require_wiring,
)
from savflow.compiler.recovery import UNCONNECTED, Recovered, Recovery, with_references
from savflow.compiler.savant_file import CheckedFile
from savflow.core.diagnostics import SavflowError
from savflow.core.registry import Json
from savflow.core.yaml_edit import updated
from savflow.core.yaml_write import block
from savflow.graph.model import Compiled, Files, Workflow, node_path, split_reference
from savflow.kinds import kind_named
from savflow.kinds.source_folding import LOCAL_KEYS
from savflow.project.counterparts import Counterparts
from savflow.project.surroundings import Surroundings
from savflow.project.three_way import carried_over
from savflow.savant.reading import Problem
from savflow.savant.wiring import Feed

_WORDING = ("title", "description", "group")
# What a workflow file cannot hold, so that no export has a say in it.
_OURS_ALONE = ("kind", "name", "owner", "tags", "recorded", *LOCAL_KEYS)


class Aligned(NamedTuple):
    workflow: Workflow
    problems: tuple[Problem, ...] = ()

    @property
    def files(self) -> Files:
        return self.workflow.files


class _Rewrite(IntEnum):
    PATCH = 0  # our keys, with their changes
    RESTATE = 1  # their keys, in our spelling where that still fits
    REPLACE = 2  # their keys and their spelling


def align(
    export: CheckedFile,
    workflow: Workflow,
    compile: Callable[[Files], Workflow],
    reserved: Mapping[str, str] | None = None,
) -> Aligned:
    """`reserved` gives the titles of other nodes by name: a new node takes one's name only with its title."""
    require_wiring(export)
    if not workflow.settings.spec:
        return Aligned(compile(project_of(export).files))
    alignment = _Alignment(Counterparts(export, workflow), workflow, reserved or {})
    while True:
        files = alignment.files()
        aligned = workflow if files == workflow.files else compile(files)
        if aligned is workflow or not alignment.give_way(aligned):
            return Aligned(aligned, tuple(alignment.problems))


class _Alignment:
    def __init__(self, sides: Counterparts, workflow: Workflow, reserved: Mapping[str, str]) -> None:
        self.sides, self.workflow, self.reserved = sides, workflow, reserved
        self.their_recovery, self.our_recovery = Recovery(sides.export), Recovery(sides.build)
        self.steps = sides.steps_by_node()
        self.rewrites = {
            node_id: _Rewrite.PATCH if all(step in sides.theirs for step in steps) else _Rewrite.RESTATE
            for node_id, steps in self.steps.items()
        }
        self.our_references = self._our_references()
        for ours, theirs in sides.theirs.items():
            self._open_if_read_from_outside(ours, theirs)

    def files(self) -> dict[str, bytes]:
        sides = self.sides
        self.around = Surroundings(sides, self.workflow)
        whole = {node_id for node_id, rewrite in self.rewrites.items() if rewrite is _Rewrite.PATCH}
        self.step_keys = {
            sides.theirs[ours]: sides.keys[ours] for node_id in whole for ours in self.steps[node_id]
        }
        recovered = self.their_recovery.nodes(lambda step: step not in self.step_keys)
        named = self._named(recovered)
        self.references = {
            Feed(sides.theirs[feed.node], feed.branch): reference
            for feed, reference in self.our_references.items()
            if sides.theirs.get(feed.node) in self.step_keys
        }
        self.problems = list(raw_notices(sides.export, recovered))
        self.node_ids = {step: node_id for node_id, node in named.items() for step in node.steps.values()}
        self.node_ids |= {step: key.partition("/")[0] for step, key in self.step_keys.items()}
        for node_id, node in named.items():
            self.step_keys |= keys_of(node, node_id)

        files = dict(self.workflow.files)
        for node_id, compiled in self.workflow.nodes.items():
            if node_id in whole:
                files[compiled.node.file] = _edited(files, compiled, self._patched(compiled))
            elif node_id in self.rewrites and node_id not in named:
                self._remove(compiled, files)
        for node_id, node in named.items():
            keys, group = node.wired(self._reference), self.around.group_of(node.main)
            spec = node_spec(node_id, self._without_flags(keys), group)
            if node_id in self.rewrites:
                compiled = self.workflow.nodes[node_id]
                files[compiled.node.file] = _edited(files, compiled, self._restated(compiled, spec))
            else:
                files[node_path(node.kind, spec["name"])] = block(spec).encode()
            self.around.bind(node_id, node.binding)
        return files | self.around.files(self.step_keys)

    def give_way(self, aligned: Workflow) -> bool:
        """Has each node that does not build its steps in the export rewritten more boldly next time."""
        placed = {step.key: step for step in aligned.steps()}
        failing = set()
        for theirs, key in self.step_keys.items():
            node_id = self.node_ids[theirs]
            compiled = self.workflow.nodes.get(node_id)
            if node_id not in self.rewrites or compiled is None or _is_local(compiled):
                continue
            if key not in placed or not self.sides.is_built_by(theirs, placed[key]):
                failing.add(node_id)
            else:
                feeds = self.sides.export.wiring.steps[theirs].inputs
                for feed, stream in zip(feeds, placed[key].inputs, strict=False):
                    known = feed and stream.step in placed and not placed[stream.step].step.local
                    if feed and known and (self.step_keys[feed.node], feed.branch) != stream[:2]:
                        failing.add(node_id)
                if len(feeds) != len(placed[key].inputs):
                    failing.add(node_id)
        failing = {node_id for node_id in failing if self.rewrites[node_id] < _Rewrite.REPLACE}
        # A node may be wrong only because one before it is, so those are put right first.
        later: set[str] = set()
        for node_id, compiled in aligned.nodes.items():
            if any(source in failing or source in later for source in compiled.node.inputs):
                later.add(node_id)
        for node_id in failing - later or failing:
            self.rewrites[node_id] = _Rewrite(self.rewrites[node_id] + 1)
        return bool(failing)

    def _our_references(self) -> dict[Feed, str]:
        """How a node file names each branch of the build that it can read."""
        by_key = {key: ours for ours, key in self.sides.keys.items()}
        references = {}
        for node_id, steps in self.steps.items():
            for branch, stream in self.workflow.nodes[node_id].outputs.items():
                if by_key.get(stream.step) in steps:
                    feed = Feed(by_key[stream.step], stream.branch)
                    references[feed] = reference_to(node_id, Feed("", branch))
        for source, upload in self.sides.uploads.items():
            outputs = self.workflow.nodes[upload.node].outputs
            branch = next((name for name, stream in outputs.items() if stream == upload.stream), "")
            for key in (source, f"{source}/uploaded"):
                if key in by_key:
                    references[Feed(by_key[key], "")] = reference_to(upload.node, Feed("", branch))
        return references

    def _open_if_read_from_outside(self, ours: str, theirs: str) -> None:
        """No reference reaches a step in the middle of a node, so a new reader of one splits the node."""
        node_id = self._owner(ours)
        for branch in self.sides.export.wiring.steps[theirs].branches:
            readers = self.their_recovery.readers.get(Feed(theirs, branch), ())
            outside = any(self.sides.ours.get(reader) not in self.steps[node_id] for reader in readers)
            if outside and Feed(ours, branch) not in self.our_references:
                self.rewrites[node_id] = _Rewrite.RESTATE

    def _owner(self, ours: str) -> str:
        return self.sides.placed[self.sides.keys[ours]].node

    def _named(self, recovered: list[Recovered]) -> dict[str, Recovered]:
        """A node keeps its id if its main step is still there, and so does one that a mistake kept from the build."""
        nodes, titles = self.workflow.nodes, {node.keys.get("title") for node in recovered}
        taken = [name for name, title in self.reserved.items() if title not in titles]
        names = Names([*taken, *(compiled.node.name for compiled in nodes.values())])
        unbuilt = {
            (own.node.kind, own.node.title): key for key, own in nodes.items() if key not in self.steps
        }
        named = {}
        for node in recovered:
            title, key = (
                node.keys.get("title", ""),
                self.sides.keys.get(self.sides.ours.get(node.main, ""), ""),
            )
            if key not in nodes or nodes[key].node.kind != node.kind:
                key = unbuilt.pop((node.kind, title), "") if self.workflow.errors else ""
            named[key or f"{node.kind}.{names.claim(title, node.kind)}"] = node
        return named

    def _reference(self, feed: Feed | None) -> str:
        if feed is None:
            return UNCONNECTED
        return self.references.get(feed) or reference_to(self.node_ids[feed.node], feed)

    def _our_reference(self, feed: Feed) -> str:
        return self.our_references.get(feed) or reference_to(self._owner(feed.node), feed)

    def _patched(self, compiled: Compiled) -> Json:
        sides, node, spec = self.sides, compiled.node, compiled.node.spec
        steps = self.steps[node.id]
        rewired = [
            (old and self._our_reference(old), self._reference(new))
            for ours in steps
            for old, new in zip(*sides.feeds(ours), strict=False)
        ]
        if all(old == new for old, new in rewired) and all(
            sides.same_settings(ours)
            and sides.same_wording(ours)
            and sides.same_frame(ours)
            and len({*map(len, sides.feeds(ours))}) == 1
            for ours in steps
        ):
            return spec
        main = next((ours for ours in steps if sides.keys[ours] == node.id), steps[0])
        before, after = (
            self._before(node.id, main),
            self._recovered(self.their_recovery, sides.theirs[main], node.id),
        )
        old, new = self._without_flags(before.wired(self._our_reference)), after.wired(self._reference)
        new = self._without_flags(new)
        old["group"] = self.around.group_in_build(main)
        new["group"] = self.around.group_of(after.main)
        if before.binding != after.binding:
            upload = sides.uploads.get(sides.keys[main])
            self.around.bind(upload.name if upload else node.id, after.binding)
        if before.kind != node.kind or after.kind != node.kind or len(before.steps) < len(steps):
            spec = with_inputs(spec, node.kind, {old: new for old, new in rewired if old and old != new})
            self._note_lost_wording(node.id, [ours for ours in steps if ours not in before.steps.values()])
            own = (
                *_WORDING,
                *(() if {before.kind, after.kind} != {node.kind} or "sql" in spec else old | new),
            )
            own = tuple(key for key in own if key not in kind_named(node.kind).reference_keys)
            old, new = ({key: keys.get(key) for key in own} for keys in (old, new))
            if _is_local(compiled):
                self._note_local_edits(node.id, before, after)
                del old["description"], new["description"]
        patched: Json = carried_over(spec, _given(old), _given(new))
        return patched

    def _before(self, node_id: str, main: str) -> Recovered:
        return self._recovered(self.our_recovery, main, node_id)

    def _recovered(self, recovery: Recovery, main: str, node_id: str) -> Recovered:
        ours = self.steps[node_id]
        own = ours if recovery is self.our_recovery else [self.sides.theirs.get(step) for step in ours]
        return recovery.folded(main, own.__contains__) or recovery.single(main)

    def _restated(self, compiled: Compiled, theirs: Json) -> Json:
        spec, node_id = compiled.node.spec, compiled.node.id
        main = next(ours for ours in self.steps[node_id] if self.sides.keys[ours] == node_id)
        before = self._before(node_id, main)
        old = before.wired(self._our_reference) if self.rewrites[node_id] is _Rewrite.RESTATE else {}
        restated = {
            key: carried_over(spec[key], old.get(key), value) if key in spec else value
            for key, value in theirs.items()
        }
        declared = (
            "columns" in spec and spec["kind"] not in ("source", "adapter") and not self.steps[node_id][1:]
        )
        kept = {key: spec[key] for key in (*_OURS_ALONE, *(("columns",) * declared)) if key in spec}
        if len(before.steps) < len(self.steps[node_id]):
            self._note_split(node_id)
        local = {
            key: value for key, value in kept.items() if spec["kind"] == "source" or key not in LOCAL_KEYS
        }
        return restated | local

    def _without_flags(self, keys: Json) -> Json:
        """A branch that the canvas leaves switched on, with no reader, is not worth a setting."""
        unread = ("useFalsePath", "useLeftUnmatch", "useRightUnmatch")
        savant = {key: value for key, value in keys.get("savant", {}).items() if key not in unread}
        return _given(keys | {"savant": savant or None})

    def _remove(self, compiled: Compiled, files: dict[str, bytes]) -> None:
        for path in (compiled.node.file, *compiled.companions):
            files.pop(path, None)
        if any(ours in self.sides.theirs for ours in self.steps[compiled.node.id]):
            self._note_split(compiled.node.id)

    def _note(self, code: str, message: str, help: str, ours: str) -> None:
        node = self.sides.export.wiring.steps[self.sides.theirs[ours]].node
        self.problems.append(Problem("warning", code, message, help, node))

    def _note_split(self, node_id: str) -> None:
        step = next(ours for ours in self.steps[node_id] if ours in self.sides.theirs)
        message = f"`{node_id}` cannot say what the canvas now has, so each of its steps becomes a node"
        self._note("split-node", message, "to keep the node, make the change in its own terms instead", step)

    def _note_lost_wording(self, node_id: str, inner: list[str]) -> None:
        for ours in (ours for ours in inner if not self.sides.same_wording(ours)):
            message = f"its title and description come from `{node_id}`, so their change is not taken over"
            self._note("not-merged", message, "put the words in that node's own `description`", ours)

    def _note_local_edits(self, node_id: str, before: Recovered, after: Recovered) -> None:
        if _given(before.keys | dict.fromkeys(_WORDING)) != _given(after.keys | dict.fromkeys(_WORDING)):
            message = f"it stands in for `{node_id}`, which runs locally, so its change is not taken over"
            self._note("not-merged", message, "make the change in that node", before.main)


def _is_local(compiled: Compiled) -> bool:
    return any(placed.step.local for placed in compiled.steps)


def _given(keys: Json) -> Json:
    return {key: value for key, value in keys.items() if value is not None}


def with_inputs(spec: Json, kind: str, moved: Mapping[str, str]) -> Json:
    """A node's keys with some references replaced. An entry for a node's id covers all of its branches."""

    def replace(reference: str) -> str:
        node_id, branch = split_reference(reference)
        return moved.get(reference) or reference_to(moved.get(node_id, node_id), Feed("", branch))

    spec = with_references(kind, spec, replace)
    if isinstance(spec.get("sql"), str):
        spec["sql"] = re.sub(
            r"""(?i)(\bref\s*\(\s*["'])([\w.]+)""", lambda call: call[1] + replace(call[2]), spec["sql"]
        )
    return spec


def _edited(files: Files, compiled: Compiled, spec: Json) -> bytes:
    node = compiled.node
    return files[node.file] if spec is node.spec else rewritten(files[node.file], node.spec, spec)


def rewritten(content: bytes, old: Json, new: Any) -> bytes:
    """A file with its settings changed and its comments kept."""
    try:
        return updated(content.decode(), old, new).encode()
    except SavflowError:
        # Its YAML has aliases. The draft is written afresh, and the applied file keeps the comments.
        return block(new).encode()
