"""An exported workflow as an edit of our own files: only what was changed on the canvas differs.

A changed node is first patched, which keeps its author's spelling. The result is compiled and held
against the export, and a node that does not match is rewritten more boldly, until every one does.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import NamedTuple

from savflow.core.registry import Json
from savflow.core.yaml_write import block
from savflow.graph.model import Files, StepNode, Workflow, node_path
from savflow.importing.export_diff import ExportDiff
from savflow.importing.new_project import (
    NodeNamer,
    keys_of,
    node_spec,
    project_of,
    raw_notices,
    reference_to,
    require_wiring,
)
from savflow.importing.node_edits import NodeEditor, is_local, without_flags
from savflow.importing.recovery import UNCONNECTED, Recovered
from savflow.importing.savant_file import CheckedFile
from savflow.importing.workflow_edits import WorkflowEdits
from savflow.project.rewriting import rewritten, stated
from savflow.savant.reading import FileProblem
from savflow.savant.wiring import StepOutput


class AlignedExport(NamedTuple):
    workflow: Workflow
    problems: tuple[FileProblem, ...] = ()


class _Rewrite(IntEnum):
    PATCH = 0  # our keys, with their changes
    RESTATE = 1  # their keys, in our spelling where that still fits
    REPLACE = 2  # their keys and their spelling


def align(
    export: CheckedFile,
    workflow: Workflow,
    compile: Callable[[Files], Workflow],
    reserved: Mapping[str, str] | None = None,
) -> AlignedExport:
    """`reserved` gives the titles of other nodes by name: a new node takes one's name only with its title."""
    require_wiring(export)
    if not workflow.settings.spec:
        return AlignedExport(compile(project_of(export).files))
    sides = ExportDiff(export, workflow)
    rewrites = {
        node_id: _Rewrite.PATCH if sides.is_intact(node_id) else _Rewrite.RESTATE for node_id in sides.steps
    }
    while True:
        attempt = _Attempt(sides, rewrites, reserved or {})
        files = attempt.files()
        aligned = workflow if files == workflow.files else compile(files)
        failing = attempt.failing(aligned)
        if not failing:
            return AlignedExport(aligned, attempt.problems())
        rewrites |= {node_id: _Rewrite(rewrites[node_id] + 1) for node_id in failing}


