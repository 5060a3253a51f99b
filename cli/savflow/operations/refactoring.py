"""`rm`, `mv` and `bind`."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from savflow.core.diagnostics import Diagnostic, SavflowError, errors_in, failure, listed, suggestion
from savflow.graph.model import DEFAULT_ENVIRONMENT, SETTINGS_FILE, Workflow, require_valid_name
from savflow.operations.base import ProjectBase
from savflow.state.paths import STATE_FOLDER

if TYPE_CHECKING:
    from savflow.graph.diff import Diff
    from savflow.state.transaction import Writes


class Changed(NamedTuple):
    summary: str
    written: tuple[str, ...]
    deleted: tuple[str, ...]
    diff: Diff
    diagnostics: tuple[Diagnostic, ...]  # those that the change brought
    snapshot: str | None  # of the result; None if there was nothing to change


class Refactoring(ProjectBase):
    def remove(self, node: str) -> Changed:
        """Deletes a node that no other reads, with its bindings and its place on the canvas."""
        from savflow.project.changes import laid_over
        from savflow.project.drafts import list_drafts
        from savflow.project.removing import readers_of, removal, written_node
        from savflow.state.transaction import locked

        with locked(self.root):
            workflow = self.compile()
            files, removed = workflow.files, written_node(node, workflow).id
            drafted = self.compile(
                laid_over(files, {each.target: each.content for each in list_drafts(self.root)})
            )
            readers, drafts = readers_of(removed, workflow), readers_of(removed, drafted)
            if readers or drafts:
                who = listed(readers) if readers else f"the draft of {listed(drafts)}"
                help = (
                    "remove those first, or point them at another input"
                    if drafts
                    else suggestion(
                        "the drafts do not: {command} applies them and removes it", "apply", "--rm", removed
                    )
                )
                raise failure("node-in-use", f"`{removed}` is still read by {who}", help)
            return self._change(workflow, removal([removed], workflow, files), "rm", f"Remove {removed}")

    def rename(self, node: str, name: str) -> Changed:
        """Renames a node, and every reference to it in nodes, drafts, bindings, the canvas and test cases."""
        from savflow.project.drafts import list_drafts, node_of
        from savflow.project.removing import written_node
        from savflow.project.renaming import Renaming
        from savflow.state.transaction import locked

        with locked(self.root):
            workflow, drafts = self.compile(), list_drafts(self.root)
            old = written_node(node, workflow)
            name = name.removeprefix(f"{old.kind}.")
            if not old.readable or node_of(old.file) != old.id:
                raise SavflowError(*(error for error in workflow.errors if error.file == old.file))
            require_valid_name(old.kind, name)
            renaming = Renaming(old, name)
            for other in {*workflow.nodes, *(draft.node for draft in drafts)} - {old.id}:
                if other.casefold() == renaming.new_id.casefold():
                    what = "node" if other in workflow.nodes else "draft of"
                    raise failure(
                        "duplicate-node", f"there is already a {what} `{other}`", "choose another name"
                    )
            writes = renaming.writes(self.root, workflow, drafts) if name != old.name else {}
            summary = f"Rename {old.id} to {renaming.new_id}"
            return self._change(workflow, writes, "mv", summary, renames={old.id: renaming.new_id})

    def bind(self, node: str, id_or_url: str | None = None, *, folder: str | None = None) -> Changed:
        """Sets a node's id in Savant for this environment, which is added to savflow.yml if it is new.

        A workbook is in one folder, so its other tabs follow, unless they were bound apart from this one.
        """
        from savflow.compiler.settings import Options
        from savflow.core.yaml_edit import updated
        from savflow.project.bindings import new_binding, with_other_tabs
        from savflow.state.transaction import locked

        with locked(self.root):
            files = self.files()
            workflow = self._compiler.compile(files, Options())
            if not workflow.settings.spec:
                raise SavflowError(*(error for error in workflow.errors if error.file == SETTINGS_FILE))
            exists = self.env in (DEFAULT_ENVIRONMENT, *workflow.settings.spec["environments"])
            workflow = self.compile(files) if exists else workflow
            compiled = workflow.find(node)
            if not compiled.steps and (errors := [e for e in workflow.errors if e.node == compiled.node.id]):
                raise SavflowError(*errors)
            current = compiled.binding if exists else None
            binding = new_binding(compiled, id_or_url, folder, current)
            tabs = with_other_tabs(compiled, workflow)
            bound = [each.node.id for each in tabs if not exists or each.binding == current]
            text = files[SETTINGS_FILE].decode()
            for node_id in bound:
                text = updated(text, current, binding, ("environments", self.env, "bindings", node_id))
            summary = f"Bind {', '.join(bound)} in {'' if exists else 'the new environment '}{self.env}"
            return self._change(workflow, {SETTINGS_FILE: text.encode()}, "bind", summary)

    def _change(
        self,
        before: Workflow,
        writes: Writes,
        action: str,
        summary: str,
        *,
        renames: dict[str, str] | None = None,
        strict: bool = True,
    ) -> Changed:
        """Makes a change, under the caller's lock. If `strict`, only one that brings no new error."""
        from savflow.graph.diff import compare
        from savflow.project.changes import laid_over, not_already_in, write_change

        writes = {
            path: content
            for path, content in writes.items()
            if content is None or content != before.files.get(path)
        }
        after = self.compile(laid_over(before.files, writes))
        brought = not_already_in(before, after.diagnostics, renames)
        if strict and (errors := errors_in(brought)):
            message = f"nothing was changed: `{action}` would have caused the errors above"
            raise SavflowError(*errors, Diagnostic("error", "change-refused", message))
        snapshot = None
        if writes:
            snapshot = write_change(self.root, before.files, writes, action, self.env, summary).id
        paths = [path for path in writes if not path.startswith(STATE_FOLDER)]
        written = tuple(path for path in paths if writes[path] is not None)
        deleted = tuple(path for path in paths if writes[path] is None)
        return Changed(summary, written, deleted, compare(before, after), tuple(brought), snapshot)
