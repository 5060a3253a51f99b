"""Carries what was done on the canvas over to the keys of one of our nodes."""

from __future__ import annotations

from collections.abc import Callable, Container

from savflow.core.diagnostics import listed
from savflow.core.registry import Json
from savflow.graph.model import Compiled
from savflow.importing.export_diff import ExportDiff
from savflow.importing.recovery import Recovered, Recovery
from savflow.importing.source_folding import LOCAL_KEYS
from savflow.importing.three_way import carried_over
from savflow.importing.workflow_edits import WorkflowEdits
from savflow.kinds import kind_named
from savflow.project.rewriting import stated, with_inputs
from savflow.savant.reading import FileProblem
from savflow.savant.wiring import StepOutput

_WORDING = ("title", "description", "group")
_BRANCH_FLAGS = ("useFalsePath", "useLeftUnmatch", "useRightUnmatch")
# What a workflow file cannot hold, so that no export has a say in it.
_OURS_ALONE = ("kind", "name", "owner", "tags", "recorded", "recorded_for")


class NodeEditor:
    """`reference` says how our files are to name a branch of the export."""

    def __init__(
        self, sides: ExportDiff, around: WorkflowEdits, reference: Callable[[StepOutput | None], str]
    ) -> None:
        self.sides, self.around, self.reference = sides, around, reference
        self.problems: list[FileProblem] = []

    def patched(self, compiled: Compiled) -> Json | None:
        """Our keys with their changes; None if they made none. All of the node's steps are in the export."""
        sides, node = self.sides, compiled.node
        steps = sides.steps[node.id]
        rewired = {
            sides.reference(old): self.reference(new)
            for ours in steps
            for old, new in zip(*sides.feeds(ours), strict=False)
            if old and sides.reference(old) != self.reference(new)
        }
        if not rewired and all(map(sides.is_unchanged, steps)):
            return None
        main = sides.main_step(node.id)
        before = _recovered(sides.our_recovery, main, steps)
        after = _recovered(sides.their_recovery, sides.theirs[main], [sides.theirs[ours] for ours in steps])
        old = without_flags(before.wired(sides.reference)) | {"group": self.around.group_in_build(main)}
        new = without_flags(after.wired(self.reference)) | {"group": self.around.group_of(after.main)}
        if before.binding != after.binding:
            upload = sides.uploads.get(sides.keys[main])
            self.around.bind(upload.name if upload else node.id, after.binding)

        spec, inner = stated(node), [ours for ours in steps if ours not in before.steps.values()]
        same_terms = before.kind == after.kind == node.kind and "sql" not in spec and not is_local(compiled)
        carried = set(old | new if same_terms else _WORDING)
        if inner or not same_terms:
            spec = with_inputs(spec, node.kind, rewired)
            carried -= set(kind_named(node.kind).reference_keys)
        if is_local(compiled):
            carried.remove("description")  # a build adds to it
        worded = {main, before.steps.get("adapter", main)} if same_terms else {main}
        self.note_what_is_left(compiled, worded)
        old, new = (
            {key: keys[key] for key in keys if key in carried and keys[key] is not None}
            for keys in (old, new)
        )
        patched: Json = carried_over(spec, old, new)
        return patched

    def restated(self, compiled: Compiled, theirs: Json, keep_spelling: bool) -> Json:
        """Their keys, with those of ours that an export cannot know."""
        sides, node, spec = self.sides, compiled.node, stated(compiled.node)
        steps = sides.steps[node.id]
        before = _recovered(sides.our_recovery, sides.main_step(node.id), steps)
        old = before.wired(sides.reference) if keep_spelling else {}
        own = [*_OURS_ALONE, *(LOCAL_KEYS if node.kind == "source" else ())]
        if node.kind not in ("source", "adapter", "stack") and len(steps) == 1:
            own.append("columns")  # those that the data will deliver
        keys = {
            key: carried_over(spec[key], old.get(key), new) if key in spec else new
            for key, new in theirs.items()
        }
        return keys | {key: spec[key] for key in own if key in spec}

    def note_split(self, node_id: str, staying: int = 0) -> None:
        """`staying` counts the steps that it keeps. Says nothing of those that they deleted."""
        left = [ours for ours in self.sides.steps[node_id] if ours in self.sides.theirs]
        if len(left) > staying:
            message = (
                f"`{node_id}` cannot say what the canvas now has, so its steps become nodes of their own"
            )
            help = "to keep the node, make the change in its own terms instead"
            unseen = [
                other
                for other, compiled in self.sides.workflow.nodes.items()
                if node_id in compiled.node.inputs and (other not in self.sides.steps or is_local(compiled))
            ]
            if unseen:
                help += (
                    f"; or else point {listed(unseen)}, which the canvas cannot rewire, at the last of them"
                )
            self._note("split-node", message, help, left[0])

    def note_what_is_left(self, compiled: Compiled, worded: Container[str] = ()) -> None:
        """`worded` are the steps whose title and description the node's keys can give."""
        node_id = compiled.node.id
        for ours in self.sides.steps[node_id]:
            if ours not in worded and not self.sides.same_wording(ours):
                message = f"its wording comes from `{node_id}`, so the change to it is not taken over"
                self._note("not-merged", message, "put the words in that node's own `description`", ours)
            stands_in = is_local(compiled) and self.sides.build.wiring.steps[ours].type != "source"
            if stands_in and not self.sides.same_settings(ours):
                message = f"it stands in for `{node_id}`, which runs locally, so its change is not taken over"
                self._note("not-merged", message, "make the change in that node", ours)

    def _note(self, code: str, message: str, help: str, ours: str) -> None:
        node = self.sides.export.wiring.steps[self.sides.theirs[ours]].node
        self.problems.append(FileProblem("warning", code, message, help, node))


def is_local(compiled: Compiled) -> bool:
    return any(step_node.step.local for step_node in compiled.steps)


def without_flags(keys: Json) -> Json:
    """A branch that the canvas leaves switched on, with no reader, is not worth a setting."""
    savant = {key: value for key, value in keys.get("savant", {}).items() if key not in _BRANCH_FLAGS}
    return {key: value for key, value in (keys | {"savant": savant}).items() if key != "savant" or savant}


def _recovered(recovery: Recovery, main: str, steps: list[str]) -> Recovered:
    return recovery.folded(main, steps.__contains__) or recovery.single(main)