class _Attempt:
    def __init__(
        self, sides: ExportDiff, rewrites: Mapping[str, _Rewrite], reserved: Mapping[str, str]
    ) -> None:
        self.sides, self.rewrites, self.workflow = sides, rewrites, sides.workflow
        self.around = WorkflowEdits(sides)
        self.editor = NodeEditor(sides, self.around, self._reference)
        patched = [node_id for node_id, rewrite in rewrites.items() if rewrite is _Rewrite.PATCH]
        self.kept = {sides.theirs[ours]: ours for node_id in patched for ours in sides.steps[node_id]}
        self.recovered = self._named(sides.their_recovery.nodes(lambda step: step not in self.kept), reserved)
        # Both by the step's id in the export.
        self.keys = {theirs: sides.keys[ours] for theirs, ours in self.kept.items()}
        self.node_ids = {theirs: sides.owner(ours) for theirs, ours in self.kept.items()}
        for node_id, node in self.recovered.items():
            self.keys |= keys_of(node, node_id)
            self.node_ids |= dict.fromkeys(node.steps.values(), node_id)

    def files(self) -> dict[str, bytes]:
        files = dict(self.workflow.files)
        for node_id, rewrite in self.rewrites.items():
            compiled = self.workflow.nodes[node_id]
            path = compiled.node.file
            if compiled.node.generated and rewrite is _Rewrite.PATCH:
                self.editor.note_what_is_left(compiled)
            elif compiled.node.generated:  # it has no file: once changed, it comes back as ordinary nodes
                self.editor.note_split(node_id)
                self.around.changes["controls",] = None
            elif rewrite is _Rewrite.PATCH and (spec := self.editor.patched(compiled)):
                files[path] = rewritten(files[path], stated(compiled.node), spec)
            elif rewrite is not _Rewrite.PATCH and node_id not in self.recovered:
                self.editor.note_split(node_id)
                del files[path]
        for node_id, node in self.recovered.items():
            spec = node_spec(
                node_id, without_flags(node.wired(self._reference)), self.around.group_of(node.main)
            )
            if node_id in self.rewrites and not self.workflow.nodes[node_id].node.generated:
                compiled = self.workflow.nodes[node_id]
                self.editor.note_split(node_id, len(node.steps))
                spec = self.editor.restated(compiled, spec, self.rewrites[node_id] is _Rewrite.RESTATE)
                files[compiled.node.file] = rewritten(files[compiled.node.file], stated(compiled.node), spec)
            elif not self._only_follows_a_mistake(node_id, node, spec):
                files[node_path(node.kind, spec["name"])] = block(spec).encode()
            self.around.bind(node_id, node.binding)
        return files | self.around.files(self.keys)

    def failing(self, aligned: Workflow) -> set[str]:
        """Our nodes that do not build their steps in the export, and could be rewritten more boldly."""
        placed = {step.key: step for step in aligned.steps()}
        # A patch can leave two ways of saying one thing side by side, such as `where` and `rules`.
        refused = {found.node for found in aligned.errors if found.code == "invalid-value"}
        refused -= {found.node for found in self.workflow.errors}
        failing = {
            node_id
            for theirs, node_id in self.node_ids.items()
            if self.rewrites.get(node_id, _Rewrite.REPLACE) < _Rewrite.REPLACE
            and not is_local(self.workflow.nodes[node_id])
            and (node_id in refused or not self._is_built(theirs, placed))
        }
        # A node may be wrong only because one before it is, so those are put right first.
        later: set[str] = set()
        for node_id, compiled in aligned.nodes.items():
            if any(source in failing or source in later for source in compiled.node.inputs):
                later.add(node_id)
        return failing - later or failing

    def problems(self) -> tuple[FileProblem, ...]:
        return (*raw_notices(self.sides.export, self.recovered.values()), *self.editor.problems)

    def _only_follows_a_mistake(self, node_id: str, theirs: Recovered, spec: Json) -> bool:
        """Whether a node that is missing from the build still says what the export does."""
        ours = self.workflow.nodes.get(node_id)
        return (
            ours is not None
            and len(ours.steps) == len(theirs.steps)
            and list(ours.node.references) == list(map(self._reference, theirs.inputs))
            and all(ours.node.spec.get(key) == spec.get(key) for key in ("description", "group"))
            and all(map(self.sides.is_built_by, theirs.steps.values(), ours.steps))
        )

    def _is_built(self, theirs: str, placed: Mapping[str, StepNode]) -> bool:
        step, feeds = placed.get(self.keys[theirs]), self.sides.export.wiring.steps[theirs].inputs
        if step is None or len(step.inputs) != len(feeds):
            return False
        for feed, stream in zip(feeds, step.inputs, strict=True):
            in_savant = stream.step in placed and not placed[stream.step].step.local
            if feed and in_savant and (self.keys[feed.node], feed.branch) != stream[:2]:
                return False
        # What savflow generates follows the other nodes, as a control's message follows its rule's input.
        ours = self.kept.get(theirs)
        if ours and self.workflow.nodes[self.sides.owner(ours)].node.generated:
            return self.sides.same_settings(ours)
        return self.sides.is_built_by(theirs, step)

    def _named(self, recovered: list[Recovered], reserved: Mapping[str, str]) -> dict[str, Recovered]:
        """A node keeps its id if its main step is still there, or if a mistake kept it from the build."""
        sides, nodes = self.sides, self.workflow.nodes
        titles = {node.keys.get("title") for node in recovered}
        taken = [name for name, title in reserved.items() if title not in titles]
        names = NodeNamer([*taken, *(compiled.node.name for compiled in nodes.values())])
        unbuilt = {
            (own.node.kind, own.node.title): key
            for key, own in nodes.items()
            if key not in sides.steps and own.node.spec
        }
        unreadable = {own.node.kind: key for key, own in nodes.items() if not own.node.spec}
        named = {}
        for node in recovered:
            title = node.keys.get("title", "")
            key = sides.keys[sides.ours[node.main]] if node.main in sides.ours else ""
            if key not in nodes or nodes[key].node.kind != node.kind:
                key = unbuilt.pop((node.kind, title), "") if self.workflow.errors else ""
                key = key or unreadable.pop(node.kind, "")
            named[key or f"{node.kind}.{names.claim(title, node.kind)}"] = node
        return named

    def _reference(self, feed: StepOutput | None) -> str:
        if feed is None:
            return UNCONNECTED
        if feed.node in self.kept:
            return self.sides.reference(feed._replace(node=self.kept[feed.node]))
        return reference_to(self.node_ids[feed.node], feed)
