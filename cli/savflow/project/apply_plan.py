"""Checks drafts against the whole project, as if they were applied."""

from collections.abc import Callable, Iterator, Sequence
from difflib import unified_diff
from typing import NamedTuple

from savflow.core.columns import UNKNOWN
from savflow.core.diagnostics import Diagnostic, errors_in, failure
from savflow.graph.diff import Diff, compare
from savflow.graph.ids import NodeId, Reference, split_reference
from savflow.graph.model import OUTPUT_KINDS, SETTINGS_FILE, Compiled, Files, Workflow
from savflow.graph.order import reachable
from savflow.project.changes import new_diagnostics, with_writes
from savflow.project.drafts import Draft
from savflow.state.transaction import Writes


class ApplyPlan(NamedTuple):
    drafts: tuple[Draft, ...]
    before: Workflow
    after: Workflow
    diff: Diff
    diagnostics: tuple[Diagnostic, ...]  # those that the drafts cause; with no drafts, all
    elsewhere: tuple[Diagnostic, ...]  # errors that the drafts did not cause
    removed: tuple[NodeId, ...]  # the nodes that `--rm` removes in the same change
    writes: Writes  # to the applied files

    @property
    def empty(self) -> bool:
        return not (self.drafts or self.removed)

    @property
    def ok(self) -> bool:
        return not errors_in(self.diagnostics)

    def is_same_change(self, other: "ApplyPlan") -> bool:
        """The same drafts and writes, over the same files."""
        return (self.drafts, self.writes) == (other.drafts, other.writes) and all(
            self.before.files.get(path) == other.before.files.get(path) for path in self.writes
        )

    def with_better_help(self, waiting: Sequence[str]) -> "ApplyPlan":
        """Improves the help for an input that is still a draft, and for a node that is no longer needed."""
        drafted = {draft.node for draft in self.drafts}
        unused = (
            _nodes_feeding_outputs(self.before) - _nodes_feeding_outputs(self.after) - drafted
        ) & self.after.nodes.keys()
        options = " ".join(f"--rm {node_id}" for node_id in self.after.nodes if node_id in unused)

        def advised(found: Diagnostic) -> Diagnostic:
            if found.severity == "error" and found.node in unused:
                help = f"no output needs it any more: to remove it too, add `{options}`"
                return found._replace(help=help, fix=None)
            if found.code == "unknown-node" and found.node != "workflow" and found.subject in waiting:
                help = f"`{found.subject}` is still a draft: name it too, or name none to take all"
                return found._replace(help=help, fix=None)
            return found

        return self._replace(diagnostics=tuple(map(advised, self.diagnostics)))

    def in_drafts(self, diagnostic: Diagnostic) -> Diagnostic:
        """Points a diagnostic at the draft instead of the file that the draft will become."""
        for draft in self.drafts:
            if diagnostic.file == draft.target:
                moved = diagnostic._replace(file=draft.path)
                return _misnamed(moved, draft) if diagnostic.code == "misplaced-node" else moved
        return diagnostic


def plan_apply(
    drafts: Sequence[Draft],
    before: Workflow,
    compile: Callable[[Files], Workflow],
    force: bool = False,
    remove: Sequence[str] = (),
) -> ApplyPlan:
    """With `force`, a draft may replace a file that has changed since the draft was taken from it."""
    if not (drafts or remove):
        return ApplyPlan((), before, before, Diff((), (), ()), before.diagnostics, (), (), {})
    by_target: dict[str, Draft] = {}
    for draft in drafts:
        if (first := by_target.setdefault(draft.target, draft)) is not draft:
            message = f"`{draft.node}` is drafted in both `{first.path}` and `{draft.path}`"
            raise failure("duplicate-node", message, "delete one of them, or name the one that you mean")

    writes: dict[str, bytes | None] = {draft.target: draft.content for draft in drafts}
    removed: tuple[NodeId, ...] = ()
    if remove:
        from savflow.project.node_changes import node_with_file, removal  # loads the slow YAML editor

        removed = tuple(dict.fromkeys(node_with_file(name, before).id for name in remove))
        if both := next((draft for draft in drafts if draft.node in removed), None):
            message = f"`{both.node}` is both drafted and to be removed"
            raise failure("draft-conflict", message, "delete the draft, or leave out `--rm`", file=both.path)
        writes |= removal(removed, before, with_writes(before.files, writes))
    after = compile(with_writes(before.files, writes))
    own = _caused_by_drafts(by_target, before, after)
    elsewhere = tuple(error for error in after.errors if error not in own)
    position = {node_id: number for number, node_id in enumerate(after.nodes)}
    in_order = tuple(sorted(drafts, key=lambda draft: position.get(draft.node, -1)))
    plan = ApplyPlan(in_order, before, after, compare(before, after), (), elsewhere, removed, writes)
    conflicts = () if force else _conflicts(drafts, before.files)
    return plan._replace(diagnostics=(*conflicts, *map(plan.in_drafts, own)))


