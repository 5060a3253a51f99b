"""`edit`, `dry-run` and `apply`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from savflow.core.columns import VALUE_TYPES, Column
from savflow.core.diagnostics import Diagnostic, SavflowError, errors_in, failure
from savflow.graph.model import SETTINGS_FILE, Compiled, Workflow
from savflow.graph.order import reachable
from savflow.operations.running import Preview, Rows, Running

if TYPE_CHECKING:
    from savflow.engine.session import RunOptions
    from savflow.graph.diff import Diff
    from savflow.project.apply_plan import ApplyPlan
    from savflow.project.drafts import Draft

DraftName = str | os.PathLike[str]
# What a Flowfile node's file can do, such as `network`, with the lines that show it.
Capabilities = Mapping[str, tuple[int, ...]]


class CheckedDraft(NamedTuple):
    node: str
    path: str
    target: str
    replaces: bool  # an applied file
    columns: tuple[Column, ...] = ()
    open: bool = False  # the data may deliver more columns than these
    steps: tuple[tuple[str, str], ...] = ()  # the type and title of each Savant step that it becomes
    rows: Rows | None = None
    note: str | None = None  # why there are no rows
    seen_columns: tuple[Column, ...] = ()  # delivered by the data, and worth declaring under `columns`
    capabilities: Capabilities | None = None  # of a custom node's file


class DryRun(NamedTuple):
    ok: bool
    diagnostics: tuple[Diagnostic, ...]
    drafts: tuple[CheckedDraft, ...]
    replaced_outputs: tuple[str, ...]  # the files that the next run would write anew
    plan: ApplyPlan


class Applied(NamedTuple):
    files: tuple[str, ...]
    snapshot: str | None
    commit: str | None
    plan: ApplyPlan

    @property
    def diff(self) -> Diff:
        return self.plan.diff


class Applying(Running):
    def edit(self, node: str) -> list[Path]:
        """Copies an applied node, or `workflow` for savflow.yml, to a draft. Gives the files written."""
        from savflow.project.drafts import create_drafts, files_of, find_node
        from savflow.project.editors import refresh_schemas

        files = self.files()
        wanted = [SETTINGS_FILE] if node == SETTINGS_FILE else files_of(find_node(node, files), files)
        drafts = create_drafts(self.root, {path: files[path] for path in wanted}, files)
        refresh_schemas(self.root)
        return [self.root / path for path in drafts]

    def dry_run(
        self,
        *drafts: DraftName,
        remove: Sequence[str] = (),
        preview: bool = True,
        limit: int = 5,
        options: RunOptions | None = None,
        announce: Callable[[str, Capabilities], None] | None = None,
    ) -> DryRun:
        """Checks drafts, all by default, as if applied; with none, the project. Changes nothing.

        Mistakes are in the result, not raised. With `preview`, the drafts also run on the local data.
        Before anything runs, `announce` is told of each custom node among the drafts or upstream of them.
        """
        plan = self._plan(drafts, remove)
        workflow = self._to_preview(plan)
        nodes = plan.after.nodes
        runnable = [draft.node for draft in plan.drafts if draft.node in nodes and nodes[draft.node].outputs]
        involved = reachable(plan.after.graph(), runnable)
        for node_id in nodes:
            if announce and node_id in involved and (found := _capabilities(nodes[node_id])) is not None:
                announce(node_id, found)
        previews = {}
        if preview and plan.ok and runnable:
            previews = self.preview(workflow, dict.fromkeys(runnable), limit, options)
        for node_id, failed in previews.items():
            # Real data is not in git, so its absence says nothing about the drafts.
            if failed.errors and all(self._lacks_file(error, workflow) for error in failed.errors):
                previews[node_id] = failed._replace(skipped=True)
        return self._dry_run_of(plan, previews)

    def apply(
        self,
        *drafts: DraftName,
        remove: Sequence[str] = (),
        commit: bool = False,
        force: bool = False,
        review: Callable[[ApplyPlan], None] | None = None,
    ) -> Applied:
        """Moves drafts, all by default, into the project: all of them or, with a `SavflowError`, none.

        `review` sees the change first, and stops it by raising. `force` replaces a node even if it
        has changed since its draft was taken. `commit` commits the applied files, and no others.
        The nodes in `remove` go in the same change.
        """
        from savflow.graph.diff import summary
        from savflow.project.changes import write_change
        from savflow.project.drafts import origin_path
        from savflow.project.git import Repository
        from savflow.state.transaction import locked

        repository = Repository(self.root) if commit else None
        # First without the lock, so that neither a cold compiler nor a person thinking holds up others.
        reviewed = _passed(self._plan(drafts, remove, force))
        if reviewed.empty:
            return Applied((), None, None, reviewed)
        if review:
            review(reviewed)
        with locked(self.root):
            plan = _passed(self._plan(drafts, remove, force))
            if review and not plan.is_same_change(reviewed):
                message = "the drafts, or the files that they replace, changed while you were being asked"
                raise failure("draft-conflict", message, "nothing was written; apply again")
            if plan.empty:
                return Applied((), None, None, plan)

            applied = [path for path, content in plan.writes.items() if content is not None]
            deleted = [path for path, content in plan.writes.items() if content is None]
            moved = [draft.path for draft in plan.drafts if draft.waiting]
            before, message = plan.before.files, summary(plan.diff)
            writes = {path: content for path, content in plan.writes.items() if content != before.get(path)}
            gone = dict.fromkeys([*moved, *map(origin_path, moved)])
            subject = message.partition("\n")[0]
            snapshot = write_change(self.root, before, {**writes, **gone}, "apply", self.env, subject)
            try:
                commit_id = repository.commit(applied, [*moved, *deleted], message) if repository else None
            except SavflowError as error:
                cause = error.diagnostics[0]
                problem = f"the drafts are applied, but not committed: {cause.message}"
                raise SavflowError(cause._replace(message=problem)) from None
        return Applied(tuple(applied), snapshot.id, commit_id, plan)

    def _plan(self, drafts: tuple[DraftName, ...], remove: Sequence[str], force: bool = False) -> ApplyPlan:
        from savflow.project.apply_plan import plan_apply
        from savflow.project.drafts import drafted_nodes, find_drafts

        plan = plan_apply(find_drafts(self.root, drafts), self.compile(), self.compile, force, remove)
        return plan if plan.ok else plan.pointing_to(drafted_nodes(self.root))

    def _to_preview(self, plan: ApplyPlan) -> Workflow:
        """The project with its drafts, reading the files in `sources`."""
        if not (self.sources and plan.ok):
            return plan.after
        from savflow.engine.reading import files_at

        self._require_sources(plan.after)
        paths = self._source_paths()
        for path in paths.values():
            files_at(self.root, path)  # a source's own file may be missing, but not one that was asked for
        return self.compile(plan.after.files, paths=paths)

    def _lacks_file(self, error: Diagnostic, workflow: Workflow) -> bool:
        """As opposed to a file that is there but lacks the sheet, which has the same code."""
        from savflow.engine.tasks import files_read_by

        compiled = workflow.nodes.get(error.node or "")
        if error.code != "missing-data" or compiled is None:
            return False
        try:
            steps = compiled.steps
            return not all(
                file.exists() for step_node in steps for file in files_read_by(step_node.step, self.root)
            )
        except SavflowError:
            return True

    def _dry_run_of(self, plan: ApplyPlan, previews: dict[str, Preview]) -> DryRun:
        found = list(plan.diagnostics)
        for preview in previews.values():
            if preview.rows:
                found += map(plan.in_drafts, preview.rows.warnings)
            elif not _excuse(preview, plan):
                found += map(plan.in_drafts, preview.errors)
        checked = tuple(_checked(draft, plan, previews.get(draft.node)) for draft in plan.drafts)
        outputs = tuple(self._replaced_outputs(plan))
        return DryRun(not errors_in(found), tuple(dict.fromkeys(found)), checked, outputs, plan)

    def _replaced_outputs(self, plan: ApplyPlan) -> list[str]:
        import re
        from glob import escape

        from savflow.steps.destination import Destination

        drafted = (draft.node for draft in plan.drafts)
        found: set[Path] = set()
        for node_id in plan.after.nodes.keys() & {*drafted, *plan.diff.affected}:
            for step in (step_node.step for step_node in plan.after.nodes[node_id].steps):
                if isinstance(step, Destination) and ".." not in Path(step.local_path).parts:
                    pattern = re.sub(r"\{.*?\}", "*", escape(step.local_path)).replace("**", "*")
                    found.update(self.outputs.glob(pattern.lstrip("/")))
        return sorted(file.relative_to(self.root).as_posix() for file in found if file.is_file())


def _passed(plan: ApplyPlan) -> ApplyPlan:
    if not plan.ok:
        raise SavflowError(*errors_in(plan.diagnostics))
    return plan


def _excuse(preview: Preview, plan: ApplyPlan) -> str | None:
    """Why there are no rows, where that is not a failure of the drafts."""
    if not preview.errors:
        return None
    cause = preview.errors[0]
    if preview.skipped:
        return f"{cause.message} ({cause.help})" if cause.help else cause.message
    if set(preview.errors) <= set(plan.elsewhere):
        return f"`{cause.node}` has an error: {cause.message}"
    return None


def _checked(draft: Draft, plan: ApplyPlan, preview: Preview | None) -> CheckedDraft:
    checked = CheckedDraft(draft.node, draft.path, draft.target, draft.target in plan.before.files)
    compiled = plan.after.nodes.get(draft.node)
    # A companion that is drafted together with its node has nothing to add.
    if not compiled or any(other.target == compiled.node.file != draft.target for other in plan.drafts):
        return checked
    if schema := compiled.schema:
        checked = checked._replace(columns=schema.columns, open=schema.open)
    checked = checked._replace(
        steps=tuple((step_node.step.type, step_node.title) for step_node in compiled.steps)
    )
    checked = checked._replace(capabilities=_capabilities(compiled))
    if preview is None:
        return checked
    seen = _worth_declaring(compiled, preview.rows) if preview.rows and checked.open else ()
    return checked._replace(rows=preview.rows, note=_excuse(preview, plan), seen_columns=seen)


def _capabilities(compiled: Compiled) -> Capabilities | None:
    from savflow.steps.programs import CustomNode

    first = compiled.steps[0].step if compiled.steps else None
    return first.capabilities if isinstance(first, CustomNode) else None


def _worth_declaring(compiled: Compiled, rows: Rows) -> tuple[Column, ...]:
    node = compiled.node
    first = compiled.steps[0]
    inherited = not first.step.local and any(stream.schema.open for stream in first.inputs)
    if inherited or "columns" in node.spec or "columns" not in node.keys_schema["properties"]:
        return ()
    return tuple(
        column if column.type in VALUE_TYPES else column._replace(type="string")
        for column in rows.columns
        if not (compiled.schema and compiled.schema.find(column.name))
    )