def text_diff(old: bytes | None, new: bytes | None) -> list[str]:
    """The lines that differ, with one on either side."""
    lines = list(unified_diff(_lines(old), _lines(new), lineterm="", n=1))[3:]
    return ["  …" if line.startswith("@@") else f"{line[0]} {line[1:]}" for line in lines]


def _nodes_feeding_outputs(workflow: Workflow) -> set[NodeId]:
    outputs = [node_id for node_id, compiled in workflow.nodes.items() if compiled.node.kind in OUTPUT_KINDS]
    return reachable(workflow.graph(), outputs)


def _caused_by_drafts(drafts: dict[str, Draft], before: Workflow, after: Workflow) -> dict[Diagnostic, None]:
    ids = {draft.node for draft in drafts.values()}
    own = {found for found in after.diagnostics if found.file in drafts or found.node in ids}
    # A misnamed draft replaces the wrong node, so the errors that follow from it would only mislead.
    if not any(found.code == "misplaced-node" for found in own):
        new = new_diagnostics(before.diagnostics, after.diagnostics)
        own.update(found for found in new if not _only_now_checked(found, before, after))
        for node_id in ids & after.nodes.keys():
            own.update(_blocking_errors(after.nodes[node_id], after))
    return dict.fromkeys(found for found in after.diagnostics if found in own)


def _only_now_checked(found: Diagnostic, before: Workflow, after: Workflow) -> bool:
    """Fixing a node lets later nodes be checked for the first time. Their errors are not new."""
    was, now = before.get(found.node), after.get(found.node)
    return bool(was and now and _blocking_errors(was, before) and not _blocking_errors(now, after))


def _blocking_errors(compiled: Compiled, workflow: Workflow) -> list[Diagnostic]:
    """The errors in other files that keep a node from being checked in full."""
    errors, node = workflow.errors, compiled.node
    hiding: set[NodeId] = set()
    if errors and not all(_fully_known(reference, workflow) for reference in node.references):
        hiding = reachable(workflow.graph(), node.inputs)
    needs_settings = "group" in node.spec or "@" in repr(node.spec)
    return [
        error
        for error in errors
        if error.node in hiding
        or (error.file == SETTINGS_FILE and needs_settings and not workflow.settings.spec)
    ]


def _fully_known(reference: Reference, workflow: Workflow) -> bool:
    node_id, branch = split_reference(reference)
    stream = workflow.nodes[node_id].outputs.get(branch) if node_id in workflow.nodes else None
    return (
        stream is not None
        and not stream.schema.broken
        and all(column.type != UNKNOWN for column in stream.schema)
    )


def _conflicts(drafts: Sequence[Draft], files: Files) -> Iterator[Diagnostic]:
    for draft in drafts:
        applied = files.get(draft.target)
        if draft.origin is None or _lines(applied) in (_lines(draft.origin), _lines(draft.content)):
            continue
        since = ["(deleted)"] if applied is None else text_diff(draft.origin, applied)
        help = [
            "bring what you want to keep into the draft, then use `savflow apply --force`",
            f"\n  In {draft.target} since then:",
            *(f"    {line}" for line in since),
            "\n  In the draft:",
            *(f"    {line}" for line in text_diff(draft.origin, draft.content) or ["(nothing)"]),
        ]
        message = f"`{draft.node}` has changed since this draft was taken from it"
        yield Diagnostic("error", "draft-conflict", message, "\n".join(help), draft.node, file=draft.path)


def _misnamed(diagnostic: Diagnostic, draft: Draft) -> Diagnostic:
    wanted = f"draft_{str(diagnostic.node).replace('.', '_', 1)}.{draft.target.rpartition('.')[2]}"
    return diagnostic._replace(
        message=f"the file is named as a draft of `{draft.node}`, but contains `{diagnostic.node}`",
        help=f"change this value, or rename the file to `{wanted}`; `savflow mv` renames an applied node",
    )


def _lines(content: bytes | None) -> list[str]:
    """Ignores line endings, which git may convert at any checkout."""
    return (content or b"").decode("utf-8-sig", "replace").splitlines()
